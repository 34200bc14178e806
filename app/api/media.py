"""Routes for hearing and seeing sounds. They share the workers and the bounded queue of searches."""

from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.browse import FileAnswer
from app.api.multipart import documented, receive_files
from app.api.service import LibraryName, Running, Service, SoundId
from app.errors import InvalidInputError, TooLargeError
from app.media.clips import write_cut, write_playable
from app.media.part import Part
from app.media.spectrogram import Picture, draw
from app.searching import indexed_file
from retrieval.types import Seconds

router = APIRouter(prefix="/v1", tags=["media"])

_USUAL_PICTURE: Seconds = 60
_LONGEST_PICTURE: Seconds = 120
_PRIVATE = {"Cache-Control": "private, no-cache"}
_WAV: dict[int | str, dict[str, Any]] = {200: {"content": {"audio/wav": {}}}}
_PNG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}}}
_BODY = documented(["file"], file={"type": "string", "format": "binary", "description": "Audio, in any format."})

Start = Annotated[float | None, Query(ge=0, description="From this second.", examples=[0.5])]
End = Annotated[float | None, Query(gt=0, description="Up to this second.", examples=[2])]
Width = Annotated[int, Query(ge=16, le=2048, description="In pixels.")]
Height = Annotated[int, Query(ge=16, le=512, description="In pixels.")]


async def _scratch(service: Running) -> AsyncIterator[Path]:
    """A place in the queue and a folder, both held until the answer is sent, which bounds the disk that is used."""
    with service.admitted(), TemporaryDirectory(prefix="soundalike-media-") as folder:
        yield Path(folder)


Scratch = Annotated[Path, Depends(_scratch)]


@router.get("/libraries/{library}/sounds/{id}/clip", response_class=Response, responses=_WAV)
async def get_clip(
    service: Running,
    library: LibraryName,
    sound_id: SoundId,
    scratch: Scratch,
    start: Start = None,
    end: End = None,
    download: Annotated[bool, Query(description="Keep the original's channels, rate and depth.")] = False,
) -> Response:
    """A part of a sound as WAV that any browser plays or, with `download`, as a faithful cut."""
    part, target = Part.checked(start, end), scratch / "clip.wav"
    file = await run_in_threadpool(indexed_file, service.store, library, sound_id)
    write = write_cut if download else write_playable
    await service.in_worker(write, file.location, target, *part, service.settings.max_query_bytes)
    return FileAnswer(
        target,
        media_type="audio/wav",
        filename=part.file_name(file.path, file.duration),
        content_disposition_type="attachment" if download else "inline",
        headers=_PRIVATE,
    )


@router.post("/clip", response_class=Response, responses=_WAV, openapi_extra=_BODY)
async def make_clip(
    request: Request, service: Running, scratch: Scratch, start: Start = None, end: End = None
) -> Response:
    """A part of an uploaded file as WAV that any browser plays. Nothing is kept."""
    part, target = Part.checked(start, end), scratch / "clip.wav"
    source = await _uploaded(request, scratch)
    await service.in_worker(write_playable, source, target, *part, service.settings.max_query_bytes)
    return FileAnswer(target, media_type="audio/wav", headers=_PRIVATE)


@router.get("/libraries/{library}/sounds/{id}/spectrogram", response_class=Response, responses=_PNG)
async def get_spectrogram(
    service: Running,
    library: LibraryName,
    sound_id: SoundId,
    _: Scratch,
    start: Start = None,
    end: End = None,
    width: Width = 800,
    height: Height = 128,
) -> Response:
    """A mel spectrogram of up to two minutes of a sound; without `end`, of one minute."""
    part = Part.checked(start, end, length=_USUAL_PICTURE)
    file = await run_in_threadpool(indexed_file, service.store, library, sound_id)
    return await _picture(service, file.location, part, width, height, file.duration)


@router.post("/spectrogram", response_class=Response, responses=_PNG, openapi_extra=_BODY)
async def make_spectrogram(
    request: Request,
    service: Running,
    scratch: Scratch,
    start: Start = None,
    end: End = None,
    width: Width = 800,
    height: Height = 128,
) -> Response:
    """The same for an uploaded file. Nothing is kept."""
    part = Part.checked(start, end, length=_USUAL_PICTURE)
    return await _picture(service, await _uploaded(request, scratch), part, width, height, None)


async def _uploaded(request: Request, folder: Path) -> Path:
    files = (await receive_files(request, folder, fields=["file"], most=1))["file"]
    if not files:
        raise InvalidInputError("send the audio as the multipart field 'file'")
    return files[0].path


async def _picture(
    service: Service, source: Path, part: Part, width: int, height: int, duration: Seconds | None
) -> Response:
    if min(part.end, duration or part.end) - part.start > _LONGEST_PICTURE + 1e-6:
        raise TooLargeError(f"a spectrogram shows up to {_LONGEST_PICTURE} s; choose a part with start and end")
    picture: Picture = await service.in_worker(draw, source, *part, width, height, duration)
    facts = {"X-End": picture.end, "X-Duration": picture.duration, "X-Top-Frequency": picture.top}
    headers = _PRIVATE | {name: str(value) for name, value in facts.items()}
    return Response(picture.png, media_type="image/png", headers=headers)
