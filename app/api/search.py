"""Routes that search."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from app.api.multipart import documented, receive_files
from app.api.schemas import SearchResult
from app.api.service import LibraryName, Running, SoundId
from app.errors import InvalidInputError
from app.results import DOWNLOADS, Format
from app.roster import Filter
from app.searching import Options
from app.store.catalogue import View
from app.store.schema import MAX_ID
from retrieval.types import Category

MOST_CLIPS = 20

router = APIRouter(prefix="/v1/libraries/{library}", tags=["search"])

_Ids = list[Annotated[int, Field(ge=0, le=MAX_ID)]]


class Parameters(BaseModel):
    limit: int = Field(20, ge=1, le=5000, description="How many results.")
    start: float | None = Field(None, ge=0, description="Use the first example from this second.")
    end: float | None = Field(None, gt=0, description="Use the first example up to this second.")
    hits: Literal["best", "all"] = Field("best", description="The best place in each sound, or every one.")
    like: _Ids = Field([], description="More like these sounds of the library.")
    unlike: _Ids = Field([], description="Less like these sounds of the library.")
    keywords: str = Field("", description="Words in names, labels and embedded descriptions.")
    label: list[str] = Field([], description="Only sounds with one of these labels, given or predicted.")
    category: Category | None = None
    folder: str | None = Field(None, description="Only sounds under this folder of the library.")
    min_duration: float | None = Field(None, ge=0, description="In seconds.")
    max_duration: float | None = Field(None, ge=0, description="In seconds.")
    format: Format = Field("json", description="The others are files to download.")

    def options(self) -> Options:
        wanted = Filter(tuple(self.label), self.category, self.folder or None, self.min_duration, self.max_duration)
        keywords = self.keywords.strip() or None
        return Options(self.limit, self.hits == "all", self.start, self.end, self.like, self.unlike, keywords, wanted)


class TextParameters(Parameters):
    text: str | None = Field(None, description="What it sounds like, in English. Needs `--encoder clap`.")


_CLIP = {"type": "string", "format": "binary", "description": "Audio, in any format. Repeat it for several examples."}
_ANSWER: dict[str, Any] = {
    "response_model": SearchResult,
    "responses": {200: {"content": {download.media_type: {} for download in DOWNLOADS.values()}}},
}


@router.post("/search", openapi_extra=documented(["file"], file=_CLIP), **_ANSWER)
async def search(
    request: Request, service: Running, library: LibraryName, asked: Annotated[Parameters, Query()]
) -> Response:
    """Find the sounds most like an uploaded clip, or several."""
    options = asked.options()
    with service.admitted(), TemporaryDirectory(prefix="soundalike-query-") as folder:
        files = (await receive_files(request, Path(folder), fields=["file"], most=MOST_CLIPS))["file"]
        if not files:
            raise InvalidInputError("send the clip as the multipart field 'file'")
        find = partial(service.searcher.find, files=[file.path for file in files])
        return _answer(await service.in_thread(find, library, options), asked.format)


@router.get("/search", **_ANSWER)
async def search_without_upload(
    service: Running, library: LibraryName, asked: Annotated[TextParameters, Query()]
) -> Response:
    """Find sounds by others of the library (`like`), by `keywords`, by a description (`text`), or by all of these."""
    with service.admitted():
        find = partial(service.searcher.find, text=asked.text)
        return _answer(await service.in_thread(find, library, asked.options()), asked.format)


@router.get("/sounds/{id}/similar", **_ANSWER)
async def similar(
    service: Running, library: LibraryName, sound_id: SoundId, asked: Annotated[Parameters, Query()]
) -> Response:
    """Find the sounds most like one of the library's own, which itself comes first."""
    with service.admitted():
        found = await service.in_thread(service.searcher.by_sound, library, sound_id, asked.options())
        return _answer(found, asked.format)


def _answer(result: View, form: Format) -> Response:
    if download := DOWNLOADS.get(form):
        headers = {"Content-Disposition": f'attachment; filename="{download.name}"'}
        return Response(download.write(result["results"]), media_type=download.media_type, headers=headers)
    return unvalidated(result)


def unvalidated(answer: View) -> Response:
    """Validating thousands of items against the response model would take longer than finding them."""
    return Response(to_json(answer), media_type="application/json")
