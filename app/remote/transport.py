"""Calls over HTTP: addresses, uploads, patience with a busy service, and failures as the product's own errors."""

import ipaddress
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from app.errors import InvalidInputError, ServiceError
from app.paths import shown
from app.remote.answers import Failure, Problem
from retrieval.types import Seconds

File: TypeAlias = str | os.PathLike[str]
Parameters: TypeAlias = Mapping[str, Any]
Part: TypeAlias = tuple[str, str, File | bytes]
"""A field, the name to send, and the file or its content."""

_Answer = TypeVar("_Answer", bound=BaseModel)


def is_local(url: str) -> bool:
    """Whether the address of a service is on this machine."""
    host = _parse(url).host.rstrip(".")
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def route(*parts: int | str) -> str:
    """Each part stays one segment, even "a/b" or ".."."""
    return "/v1/" + "/".join(quote(str(part), safe="").replace(".", "%2E") for part in parts)


def named_parts(field: str, files: File | Sequence[File]) -> list[Part]:
    listed = [files] if isinstance(files, str | os.PathLike) else files
    return [(field, shown(Path(file).name), file) for file in listed]


class Transport:
    def __init__(self, url: str, *, token: str | None, timeout: Seconds, patience: Seconds) -> None:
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

    def close(self) -> None:
        self._http.close()

    def ask(
        self,
        shape: type[_Answer],
        method: str,
        path: str,
        *,
        params: Parameters | None = None,
        files: Sequence[Part] = (),
        json: object = None,
    ) -> _Answer:
        with self.open(method, path, params=params, files=files, json=json) as response:
            try:
                return shape.model_validate_json(response.read())
            except ValidationError as error:
                message = f"{_origin(response.url)} does not answer like Soundalike"
                raise ServiceError(message, code="bad_answer") from error

    def fetch(self, method: str, path: str, *, params: Parameters | None = None) -> bytes:
        with self.open(method, path, params=params) as response:
            return response.read()

    @contextmanager
    def open(
        self,
        method: str,
        path: str,
        *,
        params: Parameters | None = None,
        files: Sequence[Part] = (),
        json: object = None,
    ) -> Iterator[httpx.Response]:
        """A successful answer whose body has yet to be read."""
        query = {name: value for name, value in (params or {}).items() if value is not None}
        waited = 0.0
        try:
            while True:
                with closing(self._send(method, path, query, files, json)) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                pause = _retry_after(response)
                if pause is None or (waited := waited + pause) > self._patience:
                    raise _failure(response)
                time.sleep(pause)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise ServiceError(f"no answer from {_origin(self._http.base_url)}: {cause}") from error

    def _send(self, method: str, path: str, query: Parameters, files: Sequence[Part], json: object) -> httpx.Response:
        with ExitStack() as opened:
            parts = [
                (field, (name, data if isinstance(data, bytes) else opened.enter_context(Path(data).open("rb"))))
                for field, name, data in files
            ]
            request = self._http.build_request(method, path, params=query, files=parts or None, json=json)
            return self._http.send(request, stream=True)


def _parse(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url.strip() if "://" in url else f"http://{url.strip()}")
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 2**16:
            return parsed
    raise InvalidInputError(f"{url!r} is not the address of a service, such as http://127.0.0.1:8000")


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _failure(response: httpx.Response) -> ServiceError:
    try:
        problem = Failure.model_validate_json(response.content).error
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
