"""Put the API together."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from app.api import admin, backup, browse, classify, curation, errors, media, overview, page, search, sign_in
from app.api.guards import Guard
from app.api.schemas import Health
from app.api.service import Service
from app.settings import Settings


def create_api(
    settings: Settings,
    *,
    host: str,
    on_ready: Callable[[], None] = lambda: None,
    invitation: sign_in.Invitation | None = None,
) -> FastAPI:
    """``host`` is the address that it will be served on, which decides whether reading needs a token."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        with ExitStack() as cleanup:
            service = Service(settings, cleanup)
            on_ready()
            yield {"service": service}

    api = FastAPI(
        title="Soundalike",
        summary="A search engine for sounds. Admin calls need the token that `soundalike token` prints.",
        version=version("soundalike"),
        lifespan=lifespan,
        responses=errors.RESPONSES,
        redoc_url=None,
    )
    api.add_middleware(Guard, settings=settings, host=host)
    errors.install(api)
    for routes in (search, classify, overview, media, sign_in, browse, curation, admin, backup):
        # The guard checks the token. This only makes the OpenAPI page ask for it.
        api.include_router(routes.router, dependencies=[Depends(HTTPBearer(auto_error=False))])

    @api.get("/healthz", tags=["service"])
    async def health() -> Health:
        """Answers once searches can be answered."""
        return Health()

    api.state.invitation = invitation
    page.install(api)
    return api
