"""Turn uploaded files and zip archives into files in a library's own folder."""

import filecmp
import io
import lzma
import re
import shutil
import stat
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from app.audio.names import is_clutter
from app.errors import InvalidInputError, StorageError, TooLargeError
from app.failures import NO_ROOM
from app.indexing.report import Report
from app.settings import GIB, MIB, Settings

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError, OSError)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_DEEPEST = 64
_DIRECTORY_ENTRY_BYTES = 512
_LARGEST_RATIO = 200  # Audio hardly compresses. Below a gibibyte nobody minds if it does.


class Upload(NamedTuple):
    """A received file: the name it was sent as, and where it waits."""

    name: str
    path: Path


class _Entry(NamedTuple):
    name: str
    copy_to: Callable[[Path], object]


class _RefusedError(Exception):
    """One file of an upload cannot be taken."""


class _DirectoryReader(io.FileIO):
    """zipfile reads an archive's whole directory in one call. Refusing that call keeps a vast one out of memory."""

    def __init__(self, path: Path, most_files: int) -> None:
        super().__init__(path)
        self._most_files = most_files

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > MIB + self._most_files * _DIRECTORY_ENTRY_BYTES:
            raise TooLargeError(f"the upload holds more than {self._most_files} files")
        return super().read(size)


def check(uploads: Sequence[Upload], settings: Settings) -> None:
    """Refuse archives that are damaged or would unpack past the limits, from their directories alone."""
    files = size = 0
    for upload in uploads:
        if not _is_archive(upload):
            files += 1
            continue
        try:
            with _DirectoryReader(upload.path, settings.max_upload_files) as file, zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
        except _ZIP_FAULTS as error:
            raise InvalidInputError(f"{upload.name} is a damaged or incomplete zip archive") from error
        unpacked = sum(entry.file_size for entry in entries)
        files, size = files + len(entries), size + unpacked
        if files > settings.max_upload_files:
            raise TooLargeError(f"the upload holds more than {settings.max_upload_files} files")
        if size > settings.max_unpacked_bytes:
            raise TooLargeError(f"the upload unpacks to more than {settings.max_unpacked_bytes} bytes")
        if unpacked > max(GIB, _LARGEST_RATIO * upload.path.stat().st_size):
            raise TooLargeError(f"{upload.name} unpacks to more than {_LARGEST_RATIO} times its size")
    if size > shutil.disk_usage(settings.data_dir).free:
        raise StorageError("the disk has no room to unpack the upload")


def deliver(uploads: Sequence[Upload], folder: Path, report: Report, *, scratch: Path, replace: bool) -> dict[str, str]:
    """Put each file under ``folder``, and map its path there to its name as sent.

    A name that is taken by other content gets a number, unless ``replace`` is set. The same content under the same name
    is kept once, so doing all this again after a crash changes nothing.
    """
    sent_as: dict[str, str] = {}
    scratch = scratch.with_suffix(f".{uuid.uuid4().hex}")  # A process that has lost the job may not have stopped yet.
    for entry in _entries(uploads):
        try:
            name = _safe_name(entry.name)
            if is_clutter(name):
                continue
            scratch.unlink(missing_ok=True)
            entry.copy_to(scratch)
            path = _place(scratch, folder, name, replace=replace and name not in sent_as)
        except (_RefusedError, *_ZIP_FAULTS) as error:
            if getattr(error, "errno", None) in NO_ROOM:
                raise
            cause = f"cannot be unpacked: {getattr(error, 'strerror', None) or error}"
            report.skipped.append((entry.name, str(error) if isinstance(error, _RefusedError) else cause))
            continue
        if path != name:
            report.warnings.append((path, f"was sent as {name}, but a different file has that name"))
        sent_as[path] = name
    return sent_as


def _is_archive(upload: Upload) -> bool:
    with upload.path.open("rb") as file:
        return file.read(4) in _ZIP_SIGNATURES and not is_clutter(upload.name)


def _entries(uploads: Sequence[Upload]) -> Iterator[_Entry]:
    for upload in uploads:
        if not _is_archive(upload):
            yield _Entry(upload.name, partial(link_or_copy, upload.path))
            continue
        with zipfile.ZipFile(upload.path) as archive:
            for info in archive.infolist():
                if not (name := _entry_name(info)).endswith(("/", "\\")):
                    yield _Entry(name, partial(_extract, archive, info))


def _entry_name(info: zipfile.ZipInfo) -> str:
    """The zip format says code page 437 unless a flag is set, but macOS and Info-ZIP write UTF-8 without setting it."""
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def _extract(archive: zipfile.ZipFile, info: zipfile.ZipInfo, target: Path) -> None:
    if stat.S_ISLNK(info.external_attr >> 16):
        raise _RefusedError("is a link, and links in archives are not followed")
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise _RefusedError("is encrypted")
    with archive.open(info) as source, target.open("wb") as file:  # zipfile stops at the size that was declared.
        shutil.copyfileobj(source, file)


def _safe_name(name: str) -> str:
    """A relative path that cannot leave its folder. Absolute paths lose their root, as they do with ``unzip``."""
    parts = [
        part for part in re.sub(r"^[A-Za-z]:[/\\]", "", name).replace("\\", "/").split("/") if part not in ("", ".")
    ]
    if ".." in parts:
        raise _RefusedError("has a path that leads outside the library")
    if not parts or len(parts) > _DEEPEST or "\0" in name:
        raise _RefusedError("has no usable name")
    return "/".join(parts)


def _place(source: Path, folder: Path, name: str, *, replace: bool) -> str:
    wanted = PurePosixPath(name)
    (folder / wanted.parent).mkdir(parents=True, exist_ok=True)
    for number in count(1):
        path = wanted if number == 1 else wanted.with_stem(f"{wanted.stem} ({number})")
        target = folder / path
        filecmp.clear_cache()
        if target.is_file() and filecmp.cmp(source, target, shallow=False):
            break
        if not target.exists() or (replace and number == 1 and target.is_file()):
            source.replace(target)
            break
    return str(path)
