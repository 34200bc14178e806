"""A typed client for the HTTP API, published as ``soundalike.Client``. One client may be shared by several threads."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self, TypedDict, Unpack

from app.errors import ServiceError
from app.paths import written_atomically
from app.remote import answers
from app.remote.answers import (
    Classification,
    Job,
    Library,
    LibraryDetail,
    Report,
    Result,
    SearchResult,
    Sound,
    SoundDetail,
    Undone,
)
from app.remote.transport import File, Transport, is_local, named_parts, route
from retrieval.types import Category, Seconds

__all__ = ["MAX_RESULTS", "Client", "Report", "Result", "is_local"]

MAX_RESULTS = 5000
_PAGE = 1000


class SearchOptions(TypedDict, total=False):
    """The search parameters of the HTTP API."""

    limit: int
    start: Seconds | None
    end: Seconds | None
    hits: Literal["best", "all"]
    like: Sequence[int | str]
    unlike: Sequence[int | str]
    keywords: str
    label: str | Sequence[str]
    category: Category
    folder: str
    min_duration: Seconds
    max_duration: Seconds


class Client:
    """Calls the service at ``url``. Every failure of a call is a ServiceError.

    When the service is busy and sends ``Retry-After``, a call waits and tries again, for up to ``patience`` seconds.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        token: str | None = None,
        timeout: Seconds = 300,
        patience: Seconds = 300,
    ) -> None:
        self._service = Transport(url, token=token, timeout=timeout, patience=patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()

    def check_health(self) -> None:
        """Return if the service can answer searches."""
        self._service.fetch("GET", "/healthz")

    def search(self, library: str, *clips: File | bytes, **options: Unpack[SearchOptions]) -> SearchResult:
        """Find the sounds most like the clips or, with none, by the options alone. Only clips' bytes are sent."""
        method, files = "POST" if clips else "GET", [("file", "query", clip) for clip in clips]
        return self._service.ask(
            SearchResult, method, route("libraries", library, "search"), params=options, files=files
        )

    def search_text(self, library: str, text: str, **options: Unpack[SearchOptions]) -> SearchResult:
        """Find the sounds that fit a description, in a library indexed with ``--encoder clap``."""
        path = route("libraries", library, "search")
        return self._service.ask(SearchResult, "GET", path, params={"text": text, **options})

    def similar(self, library: str, sound_id: int | str, **options: Unpack[SearchOptions]) -> SearchResult:
        """Find the sounds most like one of the library's own, which comes first."""
        path = route("libraries", library, "sounds", sound_id, "similar")
        return self._service.ask(SearchResult, "GET", path, params=options)

    def review(self, library: str, *, limit: int = 20) -> list[answers.ReviewItem]:
        """The sounds whose labels would teach most, and the suspect ones."""
        path = route("libraries", library, "review")
        return self._service.ask(answers.Review, "GET", path, params={"limit": limit}).items

    def map(self, library: str) -> answers.Map:
        return self._service.ask(answers.Map, "GET", route("libraries", library, "map"))

    def duplicates(self, library: str) -> list[answers.Group]:
        return self._service.ask(answers.Duplicates, "GET", route("libraries", library, "duplicates")).groups

    def classify(
        self,
        library: str,
        clip: File | bytes,
        *,
        start: Seconds | None = None,
        end: Seconds | None = None,
        threshold: float | None = None,
    ) -> Classification:
        """Label ``clip`` as a whole and along a timeline, from the library's labels."""
        params = {"start": start, "end": end, "threshold": threshold}
        path = route("libraries", library, "classify")
        return self._service.ask(Classification, "POST", path, params=params, files=[("file", "query", clip)])

    def libraries(self) -> list[Library]:
        return self._service.ask(answers.Libraries, "GET", route("libraries")).items

    def library(self, library: str) -> LibraryDetail:
        """A library's counts, labels and estimated accuracy."""
        return self._service.ask(LibraryDetail, "GET", route("libraries", library))

    def sounds(self, library: str, *, suspect: bool = False, missing: bool = False) -> Iterator[Sound]:
        """The present sounds, or only the suspect or the missing ones, fetched page by page."""
        cursor = None
        while True:
            params = {"limit": _PAGE, "cursor": cursor, "suspect": suspect or None, "missing": missing or None}
            page = self._service.ask(answers.Page, "GET", route("libraries", library, "sounds"), params=params)
            yield from page.items
            if (cursor := page.next) is None:
                return

    def sound(self, library: str, sound_id: int | str) -> SoundDetail:
        return self._service.ask(SoundDetail, "GET", route("libraries", library, "sounds", sound_id))

    def audio(self, library: str, sound_id: int | str) -> bytes:
        """The file of one sound."""
        return self._service.fetch("GET", route("libraries", library, "sounds", sound_id, "audio"))

    def label(self, library: str, sound_id: int | str, label: str | None) -> SoundDetail:
        """Set or confirm the label of a whole sound. None removes it."""
        path = _admin(library, "sounds", sound_id, "label")
        return self._service.ask(SoundDetail, "PUT", path, json={"label": label})

    def reject(self, library: str, sound_id: int | str, label: str) -> SoundDetail:
        """Never predict this label for this sound."""
        path = _admin(library, "sounds", sound_id, "reject")
        return self._service.ask(SoundDetail, "POST", path, json={"label": label})

    def rename_label(self, library: str, label: str, to: str) -> int:
        """Rename a label, or merge it into one that exists. Returns the number of sounds that had been given it."""
        path = _admin(library, "labels", "rename")
        return self._service.ask(answers.Renamed, "POST", path, json={"label": label, "to": to}).changed

    def undo(self, library: str) -> Undone:
        """Take back the latest label, rejection or renaming."""
        return self._service.ask(Undone, "POST", _admin(library, "undo"))

    def wait_until_fitted(self, library: str, *, timeout: Seconds = 300) -> LibraryDetail:
        """Wait until predictions and rankings reflect every change."""
        deadline = time.monotonic() + timeout
        for _ in _polls():
            if (found := self.library(library)).up_to_date:
                break
            if time.monotonic() > deadline:
                raise ServiceError(
                    f"the library {library!r} was not fitted within {timeout:g} s", status=503, code="busy"
                )
        return found

    def export_labels(self, library: str, *, format: Literal["csv", "json"] = "csv") -> bytes:
        """A label file that ``ingest`` reads back unchanged."""
        return self._service.fetch("GET", route("libraries", library, "labels"), params={"format": format})

    def ingest(
        self,
        library: str,
        files: File | Sequence[File] = (),
        *,
        labels: File | Sequence[File] | None = None,
        columns: str | None = None,
        labels_from_folders: bool = False,
        preset: str | None = None,
        replace: bool = False,
        folder: str | None = None,
    ) -> int | str:
        """Upload audio, zip archives or label files, or index a ``folder`` on the server. Returns the id of the job."""
        parts = named_parts("files", files) + named_parts("labels", labels or ())
        params = {"preset": preset, "columns": columns, "folder": folder}
        params |= {
            name: "true" for name, on in (("labels_from_folders", labels_from_folders), ("replace", replace)) if on
        }
        return self._service.ask(answers.Accepted, "POST", _admin(library, "ingest"), params=params, files=parts).id

    def backup(self, library: str, file: File) -> None:
        """Stream a backup to ``file``, which is replaced only once the whole of it has arrived."""
        with (
            self._service.open("GET", _admin(library, "backup")) as response,
            written_atomically(Path(file)) as partial,
            partial.open("wb") as stream,
        ):
            stream.writelines(response.iter_bytes())

    def restore(self, library: str, file: File) -> int | str:
        """Make a new library from a backup. Returns the id of the job."""
        path = _admin(library, "restore")
        return self._service.ask(answers.Accepted, "POST", path, files=[("file", "backup.zip", file)]).id

    def job(self, job_id: int | str) -> Job:
        return self._service.ask(Job, "GET", route("admin", "jobs", job_id))

    def wait(self, job_id: int | str) -> Report:
        """Wait until a job is done, and return its report."""
        for _ in _polls():
            if (job := self.job(job_id)).state in ("done", "failed"):
                break
        if job.state == "done" and job.report:
            return job.report
        problem = job.error or answers.Problem(code="job_failed", message="the service gave no reason")
        raise ServiceError(f"the job failed: {problem.message}", code=problem.code)

    def delete_library(self, library: str) -> None:
        self._service.fetch("DELETE", _admin(library))


def _admin(library: str, *parts: int | str) -> str:
    return route("admin", "libraries", library, *parts)


def _polls() -> Iterator[None]:
    """Once at once, and then after lengthening pauses."""
    pause = 0.02
    while True:
        yield
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
