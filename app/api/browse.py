"""Routes that read libraries and their sounds."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query
from fastapi.responses import FileResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope, Send

from app.api import schemas
from app.api.errors import error_response
from app.api.service import LibraryName, Running, SoundId
from app.errors import InvalidInputError
from app.indexing.report import stored_report
from app.paths import base_name
from app.roster import Filter
from app.searching import indexed_file
from app.store import catalogue, libraries
from app.store.catalogue import View
from retrieval.types import Category

router = APIRouter(prefix="/v1/libraries", tags=["libraries"])

_AUDIO: dict[str, Any] = {"content": {"audio/*": {}, "video/*": {}, "application/octet-stream": {}}}


@router.get("", response_model=schemas.LibraryList)
def list_libraries(service: Running) -> View:
    with service.store.read() as db:
        return catalogue.summaries(db)


@router.get("/{library}", response_model=schemas.LibraryDetail)
def get_library(service: Running, library: LibraryName) -> View:
    """A library's counts and labels."""
    with service.searcher.roster(library) as roster:
        return roster.detail()


@router.get("/{library}/report", response_model=schemas.LibraryReport)
def get_report(service: Running, library: LibraryName) -> View:
    """The files that are skipped, partly read or missing, and the label rows that were not used."""
    return stored_report(service.store, library)


@router.get("/{library}/sounds", response_model=schemas.SoundPage)
def list_sounds(
    service: Running,
    library: LibraryName,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{0,18}$", description="`next` from the page before.")] = "",
    suspect: Annotated[bool, Query(description="Only sounds that contradict their given label.")] = False,
    missing: Annotated[bool, Query(description="The missing sounds instead of the present ones.")] = False,
    label: Annotated[list[str] | None, Query(description="This and the next four filter as in a search.")] = None,
    category: Category | None = None,
    folder: str | None = None,
    min_duration: Annotated[float | None, Query(ge=0)] = None,
    max_duration: Annotated[float | None, Query(ge=0)] = None,
) -> View:
    wanted = Filter(tuple(label or ()), category, folder or None, min_duration, max_duration)
    if wanted != Filter():
        if suspect or missing:
            raise InvalidInputError("filters do not go with suspect or missing")
        with service.searcher.roster(library) as roster:
            ids = roster.passing(wanted)
            following = ids[ids.searchsorted(int(cursor or 0), side="right") :][: limit + 1]
            return catalogue.page_of(catalogue.in_order(roster.db, following.tolist()), limit)
    with service.store.read() as db:
        found = libraries.get(db, library)
        return catalogue.page(db, found, limit=limit, after=int(cursor or 0), suspect=suspect, missing=missing)


@router.get("/{library}/sounds/{id}", response_model=schemas.SoundDetail)
def get_sound(service: Running, library: LibraryName, sound_id: SoundId) -> View:
    """A sound with all its given labels, its description and its keywords."""
    with service.store.read() as db:
        return catalogue.sound(db, libraries.get(db, library), sound_id)


class FileAnswer(FileResponse):
    """Starlette answers a bad ``Range`` in plain text. This answers it in the one error shape."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def relay(message: Message) -> None:
            nonlocal refused
            if message.get("status", 200) >= 400:
                refused = True
                headers = {k: v for k, v in Headers(raw=message["headers"]).items() if k == "content-range"}
                error = HTTPException(message["status"], "the Range header names no part of the file", headers)
                await error_response(error)(scope, receive, send)
            elif not refused:
                await send(message)

        await super().__call__(scope, receive, relay)


@router.get("/{library}/sounds/{id}/audio", response_class=FileResponse, responses={200: _AUDIO, 206: _AUDIO})
def get_audio(
    service: Running,
    library: LibraryName,
    sound_id: SoundId,
    _: Annotated[str | None, Header(alias="Range", examples=["bytes=0-1023"])] = None,
) -> FileResponse:
    """The sound's file, byte for byte."""
    file = indexed_file(service.store, library, sound_id)
    playable = file.media_type.startswith(("audio/", "video/"))
    return FileAnswer(
        file.location,
        media_type=file.media_type if playable else "application/octet-stream",
        filename=base_name(file.path),
        content_disposition_type="inline",
        headers={
            "Content-Security-Policy": "default-src 'none'; media-src 'self'",
            "Cache-Control": "private, no-cache",
        },
    )
