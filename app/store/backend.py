"""What the store needs from a database. ``sqlite`` and ``postgresql`` each provide it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError, IntegrityError, ProgrammingError

from app.errors import StorageError

BUSY_SECONDS = 120
"""How long a writer waits for its turn."""


class Lock(Protocol):
    """The part of ``filelock``'s interface that both databases offer. Take and release it in one thread."""

    def acquire(self, timeout: float | None = None, *, blocking: bool = True) -> AbstractContextManager[object]:
        """Raises ``filelock.Timeout``. The result releases the lock at the end of a ``with`` block."""

    def release(self) -> None: ...

    def __enter__(self) -> object: ...

    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> None: ...


class Backend(Protocol):
    def read(self) -> AbstractContextManager[Connection]: ...

    def write(self) -> AbstractContextManager[Connection]: ...

    def migration(self) -> AbstractContextManager[Connection]:
        """A write that may change the tables, or find none."""

    def check_folder(self) -> None:
        """Refuse a data folder that does not go with the database."""

    def lock(self, name: str) -> Lock: ...

    def check_locks(self) -> None: ...

    def close(self) -> None: ...


@contextmanager
def translated(*, bugs: tuple[type[Exception], ...] = (IntegrityError, ProgrammingError)) -> Iterator[None]:
    """Turn the database's errors into one line, except those that only a fault in the code can cause."""
    try:
        yield
    except bugs:
        raise
    except DatabaseError as error:
        cause = first_line(error.orig)
        hint = "; is the disk full?" if "I/O" in cause else ""
        raise StorageError(f"the store cannot be used: {cause}{hint}") from error


def first_line(error: BaseException | None) -> str:
    return " ".join(str(error).partition("\n")[0].split())
