"""Routes that search."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic_core import to_json

from app.api.multipart import documented, receive_files
from app.api.schemas import SearchResult
from app.api.service import LibraryName, Running, SoundId
from app.errors import InvalidInputError
from app.searching import Options
from app.store.catalogue import View

router = APIRouter(prefix="/v1/libraries/{library}", tags=["search"])

Limit = Annotated[int, Query(ge=1, le=5000, description="How many results.")]
Hits = Annotated[Literal["best", "all"], Query(description="The best place in each sound, or every one.")]


async def _options(
    limit: Limit = 20,
    start: Annotated[float | None, Query(ge=0, description="Use the query from this second.", examples=[0.5])] = None,
    end: Annotated[float | None, Query(gt=0, description="Use the query up to this second.", examples=[2])] = None,
    hits: Hits = "best",
) -> Options:
    return Options(limit, hits == "all", start, end)


Chosen = Annotated[Options, Depends(_options)]
_BODY = documented(["file"], file={"type": "string", "format": "binary", "description": "Audio, in any format."})


@router.post("/search", response_model=SearchResult, openapi_extra=_BODY)
async def search(request: Request, service: Running, library: LibraryName, options: Chosen) -> Response:
    """Find the sounds most like an uploaded clip."""
    with service.admitted(), TemporaryDirectory(prefix="soundalike-query-") as folder:
        files = (await receive_files(request, Path(folder), fields=["file"], most=1))["file"]
        if not files:
            raise InvalidInputError("send the clip as the multipart field 'file'")
        return _answer(await service.in_thread(service.searcher.by_file, library, files[0].path, options))


@router.get("/search", response_model=SearchResult)
async def search_by_description(
    service: Running,
    library: LibraryName,
    text: Annotated[str, Query(description="What it sounds like, in English.", examples=["glass breaking on stone"])],
    limit: Limit = 20,
    hits: Hits = "best",
) -> Response:
    """Find the sounds that fit a description. The library must have been indexed with `--encoder clap`."""
    with service.admitted():
        return _answer(await service.in_thread(service.searcher.by_text, library, text, Options(limit, hits == "all")))


@router.get("/sounds/{id}/similar", response_model=SearchResult)
async def similar(service: Running, library: LibraryName, sound_id: SoundId, options: Chosen) -> Response:
    """Find the sounds most like one of the library's own, which itself comes first."""
    with service.admitted():
        return _answer(await service.in_thread(service.searcher.by_sound, library, sound_id, options))


def _answer(result: View) -> Response:
    # Validating thousands of results against the response model would take longer than finding them.
    return Response(to_json(result), media_type="application/json")
