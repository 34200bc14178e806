"""Translate what other layers raise into the product's own errors, at its two boundaries."""

import errno

from app.errors import InvalidInputError, ServiceError, SoundalikeError, StorageError
from app.paths import shown
from retrieval.errors import PresetError, QueryError, RetrievalError

NO_ROOM = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EFBIG})
EXPECTED = (SoundalikeError, RetrievalError, OSError)


def explained(error: Exception) -> SoundalikeError:
    """``error`` as one of the tree. Anything not in ``EXPECTED`` is a bug, and stays unexplained."""
    if isinstance(error, SoundalikeError):
        return error
    if isinstance(error, PresetError | QueryError):
        return InvalidInputError(str(error))
    if isinstance(error, RetrievalError):
        return ServiceError(str(error), code="encoder_unavailable")
    if isinstance(error, OSError):
        place = f": {shown(str(error.filename))}" if error.filename else ""
        cause = "the disk is full" if error.errno in NO_ROOM else error.strerror or str(error)
        return StorageError(cause + place)
    return SoundalikeError("an unexpected error occurred; the server's log has the details")
