"""What a run tells its user, while it works and when it ends."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from sqlalchemy import Connection, true

from app.errors import AudioError
from app.paths import shown
from app.store import libraries, problems
from app.store.database import Store, batches
from app.store.files import Folders, KnownSound
from app.store.libraries import Library
from app.store.schema import sounds

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with a stage, and how many of how many files are done."""

Problem: TypeAlias = tuple[str, str]
"""A path and a reason."""


@dataclass
class Report:
    """``added`` counts new and changed files; ``missing`` counts sounds now absent from the folders looked at."""

    added: int = 0
    unchanged: int = 0
    moved: int = 0
    missing: int = 0
    skipped: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"skipped": _listed(self.skipped), "warnings": _listed(self.warnings)}


class NoAudioError(AudioError):
    """A run found nothing to index. Its report says why each file was skipped."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


def stored_report(store: Store, name: str) -> dict[str, Any]:
    """The problems that a library still has, from all its runs."""
    with store.read() as db:
        library = libraries.get(db, name)
        folders = Folders(db, library, store.uploads_dir(library.uid))
        warnings = [(shown(sound.path), reason) for sound, reason in partly_read(db, library, folders)]
        return {
            "skipped": _listed(folders.skipped_paths()),
            "warnings": _listed(warnings + problems.unused_rows(db, library)),
            "missing": [shown(sound.path) for sound in folders.each_sound(sounds.c.missing == true())],
        }


def partly_read(db: Connection, library: Library, folders: Folders) -> list[tuple[KnownSound, str]]:
    """Each of the decoder's warnings with its sound, in order of id."""
    warnings = problems.audio_warnings(db, library)
    found = (sound for ids in batches(sorted(warnings)) for sound in folders.sounds(sounds.c.id.in_(ids)))
    return [(sound, reason) for sound in found for reason in warnings[sound.id]]


def _listed(found: Iterable[Problem]) -> list[dict[str, str]]:
    return [{"path": path, "reason": reason} for path, reason in found]
