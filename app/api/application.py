"""Put the API together."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from app.api import (
    admin,
    backup,
    browse,
    classify,
    curation,
    errors,
    media,
    operations,
    overview,
    page,
    search,
    sign_in,
)
from app.api.guards import Guard
from app.api.metrics import Metrics
from app.api.observer import Observer
from app.api.request_log import RequestLog
from app.api.service import Service
from app.settings import Settings
from app.tokens import token


def create_api(
    settings: Settings,
    *,
    host: str,
    on_ready: Callable[[], None] = lambda: None,
    is_stopping: Callable[[], bool] = lambda: False,
    invitation: sign_in.Invitation | None = None,
) -> FastAPI:
    """``host`` is the address that it will be served on, which decides whether reading needs a token."""
    metrics, log = Metrics(), None
    if settings.request_log and sys.stdout:  # If it was closed, its descriptor may now be any file's.
        log = RequestLog([token(settings, "admin"), token(settings, "read")], metrics.dropped_lines.inc)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with ExitStack() as cleanup:
            if log:
                cleanup.callback(log.close)
            service = Service(settings, cleanup)
            on_ready()
            yield {"service": service}

    # A script from another host would run in the origin that keeps the page's token, so Swagger UI is served here.
    api = FastAPIOffline(
        static_url="/web/swagger",
        title="Soundalike",
        summary="A search engine for sounds. Admin calls need the token that `soundalike token` prints.",
        version=version("soundalike"),
        lifespan=lifespan,
        responses=errors.RESPONSES,
        redoc_url=None,
    )
    api.add_middleware(Guard, settings=settings, host=host)
    api.add_middleware(Observer, metrics=metrics, log=log)  # The last added is the outermost.
    errors.install(api)
    for routes in (search, classify, overview, media, sign_in, browse, curation, admin, backup):
        # The guard checks the token. This only makes the OpenAPI page ask for it.
        api.include_router(routes.router, dependencies=[Depends(HTTPBearer(auto_error=False))])
    api.include_router(operations.router)
    api.state.readiness = operations.Readiness(is_stopping)
    api.state.metrics = metrics
    api.state.invitation = invitation
    page.install(api)
    return api
