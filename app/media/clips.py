"""Write a range of a file as WAV: either for any browser to play, or as true to the original as it can be."""

import math
import struct
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from app.errors import TooLargeError
from app.media.excerpt import conformed, excerpt, nothing_in_range
from app.workers.child import heartbeat
from retrieval.types import Array, Hertz, Seconds

PLAYBACK_RATE: Hertz = 48_000
#: A WAV header counts bytes in 32 bits.
WAV_BYTES = 2**32 - 64

#: Read this much around a range, so that clips of neighbouring ranges join without a click.
_MARGIN: Seconds = 0.1
_INTEGER, _FLOAT = 1, 3


def write_playable(source: Path, target: Path, start: Seconds, end: Seconds, max_bytes: int = WAV_BYTES) -> None:
    """16 bits at 48 kHz. Stereo stays stereo, and more channels are mixed to one."""
    lead = max(0, math.floor(start - _MARGIN))  # A whole second is a sample boundary at every rate.
    first, last = (round((time - lead) * PLAYBACK_RATE) for time in (start, end))
    with target.open("wb") as file:
        stretches = excerpt(source, lead, end + _MARGIN, asked=start)
        head = next(stretches)
        channels, done = 2 if len(head.samples) == 2 else 1, 0
        file.write(_header(PLAYBACK_RATE, channels, 2, 0))
        for block in conformed(chain([head], stretches), rate=PLAYBACK_RATE, channels=channels):
            file.write(_packed(block[max(0, first - done) : max(0, last - done)].clip(-1, 1 - 2**-15), 2))
            done += len(block)
            _check_size(file.tell(), max_bytes)
        if min(done, last) <= first:
            raise nothing_in_range(start, lead + done / PLAYBACK_RATE)
        file.seek(0)
        file.write(_header(PLAYBACK_RATE, channels, 2, min(done, last) - first))


def write_cut(source: Path, target: Path, start: Seconds, end: Seconds, max_bytes: int = WAV_BYTES) -> None:
    """The original's channels and rate, in the first of 16 bits, 24 bits and float that holds every sample exactly."""
    with TemporaryFile(dir=target.parent) as spool:
        stretches = excerpt(source, start, end)
        head = next(stretches)
        channels, width, count = len(head.samples), 2, 0
        for block in conformed(chain([head], stretches), rate=head.rate, channels=channels):
            width = next((w for w in range(width, 4) if _fits(block, w)), 4)
            count += len(block)
            _check_size(count * channels * width, max_bytes)
            spool.write(block.tobytes())
        spool.seek(0)
        with target.open("wb") as file:
            file.write(_header(head.rate, channels, width, count))
            file.writelines(_repacked(iter(lambda: spool.read(2**22), b""), width))
            file.write(b"\0" * (file.tell() % 2))


def _check_size(size: int, max_bytes: int) -> None:
    if size > (limit := min(max_bytes, WAV_BYTES)):
        raise TooLargeError(f"the clip would be larger than {limit} bytes; choose a shorter part with start and end")


def _fits(block: Array, width: int) -> bool:
    if not ((block >= -1) & (block < 1)).all():
        return False
    scaled = block * 2.0 ** (8 * width - 1)
    return bool((scaled == np.rint(scaled)).all())


def _repacked(floats: Iterable[bytes], width: int) -> Iterator[bytes]:
    for data in floats:
        heartbeat()
        yield _packed(np.frombuffer(data, np.float32), width)


def _packed(samples: Array, width: int) -> bytes:
    if width == 4:
        return samples.astype("<f4").tobytes()
    words = np.rint(samples.ravel() * 2.0 ** (8 * width - 1))
    return (words.astype("<i2") if width == 2 else words.astype("<i4").view("u1").reshape(-1, 4)[:, :3]).tobytes()


def _header(rate: Hertz, channels: int, width: int, count: int) -> bytes:
    frame, size = channels * width, count * channels * width
    if frame >= 2**16 or rate * frame >= 2**32:
        raise TooLargeError(f"a WAV file cannot hold {channels} channels at {rate} Hz")
    form = struct.pack(
        "<IHHIIHH", 16, _FLOAT if width == 4 else _INTEGER, channels, rate, rate * frame, frame, 8 * width
    )
    return b"RIFF%bWAVEfmt %bdata%b" % (struct.pack("<I", 36 + size + size % 2), form, struct.pack("<I", size))
