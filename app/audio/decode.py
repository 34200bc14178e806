"""Open a file and stream its sound as mono blocks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
import soxr

from app.errors import AudioError, TooLargeError
from retrieval.types import Array, Hertz, Seconds

_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "mp3": "audio/mpeg", "ogg": "audio/ogg", "mov": "audio/mp4"}
_OPTIONS = {
    "protocol_whitelist": "none",
    "format_whitelist": "wav,w64,flac,mp3,ogg,aac,mov,matroska,asf,wv,aiff,caf",
    "max_probe_packets": "1",
}


class Audio:
    def __init__(self, container: Any, rate: Hertz, start: Seconds, end: Seconds | None, limit: Seconds | None) -> None:
        self._container, self._rate, self._start, self._end, self._limit = container, rate, start, end, limit
        self.duration: Seconds = 0.0
        self.warnings: list[str] = []
        self.media_type = _TYPES.get(container.format.name.split(",")[0], "application/octet-stream")

    def blocks(self) -> Iterator[Array]:
        parts, rate = [], self._rate
        try:
            for frame in self._container.decode(audio=0):
                data, rate = frame.to_ndarray(), frame.rate
                scale = 1 if data.dtype.kind == "f" else np.iinfo(data.dtype).max
                data = data if frame.format.is_planar else data.reshape(frame.samples, -1).T
                parts.append(np.nan_to_num(data.mean(axis=0, dtype=np.float32) / scale))
        except av.FFmpegError:
            self.warnings.append("the file is damaged")
        if not parts:
            raise AudioError("the file holds no audio")
        signal = np.concatenate(parts)[
            round(self._start * rate) : None if self._end is None else round(self._end * rate)
        ]
        self.duration = len(signal) / rate
        if self._limit is not None and self.duration > self._limit:
            raise TooLargeError(f"the audio is longer than {self._limit:g} s")
        if not signal.any():
            raise AudioError("the audio is silent")
        yield soxr.resample(signal, rate, self._rate)


@contextmanager
def open_audio(
    source: Path | BinaryIO,
    *,
    rate: Hertz,
    start: Seconds = 0.0,
    end: Seconds | None = None,
    max_seconds: Seconds | None = None,
) -> Iterator[Audio]:
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        try:
            container = stack.enter_context(av.open(file, "r", container_options=_OPTIONS, metadata_errors="replace"))
        except av.FFmpegError as error:
            raise AudioError("the file is not audio") from error
        yield Audio(container, rate, start, end, max_seconds)
