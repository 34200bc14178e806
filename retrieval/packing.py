"""How a window is made small: its features, segments and peaks, and then the whole."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

from retrieval.ragged import Ragged
from retrieval.spool import Rows, runs
from retrieval.types import Array

GROUP = 128
"""So many neighbouring values share a scale."""

_SCALE_BYTES = 3
_HEAD = 3
"""A segment's weight, start and end."""

_BIN_BITS, _LONGEST_GAP = 9, 127
_LARGEST_WINDOW = 16 << 20


def pack_window(arrays: dict[str, Array]) -> bytes:
    return zlib.compress(save(arrays), 1)


def unpack_window(data: bytes) -> dict[str, Array]:
    arrays: dict[str, Array] = load(zlib.decompressobj().decompress(data, _LARGEST_WINDOW))
    return arrays


def pack_features(values: Array, *, coarse: bool) -> Array:
    """Return the bytes of one feature's values: in half precision or, if it is ``coarse``, a byte each."""
    return _squeeze(values.reshape(-1, math.gcd(len(values), GROUP))).ravel() if coarse else _halves(values)


@dataclass(frozen=True)
class Features:
    """The packed features of some windows. Rows come back as float32."""

    packed: Rows
    layout: Sequence[tuple[int, bool]]
    """For each feature of the preset: how many values it has, and whether it is coarse."""

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: slice) -> Array:
        return self._unpack(self.packed[rows])

    def take(self, rows: Array) -> Array:
        return self._unpack(runs(self.packed, rows, np.ones_like(rows)))

    def _unpack(self, packed: Array) -> Array:
        parts = []
        for width, coarse in self.layout:
            group = math.gcd(width, GROUP)
            own, packed = np.split(packed, [width + width // group * _SCALE_BYTES if coarse else 2 * width], axis=1)
            values = _expand(own.reshape(-1, group + _SCALE_BYTES)) if coarse else _floats(own)
            parts.append(values.reshape(len(own), width))
        return np.hstack(parts)


def pack_segments(segments: Array) -> Array:
    """Each row holds a weight, a start and an end, which keep half precision, and then a centre."""
    return np.hstack([_halves(segments[:, :_HEAD]), _squeeze(segments[:, _HEAD:])])


def unpack_segments(packed: Ragged[Array]) -> Ragged[Array]:
    heads, centres = np.split(packed.values, [2 * _HEAD], axis=1)
    return Ragged(np.hstack([_floats(heads), _expand(centres)]), packed.bounds)


def pack_peaks(peaks: Array) -> Array:
    """Give each ``(frame, bin)`` 16 bits: its bin, and the frames since the last. Bin 0 only bridges a long gap."""
    bridges, gaps = np.divmod(np.diff(peaks[:, 0], prepend=0), _LONGEST_GAP)
    packed = np.full(len(peaks) + bridges.sum(), _LONGEST_GAP << _BIN_BITS, np.uint16)
    packed[np.arange(len(peaks)) + bridges.cumsum()] = gaps << _BIN_BITS | peaks[:, 1]
    return packed


def unpack_peaks(packed: Ragged[Array]) -> Ragged[Array]:
    elapsed = np.append(0, np.cumsum(packed.values >> _BIN_BITS, dtype=int))
    frames = elapsed[1:] - np.repeat(elapsed[packed.bounds[:-1]], np.diff(packed.bounds))
    bins = packed.values & (1 << _BIN_BITS) - 1
    real = np.flatnonzero(bins)
    return Ragged(np.array([frames[real], bins[real]]).T, np.searchsorted(real, packed.bounds))


def _squeeze(rows: Array) -> Array:
    """Round signed square roots to 255 levels, of which zero is one: a unit that is nearly idle stays so."""
    roots = np.copysign(np.sqrt(np.abs(rows)), rows)
    low, high = roots.min(axis=1, initial=0, keepdims=True), roots.max(axis=1, initial=0, keepdims=True)
    step = ((high - low) / 254 + 1e-4).astype(np.float16)
    zero = np.rint(-low / step)
    return np.hstack([_halves(step), np.hstack([zero, np.rint(roots / step) + zero]).astype(np.uint8)])


def _expand(packed: Array) -> Array:
    roots: Array = np.subtract(packed[:, _SCALE_BYTES:], packed[:, 2:_SCALE_BYTES], dtype=np.float32)
    roots *= _floats(packed[:, :2])
    roots *= np.abs(roots)
    return roots


def _halves(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float16).view(np.uint8)


def _floats(halves: Array) -> Array:
    return np.ascontiguousarray(halves).view(np.float16).astype(np.float32)
