"""All that is particular to PostgreSQL.

Writers take turns, as they do on SQLite, so code that reads and then writes is right on both.
"""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout
from sqlalchemy import URL, BigInteger, Connection, Engine, NullPool, create_engine, event, exc, func, literal, select

from app.errors import BusyError, StorageError, UnavailableError
from app.store import pairing
from app.store.backend import BUSY_SECONDS, Lock, translated

MOST_READERS = 12
"""A server has about a hundred threads, but they read briefly and queue for these. PostgreSQL allows 100 in all."""

_POLL_SECONDS = 0.05

# Each end gives up on a silent other end within a minute, which is what frees the locks of a machine that lost power.
_CLIENT = {
    "application_name": "soundalike",
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_SESSION = f"""
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET lock_timeout = '{BUSY_SECONDS}s';
    SET idle_session_timeout = 0; SET idle_in_transaction_session_timeout = 0;  -- Locks and fits sit idle for long.
    SET extra_float_digits = 1;  -- Less would round.
    SET jit = off;  -- Compiling takes longer than these queries do.
"""


class PostgreSQL:
    def __init__(self, url: URL, data_dir: Path) -> None:
        url = url.set(drivername="postgresql+psycopg", query=_CLIENT | dict(url.query))
        pooled = {"pool_pre_ping": True, "pool_timeout": BUSY_SECONDS}
        kept = MOST_READERS // 2
        self._data_dir = data_dir
        self._readers = _engine(url, "REPEATABLE READ", pool_size=kept, max_overflow=MOST_READERS - kept, **pooled)
        self._readers.update_execution_options(postgresql_readonly=True)
        # Waiting writers must not use up the readers' connections. Each statement of a writer sees what the one before
        # it committed, whereas a snapshot would date from before the wait.
        self._writer = _engine(url, "READ COMMITTED", pool_size=1, max_overflow=0, **pooled)
        self._sessions = _engine(url, "AUTOCOMMIT", poolclass=NullPool)
        self._held = _Held()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _connected(self._readers) as db, db.begin():
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._turn() as db:
            self.check_locks()
            pairing.check(db, self._data_dir)
            yield db

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        with self._turn() as db:
            if (encoding := db.scalar(select(func.getdatabaseencoding()))) not in ("UTF8", "SQL_ASCII"):
                raise StorageError(f"the database's encoding is {encoding}; create one with ENCODING 'UTF8'")
            yield db

    def check_folder(self) -> None:
        with self.read() as db:
            paired = pairing.check(db, self._data_dir)
        if not paired:
            self._advance()

    def lock(self, name: str) -> Lock:
        return _AdvisoryLock(self, name)

    def check_locks(self) -> None:
        for session in self._held.sessions:
            try:
                session.execute(select(1))
            except exc.SQLAlchemyError as error:
                raise UnavailableError("the connection to the database was lost during the work; try again") from error

    def close(self) -> None:
        self._readers.dispose()
        self._writer.dispose()

    @contextmanager
    def holding(self, name: str, seconds: float) -> Iterator[None]:
        """Hold an advisory lock on a connection of its own, so that it ends with the process."""
        deadline = time.monotonic() + seconds
        with _connected(self._sessions) as session:
            while not session.scalar(select(func.pg_try_advisory_lock(_key(name)))):
                if time.monotonic() >= deadline:
                    raise Timeout(name)
                time.sleep(_POLL_SECONDS)
            held = self._held.sessions
            held.append(session)
            try:
                self._advance()  # Whatever changes the data folder holds a lock.
                yield
            finally:
                held.remove(session)
                with suppress(exc.SQLAlchemyError):  # Closing would free it too, but only a moment later.
                    session.execute(select(func.pg_advisory_unlock_all()))

    @contextmanager
    def _turn(self) -> Iterator[Connection]:
        with _connected(self._writer) as db, db.begin():
            db.execute(select(func.pg_advisory_xact_lock(_key("write"))))
            yield db

    def _advance(self) -> None:
        with self._turn() as db:
            pairing.advance(db, self._data_dir)


class _Held(threading.local):
    """The connections that hold this thread's locks. SQLAlchemy never reconnects one that broke in a transaction."""

    def __init__(self) -> None:
        self.sessions: list[Connection] = []


class _AdvisoryLock:
    def __init__(self, database: PostgreSQL, name: str) -> None:
        self._database = database
        self._name = name
        self._holding = ExitStack()

    def acquire(self, timeout: float | None = None, *, blocking: bool = True) -> AbstractContextManager[object]:
        seconds = float("inf") if timeout is None or timeout < 0 else timeout
        self._holding.enter_context(self._database.holding(self._name, seconds if blocking else 0))
        return self._holding

    def release(self) -> None:
        self._holding.close()

    def __enter__(self) -> object:
        self.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def _key(name: str) -> Any:
    digest = hashlib.sha256(f"soundalike {name}".encode()).digest()
    return literal(int.from_bytes(digest[:8], signed=True), BigInteger)


def _engine(url: URL, isolation: str, **pool: Any) -> Engine:
    engine = create_engine(url, isolation_level=isolation, client_encoding="utf8", use_native_hstore=False, **pool)
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: Any, _: object) -> None:
    connection.execute(_SESSION)
    connection.commit()


@contextmanager
def _connected(engine: Engine) -> Iterator[Connection]:
    """A connection whose loss is told apart from other errors, since the same work may succeed later.

    The driver's words name hosts and users, so they stay out of messages that a server may send to anyone.
    """
    try:
        connection = engine.connect()
    except exc.TimeoutError as error:
        raise BusyError("every connection to the database is in use; try again shortly") from error
    except exc.DBAPIError as error:
        raise UnavailableError("cannot connect to the database") from error.orig
    with translated():
        try:
            with connection:
                yield connection
        except exc.DBAPIError as error:
            if error.connection_invalidated:
                raise UnavailableError("the connection to the database was lost") from error.orig
            raise
