"""The server's thread that works through the queue of ingest jobs."""

import logging
import shutil
import threading
import time
from contextlib import suppress

from app.errors import ConflictError, StorageError
from app.failures import EXPECTED, explained
from app.jobs.ingest import job_dir, run_job
from app.store import jobs
from app.store.database import Store
from app.workers.pool import LocalPool

BACKGROUND_NICENESS = 5

_POLL_SECONDS = 2
_ABANDONED_SECONDS = 3600

_log = logging.getLogger(__name__)


class JobRunner:
    """Runs jobs one at a time, oldest first, each in a new process that gives its memory back when it ends."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wake = threading.Event()
        self._lock = threading.Lock()
        self._closed = False
        self._current: tuple[str, LocalPool] | None = None
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def cancel(self, library: str) -> bool:
        """End the jobs of a library that is being deleted, and say whether there were any."""
        with self._lock:
            with self._store.write() as db:
                doomed = [uid for uid, name in jobs.unfinished(db).items() if name == library]
                for uid in doomed:
                    jobs.finish(db, uid, report=None, error=ConflictError("the library was deleted"))
            if self._current and self._current[0] in doomed:
                self._current[1].close()
        for uid in doomed:
            self._clear(uid)
        return bool(doomed)

    def close(self) -> None:
        """Stop at once. The running job stays in the queue, and carries on at the next start."""
        with self._lock:
            self._closed = True
            if self._current:
                self._current[1].close()
        self.wake()
        self._thread.join()

    def _loop(self) -> None:
        with suppress(StorageError, OSError):
            self._sweep()
        while not self._closed:
            self._wake.clear()
            try:
                if self._run_next():
                    continue
            except StorageError as error:
                _log.warning("Ingest jobs are held up: %s", error)
            self._wake.wait(_POLL_SECONDS)

    def _run_next(self) -> bool:
        with self._lock:
            with self._store.read() as db:
                uid = next(iter(jobs.unfinished(db)), None)
            if uid is None or self._closed:
                return False
            pool = LocalPool(1, niceness=BACKGROUND_NICENESS)
            self._current = uid, pool
        try:
            with pool:
                pool.submit(run_job, self._store.settings, uid).result()
        except Exception as error:
            if self._closed:
                return False
            if not isinstance(error, EXPECTED):
                _log.exception("Ingest job %s failed", uid)
            with self._store.write() as db:
                jobs.finish(db, uid, report=None, error=explained(error))
        self._clear(uid)
        return True

    def _clear(self, uid: str) -> None:
        shutil.rmtree(job_dir(self._store.settings, uid), ignore_errors=True)

    def _sweep(self) -> None:
        """Remove what a killed server left of uploads. Recent ones may belong to another server."""
        with self._store.read() as db:
            waiting = jobs.unfinished(db)
        for folder in job_dir(self._store.settings, "").glob("*"):
            touched = max(path.stat().st_mtime for path in (folder, *folder.glob("*")))
            if folder.name not in waiting and time.time() - touched > _ABANDONED_SECONDS:
                self._clear(folder.name)
