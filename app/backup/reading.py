"""Read a backup in bounded memory, trusting nothing in it."""

import re
import shutil
import struct
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from pydantic import BaseModel, ValidationError

from app.backup import format as form
from app.errors import InvalidInputError
from app.labels.cells import quoted
from app.labels.exported import first_fault
from app.paths import shown
from app.settings import MIB
from app.store.analyses import Analysis, Facts
from retrieval.errors import RetrievalError
from retrieval.preset import Preset
from retrieval.types import Window

T = TypeVar("T", bound=BaseModel)

_LARGEST_RECORD = 128 * MIB  # A week's recording with a label on every second.
_LARGEST_WINDOW = 16 * MIB
_ZIP_FAULTS = (zipfile.BadZipFile, EOFError, NotImplementedError, UnicodeError, struct.error)


def damaged(cause: str) -> InvalidInputError:
    return InvalidInputError(f"the backup is damaged: {cause}")


@contextmanager
def open_backup(path: Path) -> Iterator["Backup"]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield Backup(archive, path.stat().st_size)
    except _ZIP_FAULTS as error:
        raise InvalidInputError("the file is not a Soundalike backup, or is damaged or incomplete") from error


class Backup:
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive = archive
        self._names = set(archive.namelist())
        if form.MANIFEST not in self._names:
            raise InvalidInputError(f"the archive is not a Soundalike backup: it has no {form.MANIFEST}")
        entries = archive.infolist()
        # Nothing is compressed, so nothing can unpack to more than was received.
        if any(entry.compress_type or entry.flag_bits & 1 for entry in entries):
            raise damaged("it has been packed again, with compression or a password; use the original file")
        if sum(entry.file_size for entry in entries) > size or any(entry.header_offset < 0 for entry in entries):
            raise damaged("its entries are larger than it is")
        if (version := self._manifest(form.Stamp).version) != form.VERSION:
            raise InvalidInputError(f"the backup has format {version}; upgrade Soundalike to restore it")
        self.manifest = self._manifest(form.Manifest)
        self.preset = _preset(self.manifest.preset)
        _preset(self.manifest.requested_preset)
        self._width: tuple[int, ...] | None = None

    def sounds(self) -> Iterator[form.SoundRecord]:
        return self._records(form.SOUNDS, form.SoundRecord)

    def skips(self) -> Iterator[form.SkipRecord]:
        return self._records(form.SKIPS, form.SkipRecord)

    def folder(self, number: int) -> str:
        if number >= len(self.manifest.folders):
            raise damaged(f"it has no folder {number}")
        return self.manifest.folders[number]

    def analyses(self) -> Iterator[tuple[str, Analysis]]:
        """Each analysis by content hash. Its windows can be read until the next is asked for."""
        with self._open(form.WINDOWS) as stream:
            for record in self._records(form.ANALYSES, form.AnalysisRecord):
                windows = (self._window(stream) for _ in range(record.windows))
                facts = Facts(record.duration, record.category, record.media_type)
                yield record.content_hash, Analysis(facts, record.warnings or [], windows)
                for _ in windows:
                    pass
            if stream.read(1):
                raise damaged("it has windows that belong to no analysis")

    def extract_upload(self, path: str, folder: Path) -> None:
        """Write an upload as a new regular file, if the backup has it."""
        if (name := form.AUDIO + shown(path)) not in self._names:
            return
        try:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with self._open(name) as source, (folder / path).open("xb") as file:
                shutil.copyfileobj(source, file, MIB)
        except (FileExistsError, NotADirectoryError, RecursionError) as error:
            raise damaged(f"there is no place for the upload {quoted(shown(path))}") from error

    def _open(self, name: str) -> IO[bytes]:
        if name not in self._names:
            raise damaged(f"it has no {name}")
        return self._archive.open(name)

    def _manifest(self, shape: type[T]) -> T:
        with self._open(form.MANIFEST) as stream:
            return _parse(shape, stream.read(16 * MIB), form.MANIFEST)

    def _records(self, name: str, shape: type[T]) -> Iterator[T]:
        with self._open(name) as stream:
            for number, line in enumerate(iter(partial(stream.readline, _LARGEST_RECORD), b""), 1):
                yield _parse(shape, line, f"line {number} of {name}")

    def _window(self, stream: IO[bytes]) -> Window:
        from retrieval.table import shape_of

        start, end, category, size = form.WINDOW_HEADER.unpack(stream.read(form.WINDOW_HEADER.size))
        if not (0 <= start <= end < float("inf") and category < len(form.CATEGORIES) and size <= _LARGEST_WINDOW):
            raise damaged("a window makes no sense")
        window = Window(start, end, form.CATEGORIES[category], stream.read(size))
        if self.manifest.analysis_key != self.preset.analysis_key:  # Another release's analyses are never searched.
            return window
        try:
            shape = shape_of(window)
        except RetrievalError as error:
            raise damaged(str(error)) from error
        self._width = self._width or shape
        if shape != self._width:
            raise damaged("a window's features make no sense")
        return window


def sources(preset: Preset) -> Sequence[object]:
    """The files and Hugging Face names that a preset would open."""
    return [part.options["source"] for part in preset.features if "source" in part.options]


def _parse(shape: type[T], data: bytes, place: str) -> T:
    try:
        return shape.model_validate_json(data)
    except ValidationError as error:
        raise damaged(f"{place}: {first_fault(error)}") from error


def _preset(text: str) -> Preset:
    try:
        preset = Preset.from_json(text)
        # A version names a file in the cache.
        versions = [part.options.get("version", "") for part in preset.features]
        if all(re.fullmatch("[0-9a-f]*", version) for version in versions) and isinstance(preset.name, str):
            return preset
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        pass
    raise damaged("its preset cannot be read")
