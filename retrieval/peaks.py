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
    frame, column = _local_maxima(band)
    loudness = band[frame, column] * (column + FIRST_BIN)
    order = np.lexsort((-loudness, frame // CELL_FRAMES))
    cell = frame[order] // CELL_FRAMES
    kept = np.sort(order[np.arange(len(order)) - np.searchsorted(cell, cell) < PER_CELL])
    return np.stack([frame[kept], column[kept] + FIRST_BIN], axis=1).astype(np.int16)


def _local_maxima(band: Array) -> tuple[Array, Array]:
    """Return the places that nothing within 3 frames and 3 bins exceeds, down to 50 dB below the loudest.

    With a border of zeros the rows can be treated as one long row, which NumPy runs through several times as fast.
    """
    width = band.shape[1] + 6
    bordered = np.zeros((len(band) + 6, width), band.dtype)
    bordered[3:-3, 3:-3] = band
    values = highest = bordered.ravel()
    for step in (1, 2, 3, width, 2 * width, 3 * width):  # Each maximum then covers 2, 4 and 7 bins, then frames.
        highest = np.maximum(highest[:-step], highest[step:])
    centres = values[3 * width + 3 :][: len(highest)]
    return np.divmod(np.flatnonzero((centres == highest) & (centres > highest.max() * 1e-5)), width)
