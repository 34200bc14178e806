"""File names as people see them, and files that appear whole or not at all."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def shown(path: str | Path) -> str:
    r"""A path as valid Unicode. A byte that is not UTF-8 reads ``\xe9``, so that different names stay different."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def real_path(path: str | Path) -> Path:
    """The absolute path with links resolved. Unlike ``Path.resolve``, it does not raise on a link that loops."""
    return Path(os.path.realpath(path))


def as_prefix(folder: str | Path) -> str:
    """What the path of everything in ``folder`` starts with."""
    return f"{folder}".rstrip("/") + "/"


def content_hash(path: str | Path, progress: Callable[[], None] = lambda: None) -> str:
    with Path(path).open("rb", buffering=0) as file:
        digest = hashlib.sha256()
        while block := file.read(1 << 20):
            digest.update(block)
            progress()
    return digest.hexdigest()


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    """Size and modification time, which together stand for "unchanged". Absurd dates wrap to fit 64 bits."""
    return status.st_size, status.st_mtime_ns % (1 << 63)


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """Give a temporary path that takes the place of ``path`` once it is safely on disk. Callers hold a lock."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
