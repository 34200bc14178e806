"""A typed client for the HTTP API. One client may be shared by several threads."""

import ipaddress
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Literal, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from app.errors import InvalidInputError, ServiceError
from retrieval.types import Seconds

MAX_RESULTS = 5000
_PAGE = 1000
_Answer = TypeVar("_Answer", bound=BaseModel)


class Sound(BaseModel):
    id: int | str
    path: str
    duration: Seconds | None
    category: str | None
    label: str | None
    label_source: Literal["given", "predicted"] | None
    confidence: float | None


class Result(Sound):
    score: float
    start: Seconds
    end: Seconds
    channels: dict[str, float]


class ProspectiveLabel(BaseModel):
    label: str
    probability: float


class Query(BaseModel):
    category: str
    labels: list[ProspectiveLabel]


class SearchResult(BaseModel):
    query: Query
    results: list[Result]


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


class Job(BaseModel):
    state: Literal["queued", "running", "done", "failed"]
    report: Report | None = None
    error: Problem | None = None


class _Page(BaseModel):
    items: list[Sound]
    next: int | str | None


class _Accepted(BaseModel):
    id: int | str


class _Failure(BaseModel):
    error: Problem


def is_local(url: str) -> bool:
    """Whether the address of a service is on this machine."""
    host = _parse(url).host.rstrip(".")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


class Client:
    """Calls the service at ``url``. Every failure of a call is a ServiceError.

    When the service is busy and sends ``Retry-After``, a call waits and tries again, for up to ``patience`` seconds.
    """

    def __init__(self, url: str, *, token: str | None = None, timeout: Seconds = 300, patience: Seconds = 300) -> None:
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("the token holds characters that cannot be sent in a header")
        self._patience = patience
        self._http = httpx.Client(
            base_url=_parse(url),
            headers={"Authorization": f"Bearer {token}"} if token else None,
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=not is_local(url),  # A proxy cannot reach our loopback, and must not see the token.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def check_health(self) -> None:
        """Return if the service can answer searches."""
        self._call("GET", "/healthz")

    def search(
        self,
        library: str,
        clip: Path | bytes,
        *,
        limit: int = 20,
        start: Seconds | None = None,
        end: Seconds | None = None,
    ) -> SearchResult:
        """Find the sounds most like ``clip``, or like a part of it. Only its bytes are sent, not its name."""
        params = {"limit": limit, "start": start, "end": end}
        path = _path("libraries", library, "search")
        return _read(SearchResult, self._call("POST", path, params=params, files=[("file", "query", clip)]))

    def search_text(self, library: str, text: str, *, limit: int = 20) -> SearchResult:
        """Find the sounds that fit a description, in a library indexed with ``--encoder clap``."""
        path = _path("libraries", library, "search")
        return _read(SearchResult, self._call("GET", path, params={"text": text, "limit": limit}))

    def sounds(self, library: str) -> Iterator[Sound]:
        """Every sound of a library, fetched page by page."""
        cursor = None
        while True:
            params = {"limit": _PAGE, "cursor": cursor}
            page = _read(_Page, self._call("GET", _path("libraries", library, "sounds"), params=params))
            yield from page.items
            if (cursor := page.next) is None:
                return

    def audio(self, library: str, sound_id: int | str) -> bytes:
        """The file of one sound."""
        return self._call("GET", _path("libraries", library, "sounds", sound_id, "audio")).content

    def ingest(
        self, library: str, files: Sequence[Path], *, labels: Path | None = None, preset: str | None = None
    ) -> int | str:
        """Upload audio files or zip archives, creating the library if needed. Returns the id of the job."""
        parts = [("files", file.name, file) for file in files] + ([("labels", labels.name, labels)] if labels else [])
        path = _path("admin", "libraries", library, "ingest")
        return _read(_Accepted, self._call("POST", path, params={"preset": preset}, files=parts)).id

    def job(self, job_id: int | str) -> Job:
        return _read(Job, self._call("GET", _path("admin", "jobs", job_id)))

    def wait(self, job_id: int | str) -> Report:
        """Wait until a job is done, and return its report."""
        pause = 0.02
        while (job := self.job(job_id)).state in ("queued", "running"):
            time.sleep(pause)
            pause = min(pause * 1.5, 0.25)
        if job.state == "done" and job.report:
            return job.report
        problem = job.error or Problem(code="job_failed", message="the service gave no reason")
        raise ServiceError(f"the ingest failed: {problem.message}", code=problem.code)

    def delete_library(self, library: str) -> None:
        self._call("DELETE", _path("admin", "libraries", library))

    def _call(
        self,
        method: str,
        path: str,
        *,
        params: Mapping[str, str | float | None] | None = None,
        files: Sequence[tuple[str, str, Path | bytes]] = (),
    ) -> httpx.Response:
        query = {name: value for name, value in (params or {}).items() if value is not None}
        waited = 0.0
        while True:
            with ExitStack() as opened:
                parts = [
                    (field, (name, data if isinstance(data, bytes) else opened.enter_context(data.open("rb"))))
                    for field, name, data in files
                ]
                try:
                    response = self._http.request(method, path, params=query, files=parts or None)
                except httpx.HTTPError as error:
                    cause = str(error) or type(error).__name__
                    raise ServiceError(f"no answer from {_origin(self._http.base_url)}: {cause}") from error
            if response.is_success:
                return response
            pause = _retry_after(response)
            if pause is None or (waited := waited + pause) > self._patience:
                raise _failure(response)
            time.sleep(pause)


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 2**16:
            return parsed
    raise InvalidInputError(f"{url!r} is not the address of a service, such as http://127.0.0.1:8000")


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _path(*parts: int | str) -> str:
    """Each part stays one segment, even "a/b" or ".."."""
    return "/v1/" + "/".join(quote(str(part), safe="").replace(".", "%2E") for part in parts)


def _read(shape: type[_Answer], response: httpx.Response) -> _Answer:
    try:
        return shape.model_validate_json(response.content)
    except ValidationError as error:
        raise ServiceError(f"{_origin(response.url)} does not answer like Soundalike", code="bad_answer") from error


def _failure(response: httpx.Response) -> ServiceError:
    try:
        problem = _Failure.model_validate_json(response.content).error
    except ValidationError:
        answer = f"{response.status_code} {response.reason_phrase}"
        problem = Problem(code="bad_answer", message=f"{_origin(response.url)} answered {answer}")
    return ServiceError(problem.message, status=response.status_code, code=problem.code)


def _retry_after(response: httpx.Response) -> Seconds | None:
    """How long a busy service asks us to wait. The header holds seconds or a date."""
    header = response.headers.get("Retry-After", "")
    if response.status_code not in (429, 503):
        return None
    with suppress(ValueError):
        seconds = int(header) if header.isdecimal() else parsedate_to_datetime(header).timestamp() - time.time()
        return max(seconds, 0.1)
    return None
