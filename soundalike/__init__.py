"""The Python client of a Soundalike service. These names are the public interface; ``docs/client.md`` describes it."""

from app.client import Client
from app.errors import InvalidInputError, ServiceError, SoundalikeError
from app.remote.answers import (
    Classification,
    Job,
    Library,
    LibraryDetail,
    Report,
    Result,
    SearchResult,
    Sound,
    SoundDetail,
    Undone,
)

__all__ = [
    "Classification",
    "Client",
    "InvalidInputError",
    "Job",
    "Library",
    "LibraryDetail",
    "Report",
    "Result",
    "SearchResult",
    "ServiceError",
    "Sound",
    "SoundDetail",
    "SoundalikeError",
    "Undone",
]
