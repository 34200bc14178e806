"""The engine, its transactions and the data folder. All that is particular to SQLite lives here."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import BaseFileLock, FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError

from app.errors import InvalidInputError, StorageError
from app.settings import Settings
from app.store.schema import HEAD

T = TypeVar("T")

_BUSY_SECONDS = 120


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
        self._engine = _engine(settings)
        if self._revision() != HEAD:
            with self.lock("migration"):
                self._migrate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot and never waits for a writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that commits on leaving, unless by an exception."""
        return self._transaction("BEGIN IMMEDIATE")

    def lock(self, purpose: str, name: str = "") -> BaseFileLock:
        """A lock between processes, which the system releases when its holder dies."""
        return FileLock(
            self.settings.data_dir / "locks" / f"{purpose}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
        )

    def library_dir(self, uid: str) -> Path:
        return self.settings.data_dir / "libraries" / uid

    def uploads_dir(self, uid: str) -> Path:
        return self.library_dir(uid) / "audio"

    @contextmanager
    def _transaction(self, begin: str, *pragmas: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                if connection.dialect.name == "sqlite":
                    for statement in (*pragmas, begin):
                        connection.exec_driver_sql(statement)
                yield connection
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            cause = " ".join(str(error.orig).split())
            hint = "; is the disk full?" if "I/O" in cause else ""
            raise StorageError(f"the store cannot be used: {cause}{hint}") from error

    def _revision(self) -> str | None:
        with self.read() as db:
            if not inspect(db).has_table("alembic_version"):
                return None
            return db.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]

    def _migrate(self) -> None:
        from alembic.command import upgrade
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations").replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if (stored := self._revision()) is not None and stored not in known:
            raise StorageError(f"the store was written by a newer Soundalike (schema {stored}); upgrade to open it")
        # With foreign keys on, SQLite's rebuild of a table would cascade its deletes.
        with self._transaction("BEGIN IMMEDIATE", "PRAGMA journal_mode=WAL", "PRAGMA foreign_keys=OFF") as db:
            config.attributes["connection"] = db
            upgrade(config, "head")
        self._engine.dispose()


def _engine(settings: Settings) -> Engine:
    try:
        if settings.database_url:
            url = make_url(settings.database_url.get_secret_value())
        else:
            url = URL.create("sqlite", database=str(settings.data_dir / "soundalike.db"))
        if url.get_backend_name() != "sqlite":
            return create_engine(url)
        if url.database in (None, "", ":memory:"):
            raise ArgumentError("several processes share the store, so it must be a file")
        engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
    except (ArgumentError, ImportError, ValueError) as error:
        raise InvalidInputError(f"SOUNDALIKE_DATABASE_URL cannot be used: {error}") from None
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # Store begins each transaction itself.
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute(f"PRAGMA journal_size_limit={64 << 20}")
