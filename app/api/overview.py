"""Routes that look at a whole library."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from app.api.schemas import Sound
from app.api.search import unvalidated
from app.api.service import LibraryName, Running
from app.store.catalogue import View

router = APIRouter(prefix="/v1/libraries/{library}", tags=["overview"])

_VALUES_AT_ONCE = 50_000


class ReviewItem(Sound):
    reason: Literal["new", "uncertain", "suspect"] = Field(
        description="It is like nothing labelled; its prediction is worth checking; or it contradicts its label."
    )


class Review(BaseModel):
    items: list[ReviewItem]


class Map(BaseModel):
    """Every column but `labels` has one entry for each sound."""

    ids: list[int] = Field(examples=[[17, 18]])
    x: list[float] = Field(description="From 0 to 1.", examples=[[0.31, 0.82]])
    y: list[float] = Field(description="From 0 to 1.", examples=[[0.5, 0.12]])
    labels: list[str] = Field(examples=[["door"]])
    label: list[int] = Field(description="A position in `labels`, or -1 for unknown.", examples=[[0, -1]])
    given: list[bool] = Field(examples=[[True, False]])


class Group(BaseModel):
    kind: Literal["identical", "same recording"]
    sounds: list[Sound]


class Duplicates(BaseModel):
    groups: list[Group]


@router.get("/review", response_model=Review)
async def review(service: Running, library: LibraryName, limit: Annotated[int, Query(ge=1, le=500)] = 20) -> View:
    """The sounds whose labels would teach most, best first, and those whose given label is suspect."""
    with service.admitted():
        return await service.in_thread(service.overview.review, library, limit)


@router.get("/map", response_model=Map)
async def sound_map(service: Running, library: LibraryName) -> Response:
    """A place on a plane for each sound, with like near like. The first call takes a few seconds."""
    with service.admitted():
        columns = await service.in_thread(service.overview.map, library)
    return StreamingResponse(_in_pieces(columns), media_type="application/json")


@router.get("/duplicates", response_model=Duplicates)
async def duplicates(service: Running, library: LibraryName) -> Response:
    """Groups of files with equal bytes, or with the same recording in different encodings. Nothing is changed."""
    with service.admitted():
        return unvalidated(await service.in_thread(service.overview.duplicates, library))


def _in_pieces(columns: View) -> Iterator[bytes]:
    """An object of long lists as JSON. As Python's lists, a million sounds would take hundreds of megabytes."""
    for number, (name, column) in enumerate(columns.items()):
        yield (b"]," if number else b"{") + to_json(name) + b":["
        for first in range(0, len(column), _VALUES_AT_ONCE):
            part = column[first : first + _VALUES_AT_ONCE]
            yield b"," * bool(first) + to_json(part.tolist() if isinstance(part, np.ndarray) else part)[1:-1]
    yield b"]}"
