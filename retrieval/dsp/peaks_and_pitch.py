"""Mean filtering, peak picking, maximum-likelihood pitch, and the segmentation that is built on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from retrieval.spectra import RATE, frames
from retrieval.types import Array

SMOOTHING = 3
"""Samples. A wider mean has its first zero inside the band that tells instruments apart."""

INTEGRATION = RATE // 50
PITCH_LENGTH = 1024
SHORTEST_PERIOD, LONGEST_PERIOD = RATE // 2000, RATE // 50
MULTIPLES = 4
"""More would need a finer grid of periods."""

VOICED = 0.5
"""The share of a frame's energy that its period must explain."""

CONTEXT = 10
"""Frames on each side of a possible boundary."""


@dataclass(frozen=True)
class Peaks:
    """The sample at which each burst peaks (R), and the heights of that peak and of the troughs on each side (Q, S)."""

    positions: Array
    q: Array
    r: Array
    s: Array


def mean_filter(samples: Array) -> Array:
    """Replace each sample by the mean of its neighbourhood, take away the DC offset and scale the peak to 1."""
    smooth: Array = uniform_filter1d(samples - samples.mean(), SMOOTHING)
    smooth /= np.abs(smooth).max() + np.float32(1e-12)
    return smooth


def parabola(before: Array, top: Array, after: Array) -> tuple[Array, Array]:
    """Return the offset, within half a step, and the height of the vertex of a parabola through three points."""
    offset = (0.5 * (before - after) / np.minimum(before - 2 * top + after, -1e-12)).clip(-0.5, 0.5)
    return offset, top - 0.25 * (before - after) * offset


def pick_peaks(samples: Array) -> Peaks:
    """Differentiate, square and integrate, and find one peak in each stretch that stays above the mean."""
    integrated = uniform_filter1d(np.gradient(samples) ** 2, INTEGRATION)
    stretches = np.flatnonzero(np.diff(integrated >= integrated.mean(), prepend=False, append=False)).reshape(-1, 2)
    tops = np.array([start + samples[start:end].argmax() for start, end in stretches], int).clip(1, len(samples) - 2)
    around = samples[(tops[:, None] + np.arange(-INTEGRATION, INTEGRATION + 1)).clip(0, len(samples) - 1)]
    _, heights = parabola(samples[tops - 1], samples[tops], samples[tops + 1])
    return Peaks(tops, around[:, :INTEGRATION].min(axis=1), heights, around[:, INTEGRATION:].min(axis=1))


def likeliest_pitch(samples: Array, *, hop: int) -> tuple[Array, Array]:
    """Return each frame's pitch in hertz, and the share of its energy that a wave of that period explains.

    In white noise the likeliest period ``P`` is the one whose multiples have the greatest sum of autocorrelation
    (Wise, Caprio and Parks). A multiple of the period fits as well, so the shortest that nearly ties is taken.
    """
    framed = frames(samples, length=PITCH_LENGTH, hop=hop)
    spectrum = scipy.fft.rfft(framed - framed.mean(axis=1, keepdims=True), 2 * PITCH_LENGTH)
    correlation = scipy.fft.irfft(spectrum.real**2 + spectrum.imag**2)[:, :PITCH_LENGTH]
    periods, comb = _combs()
    fit = correlation @ comb / (correlation[:, :1] + np.float32(1e-12))
    fit *= periods > (correlation < correlation[:, :1] / 2).argmax(axis=1)[:, None]  # Not merely a slow wave.
    crest = fit >= np.maximum(np.roll(fit, 1, axis=1), np.roll(fit, -1, axis=1))
    best = (crest & (fit >= fit.max(axis=1, keepdims=True) - 0.1)).argmax(axis=1)
    return RATE / periods[best], fit[np.arange(len(fit)), best].clip(0, 1)


def boundaries(cepstra: Array) -> Array:
    """Return the frames at which two contiguous windows of ``cepstra`` differ most, with 0 and the frame count."""
    sums = np.cumsum(np.pad(cepstra, ((CONTEXT + 1, CONTEXT), (0, 0)), mode="edge"), axis=0, dtype=float)
    change = np.linalg.norm(sums[2 * CONTEXT :] - 2 * sums[CONTEXT:-CONTEXT] + sums[: -2 * CONTEXT], axis=1)
    found, _ = find_peaks(change, height=change.mean() + change.std(), distance=CONTEXT)
    return np.concatenate([[0], found, [len(cepstra)]])


def eventful(cepstra: Array, *, peaks: Array, voiced: Array) -> Array:
    """Mark the frames of each homogeneous segment that holds one of the frames ``peaks`` or is mostly ``voiced``."""
    edges = boundaries(cepstra)
    sizes = np.diff(edges)
    kept = (np.histogram(peaks, edges)[0] > 0) | (np.add.reduceat(voiced.astype(int), edges[:-1]) > sizes / 2)
    return np.repeat(kept | ~kept.any(), sizes)


@cache
def _combs() -> tuple[Array, Array]:
    """Return periods 96 to the octave, and ``(lags, periods)`` weights that give 1 for a perfectly periodic frame."""
    periods = np.geomspace(SHORTEST_PERIOD, LONGEST_PERIOD, 512)
    lags = np.arange(PITCH_LENGTH)
    comb = np.zeros((PITCH_LENGTH, len(periods)), np.float32)
    for column, period in enumerate(periods):
        multiples = period * np.arange(1, min(MULTIPLES, int((PITCH_LENGTH - 1) / period)) + 1)
        teeth = np.sinc(lags[:, None] - multiples).sum(axis=1)
        comb[:, column] = teeth / (1 - multiples / PITCH_LENGTH).sum()
    return periods, comb
