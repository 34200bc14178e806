"""Where the chunks of a WAV file really are, whatever its size fields say. Covers RIFF, RIFX, RF64 and BW64.

AIFF is built of the same chunks, and its recorders leave the same wrong sizes.
"""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from app.audio.span import Span

_ORDERS = {b"RIFF": "<", b"RF64": "<", b"BW64": "<", b"RIFX": ">"}
_CHUNK_ID = re.compile(rb"[A-Za-z0-9_][ -~]{3}")
_MOST_CHUNKS = 4096
#: Fewer stray bytes than this after the samples are a writer's litter, not a recording that went on.
_LITTER = 512
_TAG_SIGNATURES = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")


class Chunk(NamedTuple):
    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


@dataclass(frozen=True)
class Riff:
    """``order`` is the byte order as ``struct`` spells it; ``chunks`` holds the first chunk of each name."""

    span: Span
    order: str
    chunks: dict[bytes, Chunk]

    def read(self, name: bytes, most: int) -> bytes:
        """The first bytes of a chunk, or none if it is absent."""
        chunk = self.chunks.get(name)
        return self.span.peek(chunk.offset, min(chunk.size, most)) if chunk else b""


def read_riff(span: Span) -> Riff | None:
    """The layout of a WAV file, or None for any other file."""
    head = span.peek(0, 12)
    if head[:4] not in _ORDERS or head[8:] != b"WAVE":
        return None
    claimed_end = 8 + int.from_bytes(head[4:8], "little") if head[:4] == b"RIFF" else 0
    return _walk(Riff(span, _ORDERS[head[:4]], {}), b"data", max(span.size, claimed_end))


def mend_aiff(span: Span) -> Span:
    """An AIFF file with its sizes enlarged to cover all its samples. Any other file is returned as it is."""
    head = span.peek(0, 12)
    if head[:4] != b"FORM" or head[8:] not in (b"AIFF", b"AIFC"):
        return span
    data = _walk(Riff(span, ">", {}), b"SSND", span.size).chunks.get(b"SSND")
    if not data or data.size <= int.from_bytes(span.peek(data.offset - 4, 4)):
        return span
    sizes = {4: span.size - 8, data.offset - 4: data.size}
    return span.patched({offset: min(size, 2**32 - 2).to_bytes(4) for offset, size in sizes.items()})


def _walk(riff: Riff, samples: bytes, file_end: int) -> Riff:
    position = 12
    for _ in range(_MOST_CHUNKS):
        found = _chunk_after(riff, position)
        if found is None:
            break
        name, chunk = found
        if name == samples and name not in riff.chunks:
            chunk = _true_data(riff, chunk, file_end)
        riff.chunks.setdefault(name, chunk)
        position = chunk.end
    return riff


def _chunk_after(riff: Riff, position: int) -> tuple[bytes, Chunk] | None:
    """The next chunk. Odd sizes should be followed by a byte of padding, but not every writer adds it."""
    head = riff.span.peek(position, 9)
    for padding in (1, 0) if position % 2 and not head[:1].isalpha() else (0, 1):
        if len(head) >= padding + 8 and _CHUNK_ID.match(head, padding):
            name, size = struct.unpack_from(riff.order + "4sI", head, padding)
            return name, Chunk(position + padding + 8, size)
    return None


def _true_data(riff: Riff, data: Chunk, file_end: int) -> Chunk:
    """Believe the size of the samples only if a chunk, a tag or the end of the file follows them.

    Otherwise the recorder stopped before it wrote the size, and the samples run to the end of the file.
    The 32-bit field of a file past 4 GiB may also have wrapped round.
    """
    size, room = data.size, riff.span.size - data.offset
    if len(sizes := riff.read(b"ds64", 16)) == 16:
        size = struct.unpack_from("<Q", sizes, 8)[0]
    for candidate in range(size, room + 1, 2**32):
        end = data.offset + candidate
        following = _chunk_after(riff, end)
        if (
            (following and following[1].end <= (file_end if candidate and file_end < 2**31 else riff.span.size))
            or (candidate and room - candidate < _LITTER)
            or riff.span.peek(end, 9).removeprefix(b"\0").startswith(_TAG_SIGNATURES)
        ):
            return Chunk(data.offset, candidate)
    return Chunk(data.offset, room)
