"""The loudest local maxima of a spectrogram: what survives of a recording under noise, filters and codecs."""

import numpy as np

from retrieval.types import Array

FIRST_BIN, LAST_BIN = 4, 452
"""62 Hz to 7 kHz. Resamplers and codecs differ above that."""

CELL_FRAMES = 32
PER_CELL = 18
"""Peaks kept in each half second, so that a quiet stretch is as recognisable as a loud one."""


def find_peaks(power: Array) -> Array:
    """Return ``(peaks, 2)`` frame and bin numbers, in order of time, from a 64 ms spectrogram ``(frames, 513)``."""
    band = power[:, FIRST_BIN:LAST_BIN]
    surroundings = _running_maximum(_running_maximum(band).T).T
    frame, column = np.nonzero((band == surroundings) & (band > band.max() * 1e-5))
    loudness = band[frame, column] * (column + FIRST_BIN)
    order = np.lexsort((-loudness, frame // CELL_FRAMES))
    cell = frame[order] // CELL_FRAMES
    kept = np.sort(order[np.arange(len(order)) - np.searchsorted(cell, cell) < PER_CELL])
    return np.stack([frame[kept], column[kept] + FIRST_BIN], axis=1).astype(np.int16)


def _running_maximum(values: Array) -> Array:
    """Return the maximum within 3 rows either way."""
    for reach in (1, 2):
        widened = values.copy(order="K")
        np.maximum(widened[reach:], values[:-reach], out=widened[reach:])
        np.maximum(widened[:-reach], values[reach:], out=widened[:-reach])
        values = widened
    return values
