"""Read WAV files: integer and float samples directly, which is quicker and seeks exactly; the rest through FFmpeg."""

import struct
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from app.audio.container import DAMAGED, metadata_of, open_container
from app.audio.packets import PacketReader
from app.audio.reader import Reader, Stretch, stretch_length, to_float
from app.audio.riff import Riff
from app.errors import AudioError
from retrieval.types import Array, Hertz, Seconds

_INTEGER, _FLOAT, _A_LAW, _MU_LAW, _EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
_SAMPLE_TYPES = {
    (_INTEGER, 1): "u1",
    (_INTEGER, 2): "i2",
    (_INTEGER, 3): "i4",
    (_INTEGER, 4): "i4",
    (_INTEGER, 8): "i8",
    (_FLOAT, 4): "f4",
    (_FLOAT, 8): "f8",
}
_BWF_DESCRIPTION_BYTES = 256
_MOST_IXML_BYTES = 2**20


class PcmReader:
    """A ``Reader`` of interleaved samples, each ``width`` bytes long."""

    def __init__(self, riff: Riff, *, rate: Hertz, channels: int, width: int, sample_type: str) -> None:
        self._span, self._data = riff.span, riff.chunks[b"data"]
        self._rate, self._channels, self._width = rate, channels, width
        self._type = np.dtype(riff.order + sample_type)
        self._big_endian = riff.order == ">"
        self._step = stretch_length(rate, channels)
        self._count = self._data.size // (channels * width)
        self.media_type = "audio/wav"
        self.metadata: list[tuple[str, str]] = []
        self.claimed: Seconds | None = self._count / rate
        self.warnings: list[str] = []

    def stretches(self, start: Seconds) -> Iterator[Stretch]:
        size = self._channels * self._width
        for first in range(max(0, min(int(start * self._rate), self._count - 1)), self._count, self._step):
            wanted = min(self._step, self._count - first) * size
            data = self._span.peek(self._data.offset + first * size, wanted)
            if len(data) < wanted:
                raise AudioError("the file shrank while it was being read")
            yield Stretch(first / self._rate, self._rate, to_float(self._unpack(data)).reshape(-1, self._channels).T)

    def close(self) -> None:
        """There is no decoder to release."""

    def _unpack(self, data: bytes) -> Array:
        if self._width != 3:
            return np.frombuffer(data, self._type)
        # Read four bytes at every third, and clear the lowest, which belongs to a neighbour.
        padded = data + b"\0" if self._big_endian else b"\0" + data
        words = np.ndarray(len(data) // 3, self._type, padded, strides=3).astype(np.int32)
        words &= -256
        return words


def open_wav(riff: Riff) -> Reader:
    header = riff.read(b"fmt ", 40)
    if len(header) < 16 or b"data" not in riff.chunks:
        return _unusual_wav(riff)
    coding, channels, rate, _, frame_size, bits = struct.unpack_from(riff.order + "HHIIHH", header)
    if coding == _EXTENSIBLE and len(header) == 40:
        coding = struct.unpack_from(riff.order + "I", header, 24)[0]
    width = (bits + 7) // 8
    reader: Reader
    if channels and frame_size == channels * width and (coding, width) in _SAMPLE_TYPES:
        reader = PcmReader(riff, rate=rate, channels=channels, width=width, sample_type=_SAMPLE_TYPES[coding, width])
    elif riff.order == ">" and coding not in (_A_LAW, _MU_LAW):
        raise AudioError("this kind of big-endian WAV cannot be read")
    else:
        reader = PacketReader(riff.span.part(0, riff.chunks[b"data"].end), {"ignore_length": "1"})
    reader.metadata = _metadata(riff)
    return reader


def _unusual_wav(riff: Riff) -> Reader:
    """Leave a header that makes no sense here to FFmpeg, which reads samples only in little-endian order."""
    if riff.order == ">":
        raise AudioError(DAMAGED)
    return PacketReader(riff.span)


def _metadata(riff: Riff) -> list[tuple[str, str]]:
    # FFmpeg ignores iXML, and lets an INFO comment overwrite the BWF description.
    texts = {"description": riff.read(b"bext", _BWF_DESCRIPTION_BYTES), "ixml": riff.read(b"iXML", _MOST_IXML_BYTES)}
    metadata = [(key, text.partition(b"\0")[0].decode(errors="replace")) for key, text in texts.items() if text]
    if riff.chunks.keys() & {b"LIST", b"list", b"ID3 ", b"id3 "}:
        with suppress(AudioError), open_container(riff.span.part()) as container:
            metadata += metadata_of(container)
    return metadata
