"""What an orchestrator and a monitor ask: whether the server lives, whether it is ready, and its metrics."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.api.metrics import Metrics
from app.api.schemas import Health
from app.api.service import Running
from app.errors import BusyError, StorageError
from app.store import jobs
from app.store.database import Store

_PATIENCE_SECONDS = 2

router = APIRouter(tags=["service"])


class Readiness:
    """Asks the store one question at a time, so that probes of a database that hangs do not pile up."""

    def __init__(self, is_stopping: Callable[[], bool]) -> None:
        self.is_stopping = is_stopping
        self._question: asyncio.Future[int | None] | None = None

    async def unfinished_jobs(self, store: Store) -> int | None:
        """None if the store does not answer in time."""
        if self._question is None or self._question.done():
            answer: Future[int | None] = Future()
            threading.Thread(target=_count_jobs, args=(store, answer), daemon=True).start()
            self._question = asyncio.wrap_future(answer)
        answered, _ = await asyncio.wait([self._question], timeout=_PATIENCE_SECONDS)
        return answered.pop().result() if answered else None


def _count_jobs(store: Store, answer: Future[int | None]) -> None:
    try:
        with store.read() as db:
            count = len(jobs.unfinished(db))
    except StorageError:
        answer.set_result(None)
    except Exception as error:
        answer.set_exception(error)
    else:
        answer.set_result(count)


@router.get("/healthz")
async def health() -> Health:
    """Liveness. Answers once searches can be answered, and never asks the database."""
    return Health()


@router.get("/readyz")
async def ready(request: Request, service: Running) -> Health:
    """Readiness. 503 while the database does not answer, and once the server has been told to stop."""
    readiness: Readiness = request.app.state.readiness
    if readiness.is_stopping():
        raise BusyError("the server is shutting down")
    if await readiness.unfinished_jobs(service.store) is None:
        raise BusyError("the database does not answer")  # Anyone may ask, so the driver's words are left out.
    return Health()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
    dependencies=[Depends(HTTPBearer(auto_error=False))],
)
async def read_metrics(request: Request, service: Running) -> Response:
    """This process's metrics, for Prometheus. They name no library."""
    metrics: Metrics = request.app.state.metrics
    unfinished = await request.app.state.readiness.unfinished_jobs(service.store)
    metrics.database_up.set(unfinished is not None)
    metrics.jobs.set(math.nan if unfinished is None else unfinished)
    metrics.searches.set(service.searches)
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)
