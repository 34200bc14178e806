"""Refits that the server asks for, run in another process and coalesced."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from app.errors import BusyError, WorkerError
from app.indexing.fitting import refit_elsewhere, warm_up
from app.jobs.runner import BACKGROUND_NICENESS
from app.settings import Settings
from app.workers.pool import LocalPool

_PATIENCE_SECONDS = 20

_log = logging.getLogger(__name__)


class Refitter:
    """However many labels arrive during a fit, one more fit follows it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool = LocalPool(1, niceness=BACKGROUND_NICENESS, warm_up=warm_up)
        self._turns = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._waiting: dict[str, Future[None]] = {}

    def request(self, name: str, *, wait: bool) -> None:
        with self._lock:
            if name not in self._waiting:
                self._waiting[name] = self._turns.submit(self._fit, name)
            future = self._waiting[name]
        if wait:
            try:
                future.result(_PATIENCE_SECONDS)
            except TimeoutError:
                raise BusyError(f"the library {name!r} is being fitted; try again shortly") from None

    def wait_until_warm(self) -> None:
        self._pool.wait_until_warm()

    def close(self) -> None:
        self._pool.close()
        self._turns.shutdown()

    def _fit(self, name: str) -> None:
        with self._lock:
            del self._waiting[name]
        try:
            self._pool.submit(refit_elsewhere, self._settings, name).result()
        except Exception as error:
            if not (isinstance(error, WorkerError) and self._pool.closed.is_set()):
                _log.warning("The library %r could not be fitted: %s", name, error)
            raise
