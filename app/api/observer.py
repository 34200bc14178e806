"""Count, time and log every request, refused ones included."""

import asyncio
import time
from http import HTTPMethod

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.errors import error_response
from app.api.metrics import Metrics
from app.api.request_log import RequestLog
from app.errors import BusyError

_METHODS = frozenset(method.value for method in HTTPMethod)
_ROUTINE = ("/healthz", "/readyz", "/metrics", "/web/")


class Observer:
    """ASGI middleware. It looks at no header, query string or body, so none can reach a log."""

    def __init__(self, app: ASGIApp, *, metrics: Metrics, log: RequestLog | None) -> None:
        self._app = app
        self._metrics = metrics
        self._log = log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), None

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            return await self._app(scope, receive, send_noting_status)
        except asyncio.CancelledError:  # Uvicorn cancels the requests that outlast a shutdown's wait.
            if status is None:
                await error_response(BusyError("the server is shutting down"))(scope, receive, send_noting_status)
        finally:
            self._record(scope, status or 500, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.durations.labels(method, route).observe(seconds)
        if self._log and not (status < 400 and scope["path"].startswith(_ROUTINE)):
            client = scope["client"][0] if scope.get("client") else ""
            self._log.add(client=client, method=method, path=scope["path"], status=status, seconds=seconds)
