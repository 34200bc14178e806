"""Receive uploads straight to disk.

The framework's own parser holds up to a mebibyte of every file in memory, keeps the rest open in the temporary folder,
and runs before a route can say that it is busy.
"""

import asyncio
from collections.abc import Collection
from pathlib import Path
from typing import Any, BinaryIO

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from app.errors import InvalidInputError, TooLargeError
from app.jobs.uploads import Upload
from app.settings import MIB

_IDLE_SECONDS = 60


def documented(required: list[str], **fields: dict[str, Any]) -> dict[str, Any]:
    """The OpenAPI description of a body that ``receive_files`` reads."""
    schema = {"type": "object", "properties": fields, "required": required}
    return {"requestBody": {"required": bool(required), "content": {"multipart/form-data": {"schema": schema}}}}


async def receive_files(
    request: Request, folder: Path, *, fields: Collection[str], most: int
) -> dict[str, list[Upload]]:
    """Write each part to a numbered file in ``folder``, and list them by field. No body at all is no files."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    receiver = _Receiver(folder, fields, most)
    if request.headers.get("content-length", "0") == "0" and "transfer-encoding" not in request.headers:
        return receiver.files
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise InvalidInputError(f"send the body as multipart/form-data, with the field {next(iter(fields))!r}")
    try:
        parser = MultipartParser(options[b"boundary"], receiver.callbacks)
        pending = bytearray()
        async with asyncio.timeout(_IDLE_SECONDS) as deadline:
            async for chunk in request.stream():
                pending += chunk
                if len(pending) >= MIB:
                    deadline.reschedule(None)
                    await run_in_threadpool(parser.write, bytes(pending))
                    pending.clear()
                deadline.reschedule(asyncio.get_running_loop().time() + _IDLE_SECONDS)
        parser.write(bytes(pending))
    except FormParserError as error:
        raise InvalidInputError("the multipart body is malformed") from error
    except TimeoutError:
        raise HTTPException(408, f"nothing arrived for {_IDLE_SECONDS} s") from None
    finally:
        receiver.close_file()
    if not receiver.complete:
        raise InvalidInputError("the multipart body is cut short")
    return receiver.files


class _Receiver:
    def __init__(self, folder: Path, fields: Collection[str], most: int) -> None:
        self.files: dict[str, list[Upload]] = {field: [] for field in fields}
        self.complete = False
        self._folder = folder
        self._most = most
        self._count = 0
        self._name = bytearray()
        self._value = bytearray()
        self._disposition = b""
        self._file: BinaryIO | None = None
        self.callbacks: Any = {
            "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_headers_finished": self._open_file,
            "on_part_data": lambda data, start, end: self._file and self._file.write(data[start:end]),
            "on_part_end": self.close_file,
            "on_end": self._end,
        }

    def close_file(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _end_header(self) -> None:
        if self._name.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _open_file(self) -> None:
        options = parse_options_header(self._disposition)[1]
        self._disposition = b""
        field = options.get(b"name", b"").decode(errors="replace")
        if field not in self.files:
            expected = " and ".join(map(repr, self.files))
            raise InvalidInputError(f"the body takes only {expected}, not {field!r}; options go in the query string")
        if b"filename" not in options:
            raise InvalidInputError(f"{field!r} must be a file, as in curl -F {field}=@PATH")
        if not options[b"filename"]:  # What a browser sends for a file input that was left empty.
            return
        self._count += 1
        if self._count > self._most:
            raise TooLargeError(f"the request holds more than {self._most} file{'s' * (self._most > 1)}")
        name = options[b"filename"].replace(b"%22", b'"')  # Browsers and curl send a quotation mark so.
        upload = Upload(name.decode(errors="replace"), self._folder / str(self._count))
        self.files[field].append(upload)
        self._file = upload.path.open("wb")

    def _end(self) -> None:
        self.complete = True
