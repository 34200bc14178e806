"""The route that classifies."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from app.api.multipart import documented, receive_files
from app.api.schemas import QuerySummary
from app.api.service import LibraryName, Running
from app.classifying import exported
from app.errors import InvalidInputError

router = APIRouter(prefix="/v1/libraries/{library}", tags=["classify"])


class Stretch(BaseModel):
    start: float = Field(description="In seconds from the start of the file.", examples=[6.26])
    end: float = Field(examples=[6.68])
    label: str = Field(examples=["spinetail"])
    score: float = Field(description="From the threshold to 1.", examples=[0.93])


class Classification(QuerySummary):
    duration: float = Field(description="The seconds that were read.", examples=[19.5])
    timeline: list[Stretch] = Field(description="In order of start. Stretches of different labels may overlap.")
    warnings: list[str]


_BODY = documented(["file"], file={"type": "string", "format": "binary", "description": "Audio, in any format."})
_LABEL_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}


@router.post("/classify", response_model=Classification, responses=_LABEL_FILE, openapi_extra=_BODY)
async def classify(
    request: Request,
    service: Running,
    library: LibraryName,
    start: Annotated[float | None, Query(ge=0, description="Use the clip from this second.")] = None,
    end: Annotated[float | None, Query(gt=0, description="Use the clip up to this second.")] = None,
    threshold: Annotated[float, Query(gt=0, le=1, description="The least score of a stretch.")] = 0.5,
    form: Annotated[
        Literal["json", "audacity", "raven"], Query(alias="format", description="JSON, or the timeline as labels.")
    ] = "json",
) -> Response:
    """Label an uploaded clip, as a whole and along a timeline, from the library's labels."""
    with service.admitted(), TemporaryDirectory(prefix="soundalike-query-") as folder:
        files = (await receive_files(request, Path(folder), fields=["file"], most=1))["file"]
        if not files:
            raise InvalidInputError("send the clip as the multipart field 'file'")
        work = partial(service.classifier.classify, start=start, end=end, threshold=threshold)
        answer = await service.in_thread(work, library, files[0].path)
    return JSONResponse(answer) if form == "json" else PlainTextResponse(exported(answer, form))
