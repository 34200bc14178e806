"""The store: its transactions, its locks and the data folder, alike on SQLite and PostgreSQL."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import URL, Connection, inspect, make_url, text
from sqlalchemy.exc import ArgumentError

from app.errors import InvalidInputError, StorageError, UnavailableError
from app.settings import Settings
from app.store.backend import Backend, Lock, first_line, translated
from app.store.postgresql import PostgreSQL
from app.store.schema import HEAD
from app.store.sqlite import SQLite

T = TypeVar("T")


def batches(items: Iterable[T], size: int = 5000) -> Iterator[list[T]]:
    """Lists short enough for one ``IN`` clause or one insert."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Store:
    """An open store, migrated to this release's schema. Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"cannot use the data folder {settings.data_dir}: {error.strerror}") from error
        self._backend = _backend(settings)
        # Here a missing privilege, or another program's tables, can cause any error.
        with ExitStack() as on_failure, translated(bugs=()):
            on_failure.callback(self._backend.close)
            try:
                with self.read() as db:
                    stored = _revision(db)
            except UnavailableError as error:  # Whoever opens the store may know where it is.
                cause = first_line(error.__cause__).removeprefix("connection failed: ")
                raise UnavailableError(f"{error}: {cause}") from error
            if stored != HEAD:
                with self._backend.migration() as db:
                    _migrate(db)
            self._backend.check_folder()
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._backend.close()

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot and never waits for a writer."""
        return self._backend.read()

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that commits on leaving, unless by an exception. Only one runs at a time, in any process."""
        return self._backend.write()

    def lock(self, purpose: str, name: str = "") -> Lock:
        """A lock between processes, which is released when its holder dies. Never take one inside a ``write``."""
        return self._backend.lock(f"{purpose}-{hashlib.sha256(name.encode()).hexdigest()[:16]}")

    def check_locks(self) -> None:
        """Raise if this thread has lost a lock, as it does when PostgreSQL restarts. Every ``write`` checks this."""
        self._backend.check_locks()

    def library_dir(self, uid: str) -> Path:
        return self.settings.data_dir / "libraries" / uid

    def uploads_dir(self, uid: str) -> Path:
        return self.library_dir(uid) / "audio"


def _revision(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def _migrate(db: Connection) -> None:
    from alembic.command import upgrade
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations").replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (stored := _revision(db)) is not None and stored not in known:
        raise StorageError(f"the store was written by a newer Soundalike (schema {stored}); upgrade to open it")
    upgrade(config, "head")


def _backend(settings: Settings) -> Backend:
    if not settings.database_url:
        return SQLite(URL.create("sqlite", database=str(settings.data_dir / "soundalike.db")), settings.data_dir)
    try:
        url = _parsed(settings.database_url.get_secret_value())
        if url.get_backend_name() == "sqlite":
            return SQLite(url, settings.data_dir)
        try:
            return PostgreSQL(url, settings.data_dir)
        except ImportError:
            raise ValueError("PostgreSQL needs its driver; run pip install 'psycopg[binary]'") from None
    except (ArgumentError, ImportError, ValueError) as error:
        raise InvalidInputError(f"SOUNDALIKE_DATABASE_URL cannot be used: {error}") from None


def _parsed(address: str) -> URL:
    """No message quotes the address: in one that is misread, any part may be the password."""
    try:
        url = make_url(address.strip())
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() == "sqlite":
        return url
    if address.count("@") > 1:
        raise ValueError("write an @ in the user's name or password as %40")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise ValueError("write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE or sqlite:///PATH")
    return url
