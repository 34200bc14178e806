"""Find where something happens in a recording: how far each band rises above its background, every 20 ms."""

from collections.abc import Iterable

import numpy as np
import scipy

from retrieval.linalg import batches
from retrieval.spectra import hann, mel_filters
from retrieval.types import Array, Hertz, Seconds

RATE: Hertz = 32_000
"""Twice the rate of the built-in features, because many calls lie above 8 kHz."""

LENGTH, HOP, BANDS = 1024, 640, 48
STEP: Seconds = HOP / RATE
BACKGROUND_STEPS = 250
"""The background is measured anew every 5 s, over the 25 s around."""

RANGE = 70.0
"""Decibels. The background is taken to lie no further below the loudest band, even in digital silence."""

ONSET, SUSTAIN = 12.0, 8.0
"""Decibels above the background: an event reaches the first, and lasts while it stays above the second."""

GAP: Seconds = 0.3
SHORTEST_LULL: Seconds = 2.0
FAINT = 25.0
"""A lull this many decibels below the loudest moments is only the noise floor, whatever it resembles."""


def band_levels(blocks: Iterable[Array]) -> Array:
    """Return ``(steps, 48)`` mel levels in dB of a stream at ``RATE``. Each frame is centred on its step."""
    filters, margin = mel_filters(length=LENGTH, bands=BANDS, rate=RATE, low=50), (LENGTH - HOP) // 2
    held, levels = np.zeros(margin, np.float32), [np.empty((0, BANDS), np.float16)]
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        if len(held) >= LENGTH:
            frames = np.lib.stride_tricks.sliding_window_view(held, LENGTH)[::HOP]
            power = np.abs(scipy.fft.rfft(frames * hann(LENGTH))) ** 2 @ filters
            levels.append((10 * np.log10(power + 1e-12)).astype(np.float16))
            held = held[len(frames) * HOP :]
    joined = np.concatenate(levels)
    if len(joined) > 1:
        joined[0] = joined[1]  # The first frame holds the cut at the start, which splashes into every band.
    return joined


def excess(levels: Array) -> Array:
    """Return by how many decibels each of ``band_levels`` exceeds its band's background, or 0."""
    above = np.empty_like(levels)
    for rows in batches(len(levels), BACKGROUND_STEPS):
        around = levels[max(0, rows.start - 2 * BACKGROUND_STEPS) : rows.stop + 2 * BACKGROUND_STEPS]
        steady = smooth(around.astype(np.float32), 5)
        background = np.maximum(np.quantile(steady, 0.2, axis=0), steady.max() - RANGE)
        above[rows] = np.maximum(levels[rows] - background, 0)
    return above


def smooth(values: Array, size: int) -> Array:
    """Return the mean of each ``size`` consecutive rows, an odd number, with the first and last repeated."""
    from scipy.ndimage import uniform_filter1d

    mean: Array = uniform_filter1d(values, size, axis=0, mode="nearest")
    return mean


def runs(values: Array, *, reach: float, stay: float, gap: Seconds) -> list[tuple[int, int]]:
    """Return the steps, first and past last, in which ``values`` stay above ``stay`` and somewhere ``reach`` more.

    Runs that are less than ``gap`` apart are joined.
    """
    joined: list[tuple[int, int]] = []
    for first, last in np.flatnonzero(np.diff(values > stay, prepend=False, append=False)).reshape(-1, 2).tolist():
        if values[first:last].max() >= reach:
            joins = joined and (first - joined[-1][1]) * STEP < gap
            joined.append((joined.pop()[0] if joins else first, last))
    return joined


def pieces(levels: Array, above: Array, duration: Seconds) -> list[tuple[Seconds, Seconds]]:
    """Divide a recording into events, and the lulls between them that are long and loud enough to label."""
    loudest = [smooth(above[rows].T.astype(np.float32), 3).max(axis=0) for rows in batches(len(above), 4096)]
    events = runs(smooth(np.concatenate([np.empty(0), *loudest]), 3), reach=ONSET, stay=SUSTAIN, gap=GAP)
    if not events:
        return [(0, duration)]
    level = levels.max(axis=1).astype(np.float32)
    faint = np.quantile(level, 0.99) - FAINT
    edges = [0, *(edge for event in events for edge in event), len(above)]
    lulls = [
        (first, last)
        for first, last in zip(edges[::2], edges[1::2], strict=True)
        if (last - first) * STEP >= SHORTEST_LULL and np.median(level[first:last]) > faint
    ]
    return [(first * STEP, duration if last == len(above) else last * STEP) for first, last in sorted(events + lulls)]
