"""Failures that a user can mend. The message is one line and names the cause."""


class RetrievalError(Exception):
    """Base of the tree."""


class PresetError(RetrievalError):
    """A preset, or a part that it names, is unknown or malformed."""


class EncoderError(RetrievalError):
    """An encoder cannot be fetched, read or run."""


class QueryError(RetrievalError):
    """A description cannot be searched for, or not in this library."""
