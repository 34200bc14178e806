"""Draw a range of a file as a mel spectrogram."""

import math
import struct
import zlib
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.audio.decode import open_reader
from app.audio.mono import Mixer
from app.media.excerpt import conformed, excerpt
from app.workers.child import heartbeat
from retrieval.types import Array, Hertz, Seconds

_HIGHEST_RATE: Hertz = 192_000
_FRAME: Seconds = 0.03
_RANGE_DB = 70
#: Amplitudes are shown relative to the loudest, unless even that is below this.
_QUIETEST_PEAK = 1e-4
_FRAMES_AT_ONCE = 512
#: From silent to loud, rising steadily in lightness.
_COLOURS = (
    (13, 15, 30),
    (38, 26, 84),
    (106, 38, 126),
    (186, 60, 116),
    (244, 122, 90),
    (253, 196, 122),
    (255, 250, 214),
)


class Picture(NamedTuple):
    """``end`` is the time at its right edge, ``top`` the frequency at its top, and ``duration`` the whole file's."""

    png: bytes
    end: Seconds
    top: float
    duration: Seconds


def draw(source: Path, start: Seconds, end: Seconds, width: int, height: int, duration: Seconds | None) -> Picture:
    """Pass the file's ``duration`` if it is known, which saves looking for its end."""
    mixer = Mixer()
    mono = (part._replace(samples=mixer.mix(part.samples)[None]) for part in excerpt(source, start, end))
    head = next(mono)
    rate = min(head.rate, _HIGHEST_RATE)
    samples = np.concatenate(list(conformed(chain([head], mono), rate=rate, channels=1)))[:, 0]
    reached = start + len(samples) / rate
    if duration is None:
        duration = reached if reached < end - 1 / head.rate else _length(source, reached)
    return Picture(_png(_shades(_amplitudes(samples, rate, width, height))), reached, rate / 2, duration)


def _length(source: Path, at_least: Seconds) -> Seconds:
    """A header's claim says only where to start looking."""
    with open_reader(source) as reader:
        length = at_least
        for stretch in reader.stretches(max(0, max(at_least, reader.claimed or 0) - 1)):
            heartbeat()
            length = max(length, stretch.end)
    return length


def _amplitudes(samples: Array, rate: Hertz, width: int, height: int) -> Array:
    """Shape (height, width), highest band first. Each cell is the peak of all it covers, so no click is missed."""
    size = 2 ** max(5, round(math.log2(rate * _FRAME)))
    each = max(1, math.ceil(2 * len(samples) / (size * width)))
    centres = ((np.arange(width * each) + 0.5) * len(samples) / (width * each)).astype(int)
    frames = sliding_window_view(np.pad(samples, size // 2), size)
    window = (np.hanning(size) * 4 / size).astype(np.float32)
    hertz = 700 * np.expm1(np.linspace(0, math.log1p(rate / 2 / 700), height, endpoint=False))
    edges = np.maximum(1, np.rint(hertz * size / rate)).astype(int)
    bands = [
        np.maximum.reduceat(np.abs(np.fft.rfft(frames[centres[n : n + _FRAMES_AT_ONCE]] * window)), edges, axis=1)
        for n in range(0, len(centres), _FRAMES_AT_ONCE)
    ]
    cells: Array = np.concatenate(bands).reshape(width, each, height).max(axis=1)
    return cells.T[::-1]


def _shades(amplitudes: Array) -> Array:
    decibels = 20 * np.log10(np.maximum(amplitudes / max(amplitudes.max(), _QUIETEST_PEAK), 1e-9))
    shades: Array = (255 * (1 + decibels / _RANGE_DB).clip(0, 1)).astype(np.uint8)
    return shades


def _png(shades: Array) -> bytes:
    stops = np.linspace(0, 255, len(_COLOURS))
    palette = np.column_stack([np.interp(np.arange(256), stops, channel) for channel in np.transpose(_COLOURS)])
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", shades.shape[1], shades.shape[0], 8, 3, 0, 0, 0),
        b"PLTE" + palette.astype(np.uint8).tobytes(),
        b"IDAT" + zlib.compress(np.pad(shades, ((0, 0), (1, 0))).tobytes(), 1),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
