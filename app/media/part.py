"""The part of a sound that is asked for, and what its file is called."""

from pathlib import PurePosixPath
from typing import NamedTuple

from app.searching import Options
from retrieval.types import Seconds

#: Later than any recording ends, and small enough to count in samples.
_FOREVER: Seconds = 1e9
#: Leaves room for the times within the 255 bytes of a file name.
_STEM_BYTES = 200


class Part(NamedTuple):
    start: Seconds
    end: Seconds

    @classmethod
    def checked(cls, start: Seconds | None, end: Seconds | None, *, length: Seconds = _FOREVER) -> "Part":
        """Without an ``end``, the part is ``length`` long."""
        Options(start=start, end=end)
        start = min(start or 0.0, _FOREVER)
        return cls(start, start + length if end is None else min(end, 2 * _FOREVER))

    def file_name(self, path: str, duration: Seconds) -> str:
        stem = PurePosixPath(path).stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        return f"{stem} {self.start:.2f}-{min(self.end, duration):.2f}.wav"
