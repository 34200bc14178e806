"""One line of JSON for each request, on standard output."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from queue import Full, Queue

_STANDARD_OUTPUT = 1
_BACKLOG_LINES = 10_000
_FIELD_CHARACTERS = 500
_FLUSH_SECONDS = 1


class RequestLog:
    """A thread does the writing, so that an output that nobody reads costs lines and never holds up a request."""

    def __init__(self, secrets: Iterable[str], on_drop: Callable[[], None]) -> None:
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._on_drop = on_drop
        self._lines: Queue[bytes | None] = Queue(_BACKLOG_LINES)
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def add(self, *, client: str, method: str, path: str, status: int, seconds: float) -> None:
        entry = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "client": self._cleaned(client),  # A proxy's header may have supplied it.
            "method": method,
            "path": self._cleaned(path),
            "status": status,
            "ms": round(seconds * 1000, 1),
        }
        try:
            self._lines.put_nowait(f"{json.dumps(entry)}\n".encode())  # Printable ASCII: all else is escaped.
        except Full:
            self._on_drop()

    def close(self) -> None:
        with suppress(Full):
            self._lines.put_nowait(None)
        self._thread.join(_FLUSH_SECONDS)

    def _cleaned(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[token]")
        return text[:_FIELD_CHARACTERS]

    def _write(self) -> None:
        # Not through sys.stdout, whose lock a blocked thread would still hold when the interpreter exits.
        while line := self._lines.get():
            try:
                while line:
                    line = line[os.write(_STANDARD_OUTPUT, line) :]
            except OSError:
                self._on_drop()
