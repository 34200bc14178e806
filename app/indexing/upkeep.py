"""The lock that lets one writer at a library's sounds, and the two ways in which sounds are removed."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import Timeout

from app.errors import BusyError
from app.store import analyses, files, libraries
from app.store.database import Store
from app.store.files import Folders
from app.store.libraries import Library

_PATIENCE_SECONDS = 5


@contextmanager
def exclusive(store: Store, name: str, *, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold a library. With ``on_wait``, call it and wait as long as it takes; without, soon give up."""
    lock = store.lock("index", name)
    try:
        lock.acquire(timeout=0 if on_wait else _PATIENCE_SECONDS)
    except Timeout:
        if on_wait is None:
            raise BusyError(f"the library {name!r} is being indexed; try again when that ends") from None
        on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def prune(store: Store, name: str) -> int:
    """Forget the missing sounds, with their labels, and say how many there were."""
    library = _existing(store, name)
    with exclusive(store, name), store.write() as db:
        folders = Folders(db, library, store.uploads_dir(library.uid))
        pruned = files.remove_missing(db, library)
        folders.drop_empty()
        analyses.collect_garbage(db)
    return pruned


def delete_library(store: Store, name: str) -> None:
    """Remove a library with its model and uploads. Files in the user's own folders are never touched."""
    _existing(store, name)
    with exclusive(store, name):
        discard(store, _existing(store, name))


def discard(store: Store, library: Library) -> None:
    """Delete a library that the caller holds. Files go first: that works on a full disk, and leaves no orphans."""
    store.check_locks()  # Otherwise the files may be those of whoever holds the library now.
    shutil.rmtree(store.library_dir(library.uid), ignore_errors=True)
    with store.write() as db:
        libraries.remove(db, library)
        analyses.collect_garbage(db)


def _existing(store: Store, name: str) -> Library:
    with store.read() as db:
        return libraries.get(db, name)
