"""The only view of a file that FFmpeg is given."""

import os
from collections.abc import Mapping
from typing import BinaryIO


class Span:
    """A range of a file's bytes, as a nameless file with its own position.

    With no name there is no extension to mislead the probe, and no folder against which to resolve a reference.
    FFmpeg would take a failing disk for a damaged file, so a failure ends the data and ``check`` raises it afterwards.
    """

    def __init__(self, file: BinaryIO, start: int = 0, end: int | None = None) -> None:
        self._file, self._start = file, start
        self.size = (file.seek(0, os.SEEK_END) if end is None else end) - start
        self._position = 0
        self._patches: dict[int, bytes] = {}
        self._failure: BaseException | None = None

    def part(self, start: int = 0, end: int | None = None) -> "Span":
        part = Span(self._file, self._start + start, self._start + (self.size if end is None else end))
        part._patches = {offset - start: data for offset, data in self._patches.items()}
        return part

    def patched(self, patches: Mapping[int, bytes]) -> "Span":
        """A view that shows other bytes at some offsets. The file itself is never written."""
        view = self.part()
        view._patches.update(patches)
        return view

    def peek(self, offset: int, count: int) -> bytes:
        """Up to ``count`` bytes from ``offset``, leaving the position alone."""
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(self._start + offset)
        data = self._file.read(min(count, self.size - offset))
        for place, patch in self._patches.items():
            first, last = max(place, offset), min(place + len(patch), offset + len(data))
            if first < last:
                data = data[: first - offset] + patch[first - place : last - place] + data[last - offset :]
        return data

    def read(self, count: int) -> bytes:
        try:
            data = self.peek(self._position, count)
        except BaseException as failure:
            self._failure = failure
            return b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence & 3]
        if not 0 <= position < 2**63:
            return -1
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def check(self) -> None:
        if self._failure:
            raise self._failure
