"""A pool whose workers are those of a Dask cluster. ``app.workers.node`` is what runs on them."""

import asyncio
import logging
import math
import pickle
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar

from app.errors import ClusterError, WorkerError
from app.workers import node
from app.workers.tasks import Recipe

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise ClusterError("a scheduler needs Dask: install Soundalike with its extra 'dask'") from error

T = TypeVar("T")

_BATCH_CALLS = 16
_BATCHES_PER_THREAD = 2  # One runs while the answer to the other travels.
_WATCH_SECONDS = 0.25

# Dask logs, with tracebacks, the failures that are reported here in one line.
for _name in ("distributed", "distributed.client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _Call(NamedTuple):
    pickled: bytes
    brief: bool
    future: Future[Any]


class _Parcel:
    """Unpickling this calls ``function``. As the bytes of a ``pickle.loads`` task, it is opaque to the scheduler, and
    a worker without Soundalike fails the task, where a message that it could not decode would bring it down.
    """

    def __init__(self, function: Callable[..., object], *args: object) -> None:
        self._call = function, args

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        return self._call


class ClusterPool:
    """Sends calls in batches, to workers that first prove that they can analyse with ``recipe``.

    Dask repeats the batches of a lost worker. It gives up on those that were present at several deaths, guilty or not,
    so their calls are then tried one at a time on an otherwise idle cluster. Only a call that kills workers even so
    fails with ``WorkerError``. Whatever is the cluster's own fault fails every call with ``ClusterError``, as does
    going ``wait_seconds`` without a scheduler or without a worker.
    """

    def __init__(self, address: str, recipe: Recipe, *, wait_seconds: float) -> None:
        self._address = address
        self._recipe = recipe
        self._wait_seconds = wait_seconds
        self._threads = 1
        self.size = _BATCHES_PER_THREAD * _BATCH_CALLS  # The brief calls that keep the present workers busy.
        self._waiting: deque[_Call] = deque()
        self._suspects: deque[_Call] = deque()
        self._under_way = 0
        self._on_trial = False
        self._changed = asyncio.Event()
        self._lock = threading.Lock()
        self._unfinished: set[Future[Any]] = set()
        self._ending: Exception | None = None
        self._stop: Future[None] = Future()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, function: Callable[..., T], *args: Any, brief: bool = False) -> Future[T]:
        call = _Call(pickle.dumps((function, args)), brief, Future())
        with self._lock:
            if self._ending:
                raise self._ending
            self._unfinished.add(call.future)
            self._waiting.append(call)
            self._loop.call_soon_threadsafe(self._changed.set)
        return call.future

    def close(self) -> None:
        if not self._stop.done():
            self._stop.set_result(None)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        work = asyncio.create_task(self._work())
        asyncio.wrap_future(self._stop).add_done_callback(lambda _: work.cancel())
        ending: Exception = WorkerError("the workers were stopped")
        try:
            with suppress(asyncio.CancelledError):
                await work
        except Exception as error:
            ending = self._explained(error)
        with self._lock:
            self._ending = ending
        for future in self._unfinished:
            future.set_exception(ending)

    async def _work(self) -> None:
        try:
            client = Client(  # type: ignore[no-untyped-call]
                self._address, timeout=self._wait_seconds, set_as_default=False, asynchronous=True, name="soundalike"
            )
            await asyncio.wait_for(client, self._wait_seconds)
        except Exception as error:
            cause = "" if isinstance(error, OSError) else f": {error}"
            raise ClusterError(f"no Dask scheduler answers at {self._address}{cause}") from error
        async with client, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch(client))
            await self._check_workers(client)
            while True:
                while batch := self._next_batch():
                    self._under_way += 1
                    tasks.create_task(self._settle(client, batch))
                await self._changed.wait()
                self._changed.clear()

    async def _watch(self, client: Any) -> None:
        # Counting ticks, not reading a clock, keeps a suspended machine or process from looking like a long wait.
        deserted_seconds = 0.0
        while deserted_seconds <= self._wait_seconds:
            threads = sum((await asyncio.wait_for(client.nthreads(), self._wait_seconds)).values())
            deserted_seconds = 0 if threads else deserted_seconds + _WATCH_SECONDS
            self._threads = max(threads, 1)
            self.size = self._threads * _BATCHES_PER_THREAD * _BATCH_CALLS
            self._changed.set()
            await asyncio.sleep(_WATCH_SECONDS)
        raise ClusterError(f"the Dask cluster at {self._address} has had no workers for {self._wait_seconds:g} s")

    async def _check_workers(self, client: Any) -> None:
        """Find what is wrong whatever the file, before any file can be blamed for it."""
        try:
            await self._send(client, [])
        except KilledWorker as error:
            raise ClusterError("the Dask workers die before they read any file; their logs should say why") from error

    def _next_batch(self) -> list[_Call]:
        if not self._under_way:
            self._on_trial = bool(self._suspects)
            if self._on_trial:
                return [self._suspects.popleft()]
        if self._on_trial or self._suspects or self._under_way >= self._threads * _BATCHES_PER_THREAD:
            return []
        share = min(_BATCH_CALLS, math.ceil(len(self._waiting) / self._threads))
        batch = [self._waiting.popleft()] if share else []
        while len(batch) < share and batch[0].brief and self._waiting[0].brief:
            batch.append(self._waiting.popleft())
        return batch

    async def _settle(self, client: Any, batch: list[_Call]) -> None:
        try:
            outcomes = await self._send(client, batch)
        except KilledWorker:
            if self._on_trial:
                self._answer(batch[0], WorkerError("every Dask worker that read it died"))
            else:
                self._suspects.extend(batch)
        else:
            for call, outcome in zip(batch, outcomes, strict=True):
                self._answer(call, outcome)
        self._under_way -= 1
        self._changed.set()

    async def _send(self, client: Any, batch: Sequence[_Call]) -> list[object]:
        work = pickle.dumps((self._recipe, [call.pickled for call in batch]))
        parcel = pickle.dumps(_Parcel(node.run_batch, node.RELEASE, work))
        outcomes: list[object] = pickle.loads(await client.submit(pickle.loads, parcel, pure=False))
        return outcomes

    def _answer(self, call: _Call, outcome: object) -> None:
        with self._lock:
            self._unfinished.remove(call.future)
        if isinstance(outcome, Exception):
            call.future.set_exception(outcome)
        else:
            call.future.set_result(outcome)

    def _explained(self, error: Exception) -> ClusterError:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ClusterError):
            return error
        if isinstance(error, ImportError | AttributeError):
            return ClusterError(f"a Dask worker does not have Soundalike {node.RELEASE} installed ({error})")
        if isinstance(error, OSError | CancelledError):
            return ClusterError(f"the connection to the Dask scheduler at {self._address} was lost")
        return ClusterError(f"the Dask cluster at {self._address} failed: {type(error).__name__}: {error}")
