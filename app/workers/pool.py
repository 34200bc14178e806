"""A pool of processes in which a crash or a hang costs one task and no more."""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import IO, Any, Protocol, Self, TypeVar, cast

from app.errors import WorkerError

T = TypeVar("T")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
# glibc then asks for huge pages, which spares analysis about 3% of its time. Other C libraries ignore it.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}

# With -P and the parent's own path, a worker imports what the parent would and nothing from the current directory.
_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from app.workers.child import main; main(*map(int, sys.argv[1:3]))"
_PREFETCH = 4
_TICK_SECONDS = 0.25


class Pool(Protocol):
    """Somewhere to run module-level functions."""

    size: int

    def submit(self, function: Callable[..., T], *args: Any, brief: bool = False) -> Future[T]:
        """Queue a call. ``brief`` promises that it ends soon, so that others may be lined up behind it."""

    def close(self) -> None:
        """Stop at once. Unfinished tasks fail with ``WorkerError``."""


@dataclass
class _Task:
    call: bytes
    brief: bool = False
    crashed_before: bool = False
    future: Future[Any] = field(default_factory=Future)


class LocalPool:
    """Processes on this machine, started when there is work for them, and dying with their parent.

    A task whose worker dies is tried once more. One that goes ``stall_seconds`` without ending or calling
    ``heartbeat`` is killed. ``warm_up`` runs first in every new worker.
    """

    def __init__(
        self,
        size: int,
        *,
        stall_seconds: float | None = None,
        niceness: int = 0,
        warm_up: Callable[[], object] | None = None,
    ) -> None:
        self.size = size
        self._queue: SimpleQueue[_Task | None] = SimpleQueue()
        self.closed = threading.Event()
        self._lock = threading.Lock()
        command = [sys.executable, "-P", "-c", _BOOT, str(os.getpid()), str(niceness), *filter(None, sys.path)]
        environment = {**_HUGE_PAGES, **os.environ, **_ONE_THREAD}
        self._workers = [_Worker(self._queue, command, environment, warm_up) for _ in range(size)]
        if stall_seconds is not None:
            threading.Thread(target=self._watch, args=(stall_seconds,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_until_warm(self) -> None:
        for worker in self._workers:
            worker.warm.wait()

    def submit(self, function: Callable[..., T], *args: Any, brief: bool = False) -> Future[T]:
        task = _Task(pickle.dumps((function, args)), brief)
        with self._lock:
            if self.closed.is_set():
                raise WorkerError("the workers were stopped")
            self._queue.put(task)
        return task.future

    def close(self) -> None:
        with self._lock:
            self.closed.set()
        for worker in self._workers:
            worker.stop()
            self._queue.put(None)
        for worker in self._workers:
            worker.join()

    def _watch(self, stall_seconds: float) -> None:
        # Counting ticks, not reading a clock, keeps a suspended machine or process from looking like a stall.
        while not self.closed.wait(_TICK_SECONDS):
            for worker in self._workers:
                worker.tick(stall_seconds)


class _Worker(threading.Thread):
    """Feeds one process from the shared queue, and replaces it when it dies."""

    def __init__(
        self,
        queue: SimpleQueue[_Task | None],
        command: list[str],
        environment: dict[str, str],
        warm_up: Callable[[], object] | None,
    ) -> None:
        super().__init__(daemon=True)
        self.warm = threading.Event()
        self._queue = queue
        self._command = command
        self._environment = environment
        self._warm_up = warm_up
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: deque[_Task] = deque()
        self._quiet_seconds = 0.0
        self._verdict: str | None = None
        self._stopping = False
        self._queue_ended = False
        self.start()

    def tick(self, stall_seconds: float) -> None:
        self._quiet_seconds = self._quiet_seconds + _TICK_SECONDS if self._sent else 0
        if self._quiet_seconds > stall_seconds:
            self._verdict = f"made no progress for {stall_seconds:g} s"
            self._kill()

    def stop(self) -> None:
        self._stopping = True
        self._kill()

    def run(self) -> None:
        if self._warm_up:
            with suppress(OSError):
                self._spawn()
        self.warm.set()
        while self._top_up():
            try:
                self._receive()
            except (OSError, EOFError, pickle.UnpicklingError):
                self._recover()
        self._reap()

    def _top_up(self) -> bool:
        """Take tasks while none could be stuck behind a long one. False once there is nothing left to do."""
        while not self._queue_ended and len(self._sent) < _PREFETCH and all(task.brief for task in self._sent):
            try:
                task = self._queue.get(block=not self._sent)
            except Empty:
                break
            if task is None:
                self._queue_ended = True
            else:
                self._send(task)
        return bool(self._sent)

    def _send(self, task: _Task) -> None:
        try:
            if self._process is None and not self._stopping:
                self._spawn()
        except OSError as error:
            task.future.set_exception(WorkerError(f"cannot start a worker: {error.strerror}"))
            return
        if self._stopping:
            task.future.set_exception(WorkerError("the workers were stopped"))
        else:
            self._write(task)

    def _write(self, task: _Task) -> None:
        self._sent.append(task)
        with suppress(BrokenPipeError):  # The next read finds out that the process is dead.
            self._requests.write(task.call)
            self._requests.flush()

    def _receive(self) -> None:
        kind, value = pickle.load(self._answers)
        self._quiet_seconds = 0
        if kind == "result":
            self._sent.popleft().future.set_result(value)
        elif kind == "error":
            self._sent.popleft().future.set_exception(value)

    def _spawn(self) -> None:
        # Its own process group keeps Ctrl-C from reaching the worker: the parent decides when it stops.
        process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment, process_group=0
        )
        self._requests, self._answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        self._quiet_seconds, self._verdict, self._process = 0, None, process
        if self._warm_up and not self._stopping:
            self._write(_Task(pickle.dumps((self._warm_up, ()))))
            with suppress(EOFError):
                while self._sent:
                    self._receive()
            self._sent.clear()

    def _recover(self) -> None:
        """Blame the task that was running, and hand the others to a new process."""
        status = self._reap()
        tasks, self._sent = self._sent, deque()
        if self._verdict or tasks[0].crashed_before:
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            tasks.popleft().future.set_exception(WorkerError(f"the worker {self._verdict or ending}"))
        else:
            tasks[0].crashed_before = True
        for task in tasks:
            self._send(task)

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def _reap(self) -> int:
        self._kill()
        process, self._process = self._process, None
        if process is None:
            return 0
        with suppress(BrokenPipeError), process:
            pass
        return process.wait()
