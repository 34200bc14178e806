"""What the service answers. Fields that a newer service adds are ignored."""

from typing import Literal

from pydantic import BaseModel

from retrieval.types import Seconds


class Sound(BaseModel):
    id: int | str
    path: str
    duration: Seconds | None
    category: str | None
    label: str | None
    label_source: Literal["given", "predicted"] | None
    confidence: float | None
    suggestion: str | None = None
    missing: bool = False


class GivenLabel(BaseModel):
    label: str
    start: Seconds | None
    end: Seconds | None


class SoundDetail(Sound):
    labels: list[GivenLabel]
    rejected: list[str]
    description: str | None
    keywords: list[str]


class Result(Sound):
    score: float
    start: Seconds
    end: Seconds
    channels: dict[str, float]


class ProspectiveLabel(BaseModel):
    label: str
    probability: float


class Query(BaseModel):
    category: str | None
    labels: list[ProspectiveLabel]


class ReviewItem(Sound):
    reason: Literal["new", "uncertain", "suspect"]


class Review(BaseModel):
    items: list[ReviewItem]


class Map(BaseModel):
    ids: list[int]
    x: list[float]
    y: list[float]
    labels: list[str]
    label: list[int]
    given: list[bool]


class Group(BaseModel):
    kind: Literal["identical", "same recording"]
    sounds: list[Sound]


class Duplicates(BaseModel):
    groups: list[Group]


class SearchResult(BaseModel):
    query: Query
    results: list[Result]


class Stretch(BaseModel):
    start: Seconds
    end: Seconds
    label: str
    score: float


class Classification(Query):
    duration: Seconds
    timeline: list[Stretch]
    warnings: list[str]


class Note(BaseModel):
    path: str
    reason: str


class Report(BaseModel):
    added: int
    unchanged: int
    moved: int
    missing: int
    skipped: list[Note]
    warnings: list[Note]


class Problem(BaseModel):
    code: str
    message: str


class Progress(BaseModel):
    stage: str
    done: int
    total: int


class Job(BaseModel):
    state: Literal["queued", "running", "done", "failed"]
    progress: Progress | None = None
    report: Report | None = None
    error: Problem | None = None


class Library(BaseModel):
    name: str
    preset: str
    sounds: int
    labelled: int
    missing: int
    up_to_date: bool


class LabelCount(BaseModel):
    label: str
    given: int
    predicted: int


class LibraryDetail(Library):
    accuracy: float | None
    tested: int
    labels: list[LabelCount]


class Undone(BaseModel):
    undone: str
    sound: int | None


class Libraries(BaseModel):
    items: list[Library]


class Renamed(BaseModel):
    changed: int


class Page(BaseModel):
    items: list[Sound]
    next: int | str | None


class Accepted(BaseModel):
    id: int | str


class Failure(BaseModel):
    error: Problem
