"""The server's thread that works through the queue of ingest jobs, which other servers may share.

A server claims a job by holding a lock, not by marking its row. So a claim ends when its server dies, however that
happens, and the next server to look takes the job over.
"""

import logging
import shutil
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress

from filelock import Timeout

from app.errors import BusyError, ConflictError, UnavailableError
from app.failures import EXPECTED, explained
from app.jobs.ingest import job_dir, run_job
from app.store import jobs
from app.store.database import Store
from app.workers.pool import LocalPool

BACKGROUND_NICENESS = 5

_POLL_SECONDS = 2
_WATCH_SECONDS = 0.5
_STOPPING_SECONDS = 10
_SWEEP_SECONDS = 3600
_ABANDONED_SECONDS = 24 * 3600

_log = logging.getLogger(__name__)


class JobRunner:
    """Runs jobs one at a time, oldest first, each in a new process that gives its memory back when it ends."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wake = threading.Event()
        self._lock = threading.Lock()
        self._closed = False
        self._current: LocalPool | None = None
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def cancel(self, library: str) -> bool:
        """End the jobs of a library that is being deleted, and say whether there were any."""
        with self._store.write() as db:
            doomed = [uid for uid, name in jobs.unfinished(db).items() if name == library]
            for uid in doomed:
                jobs.finish(db, uid, report=None, error=ConflictError("the library was deleted"))
        if doomed:  # Whichever server runs one of them stops it, and then gives up its claim.
            with suppress(Timeout), self._store.lock("claim", library).acquire(timeout=_STOPPING_SECONDS):
                for uid in doomed:
                    self._clear(uid)
        return bool(doomed)

    def close(self) -> None:
        """Stop at once. The running job stays in the queue, for another server or the next start."""
        with self._lock:
            self._closed = True
            if self._current:
                self._current.close()
        self.wake()
        self._thread.join()

    def _loop(self) -> None:
        next_sweep, trouble = time.monotonic(), None
        while not self._closed:
            self._wake.clear()
            try:
                if time.monotonic() >= next_sweep:
                    self._sweep()
                    next_sweep = time.monotonic() + _SWEEP_SECONDS
                busy, trouble = self._run_next(), None
            except EXPECTED as error:
                if str(error) != trouble:
                    _log.warning("Ingest jobs are held up: %s", error)
                busy, trouble = False, str(error)
            if not (busy or self._closed):
                self._wake.wait(_POLL_SECONDS)

    def _run_next(self) -> bool:
        """False if there is no job, or another server has claimed the oldest."""
        if not (waiting := self._unfinished()):
            return False
        uid, library = next(iter(waiting.items()))
        try:
            claim = self._store.lock("claim", library).acquire(blocking=False)
        except Timeout:
            return False
        with claim:
            if uid in self._unfinished():
                self._run(uid)
            if uid not in self._unfinished():
                self._clear(uid)
        return True

    def _run(self, uid: str) -> None:
        with self._lock:
            if self._closed:
                return
            self._current = pool = LocalPool(1, niceness=BACKGROUND_NICENESS)
        try:
            with pool:
                self._watch(uid, pool.submit(run_job, self._store.settings, uid))
        except UnavailableError:  # The job is not to blame, so it stays in the queue.
            raise
        except Exception as error:
            if self._closed:
                return
            if not isinstance(error, EXPECTED):
                _log.exception("Ingest job %s failed", uid)
            with self._store.write() as db:
                jobs.finish(db, uid, report=None, error=explained(error))

    def _watch(self, uid: str, running: Future[None]) -> None:
        """Wait for a job, but only while it is wanted and the claim stands."""
        while not wait([running], _WATCH_SECONDS).done:
            self._store.check_locks()
            with suppress(BusyError):
                if uid not in self._unfinished():
                    return
        running.result()

    def _unfinished(self) -> dict[str, str]:
        with self._store.read() as db:
            return jobs.unfinished(db)

    def _clear(self, uid: str) -> None:
        shutil.rmtree(job_dir(self._store.settings, uid), ignore_errors=True)

    def _sweep(self) -> None:
        """Remove what killed processes left. A younger folder may be another's slow upload or backup."""
        for folder in job_dir(self._store.settings, "").glob("*"):
            with suppress(OSError):
                touched = max(path.stat().st_mtime for path in (folder, *folder.glob("*")))
                if time.time() - touched > _ABANDONED_SECONDS and folder.name not in self._unfinished():
                    self._clear(folder.name)
