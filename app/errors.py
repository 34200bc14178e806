"""Every failure that a user can cause or mend. The message is one line and names the cause."""


class SoundalikeError(Exception):
    """Base of the tree. The command line prints the message, and the API sends it with ``status`` and ``code``."""

    status = 500
    code = "internal"


class InvalidInputError(SoundalikeError):
    """An argument, parameter or archive makes no sense."""

    status = 422
    code = "invalid_input"


class AudioError(InvalidInputError):
    """A file holds no usable audio."""

    code = "unusable_audio"


class LabelFileError(InvalidInputError):
    """A label file cannot be read, or can be read in more than one way."""

    code = "unreadable_labels"


class TooLargeError(SoundalikeError):
    """Input is past a documented limit."""

    status = 413
    code = "too_large"


class NotFoundError(SoundalikeError):
    """A library, sound, job or file does not exist."""

    status = 404
    code = "not_found"


class ServiceError(SoundalikeError):
    """A client's call failed. ``status`` and ``code`` are the service's own, if it answered."""

    def __init__(self, message: str, *, status: int = 502, code: str = "no_answer") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class ConflictError(SoundalikeError):
    """The request is sound, but the library is in no state to answer it."""

    status = 409
    code = "conflict"


class UnauthorisedError(SoundalikeError):
    """The token is missing or wrong."""

    status = 401
    code = "unauthorised"


class ForbiddenError(SoundalikeError):
    """The token is too weak, or the request comes from or asks for a place that is not allowed."""

    status = 403
    code = "forbidden"


class BusyError(SoundalikeError):
    """The same request will work a little later."""

    status = 503
    code = "busy"


class StorageError(SoundalikeError):
    """The store or the data folder cannot be read or written."""

    status = 507
    code = "storage"


class UnavailableError(StorageError):
    """The database cannot be reached, or went away during the work."""

    status = BusyError.status
    code = BusyError.code


class WorkerError(SoundalikeError):
    """A worker process died or stalled."""

    code = "worker_failed"


class ClusterError(SoundalikeError):
    """The Dask cluster cannot do the work, through no fault of any file."""

    status = 502
    code = "cluster_failed"
