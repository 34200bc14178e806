"""What runs on a Dask worker.

Each of its threads hands calls to a process of its own, as the local pool does. So analysis keeps to one BLAS thread,
and a file that crashes or hangs the decoder costs that process, not the worker and its other tasks.
"""

import pickle
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

from app.errors import ClusterError, WorkerError
from app.failures import EXPECTED, explained
from app.paths import content_hash, shown
from app.settings import load_settings
from app.workers.child import heartbeat
from app.workers.pool import LocalPool
from app.workers.tasks import Reading, Recipe, analyse_file, warm_up
from retrieval.errors import RetrievalError
from retrieval.preset import ANALYSIS_VERSION, Preset
from retrieval.types import Seconds

RELEASE = f"{version('soundalike')} (analysis {ANALYSIS_VERSION})"

_SHARE = "every worker must see the same files at the same paths"

_preparing = threading.Lock()
_own = threading.local()


class SharedFile(NamedTuple):
    """A file that the indexer has read, and the hash that it found."""

    path: str
    digest: str


def run_batch(release: str, work: bytes) -> bytes:
    """Return each call's result or exception, pickled. Keep this signature: other releases call it, and are refused."""
    if release != RELEASE:
        raise _blamed(f"runs Soundalike {RELEASE}, not {release}; install the same everywhere")
    sent, calls = pickle.loads(work)
    try:
        pool, recipe = _ready(sent)
    except (*EXPECTED, RuntimeError) as error:
        raise _blamed(f"cannot analyse: {explained(error) if isinstance(error, EXPECTED) else error}") from None
    started = [
        (pool.submit(function, *(recipe if arg == sent else arg for arg in args), brief=True), args)
        for function, args in map(pickle.loads, calls)
    ]
    return pickle.dumps([_outcome(pool, *call) for call in started], pickle.HIGHEST_PROTOCOL)


def analyse_shared_file(recipe: Recipe, file: SharedFile, max_seconds: Seconds) -> Reading:
    """Neither a result nor a verdict counts unless this machine sees the content that the indexer saw."""
    try:
        with _reading(file):
            return analyse_file(recipe, file.path, max_seconds)
    finally:
        _compare(file)


def _compare(file: SharedFile) -> None:
    with _reading(file):
        if content_hash(file.path, heartbeat) != file.digest:
            raise ClusterError(f"sees other content in {shown(file.path)}; {_SHARE}")


@contextmanager
def _reading(file: SharedFile) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClusterError(f"cannot read {shown(file.path)} ({error.strerror or error}); {_SHARE}") from None


def _ready(sent: Recipe) -> tuple[LocalPool, Recipe]:
    """This thread's process, warmed up, and the recipe with this machine's own cache."""
    settings = load_settings()
    recipe = replace(sent, cache_dir=settings.cache_dir)
    if not hasattr(_own, "pool"):
        _own.pool, _own.recipe = LocalPool(1, stall_seconds=settings.stall_seconds), None
    if _own.recipe != recipe:
        with _preparing:  # Not in the process, where a download would be taken for a stall.
            from retrieval.analysis import prepare

            prepare(Preset.from_json(recipe.preset), recipe.cache_dir)
        _own.pool.submit(warm_up, [recipe]).result()
        _own.recipe = recipe
    return _own.pool, recipe


def _outcome(pool: LocalPool, future: Future[Any], args: tuple[object, ...]) -> object:
    error = future.exception()
    if isinstance(error, WorkerError):  # A hung mount looks like a hung decoder, until the file is merely read.
        for file in args:
            if isinstance(file, SharedFile) and (fault := pool.submit(_compare, file).exception()):
                stuck = ClusterError(f"cannot read {shown(file.path)} ({fault}); {_SHARE}")
                error = fault if isinstance(fault, ClusterError) else stuck
    if isinstance(error, ClusterError):
        return _blamed(str(error))
    if isinstance(error, RetrievalError):
        return _blamed(f"cannot analyse: {error}")
    return error or future.result()


def _blamed(fault: str) -> ClusterError:
    from distributed import get_worker

    return ClusterError(f"the Dask worker {get_worker().address} on {socket.gethostname()} {fault}")
