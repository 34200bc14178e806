"""The bodies of requests and answers, with the examples that the OpenAPI page shows."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from app.labels.cells import MAX_LABEL_CHARACTERS
from app.store.jobs import State
from retrieval.types import Category


class Failure(BaseModel):
    code: str = Field(examples=["not_found"])
    message: str = Field(examples=["there is no library named 'birds'"])


class ErrorBody(BaseModel):
    error: Failure


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Sound(BaseModel):
    id: int = Field(examples=[17])
    path: str = Field(description="Relative to the indexed folder or archive.", examples=["doors/slam 03.wav"])
    duration: float = Field(description="In seconds.", examples=[2.4])
    category: Category
    label: str | None = Field(description="The first given label, or else the prediction.", examples=["door"])
    label_source: Literal["given", "predicted"] | None
    confidence: float | None = Field(description="1 for a given label.", examples=[0.93])
    suggestion: str | None = Field(description="What it sounds like, if that contradicts its given label.")
    missing: bool = Field(examples=[False])


class GivenLabel(BaseModel):
    label: str = Field(examples=["door"])
    start: float | None = Field(description="Null if the label is on the whole sound.", examples=[0.5])
    end: float | None = Field(examples=[1.2])


class SoundDetail(Sound):
    labels: list[GivenLabel]
    rejected: list[str] = Field(description="Labels that are never predicted for it.", examples=[["drum"]])
    description: str | None = Field(examples=["Heavy oak door, slammed"])
    keywords: list[str] = Field(examples=[["DOORWood", "slam"]])


class SoundPage(BaseModel):
    items: list[Sound]
    next: str | None = Field(description="The cursor of the next page, if there is one.", examples=["17"])


class Result(Sound):
    score: float = Field(description="From 0 to 1, never rising down the list.", examples=[0.87])
    start: float = Field(description="Where the sound matches, in seconds.", examples=[0.0])
    end: float = Field(examples=[2.4])
    channels: dict[str, float] = Field(
        description="Each channel's part of the score.", examples=[{"labels": 0.61, "diffusion": 0.2, "segments": 0.06}]
    )


class ProspectiveLabel(BaseModel):
    label: str = Field(examples=["door"])
    probability: float = Field(examples=[0.91])


class QuerySummary(BaseModel):
    category: Category | None = Field(description="Null for a search by keywords alone.")
    labels: list[ProspectiveLabel]


class SearchResult(BaseModel):
    query: QuerySummary
    results: list[Result]


class Library(BaseModel):
    name: str = Field(examples=["default"])
    preset: str = Field(examples=["default"])
    sounds: int = Field(description="Not counting missing ones.", examples=[2000])
    labelled: int = Field(examples=[200])
    missing: int = Field(examples=[0])
    describable: bool = Field(description="Whether it can be searched by a description, as `text`.")
    up_to_date: bool = Field(description="Whether searches reflect every change so far.")


class LibraryList(BaseModel):
    items: list[Library]


class LabelCount(BaseModel):
    label: str = Field(examples=["door"])
    given: int = Field(examples=[4])
    predicted: int = Field(examples=[35])


class LibraryDetail(Library):
    accuracy: float | None = Field(description="Of predictions, estimated by cross-validation.", examples=[0.82])
    tested: int = Field(description="How many labels that estimate rests on.", examples=[200])
    labels: list[LabelCount]


class Problem(BaseModel):
    path: str = Field(examples=["takes/007.wav"])
    reason: str = Field(examples=["the file is empty"])


class Problems(BaseModel):
    skipped: list[Problem]
    warnings: list[Problem]


class LibraryReport(Problems):
    missing: list[str] = Field(examples=[["doors/slam 04.wav"]])


class Report(Problems):
    added: int = Field(description="New and changed files.", examples=[120])
    unchanged: int
    moved: int
    missing: int


class Accepted(BaseModel):
    id: str = Field(examples=["9f0c6a1d2b7e4c58a3d1e6f4b8c2a790"])


class Progress(BaseModel):
    stage: str = Field(examples=["analysing"])
    done: int = Field(examples=[80])
    total: int = Field(examples=[120])


class Job(Accepted):
    library: str = Field(examples=["default"])
    state: State
    progress: Progress
    report: Report | None
    error: Failure | None


class NewLabel(BaseModel):
    label: Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS)] | None = Field(
        description="Null removes it.", examples=["door"]
    )
