"""All that is particular to SQLite."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event

from app.store.backend import BUSY_SECONDS, Lock, translated


class SQLite:
    def __init__(self, url: URL, data_dir: Path) -> None:
        if url.database in (None, "", ":memory:"):
            raise ValueError("several processes share the store, so it must be a file")
        self._locks = data_dir / "locks"
        self._engine = create_engine(url, connect_args={"timeout": BUSY_SECONDS}, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        # With foreign keys on, SQLite's rebuild of a table would cascade its deletes.
        statements = "PRAGMA journal_mode=WAL", "PRAGMA foreign_keys=OFF", "BEGIN IMMEDIATE"
        with self.lock("migration"), self._transaction(*statements) as db:
            yield db
        self._engine.dispose()

    def check_folder(self) -> None:
        """Any will do: the file is on this machine, and as a rule in the folder itself."""

    def lock(self, name: str) -> Lock:
        return FileLock(self._locks / name)

    def check_locks(self) -> None:
        """A file lock lasts as long as its holder."""

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, *statements: str) -> Iterator[Connection]:
        with translated(), self._engine.begin() as db:
            for statement in statements:
                db.exec_driver_sql(statement)
            yield db


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # Each transaction is begun by name.
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute(f"PRAGMA journal_size_limit={64 << 20}")
