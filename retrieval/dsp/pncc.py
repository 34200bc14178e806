"""Power-normalised cepstral coefficients (Kim and Stern, 2016), with their published constants."""

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

from retrieval.types import Array

RISE, FALL = 0.999, 0.5
"""How much of its past the noise floor keeps while the power is above it, and while it is below."""

MASK_DECAY, MASKED = 0.85, 0.2
EXCITED = 2
MEAN_MEMORY = 0.999


def pncc(bands: Array, *, count: int = 13) -> Array:
    """Return ``(frames, count)`` coefficients of gammatone powers, ``(frames, bands)``, at 100 frames a second."""
    cleaned = suppress_noise(bands)
    level = cleaned.mean(axis=1)
    running, _ = lfilter([1 - MEAN_MEMORY], [1, -MEAN_MEMORY], level, zi=[MEAN_MEMORY * level.mean()])
    cepstra: Array = scipy.fft.dct((cleaned / (running[:, None] + 1e-30)) ** (1 / 15), norm="ortho")
    return cepstra[:, :count].astype(np.float32)


def suppress_noise(bands: Array) -> Array:
    """Weigh down what is steady or is masked by an earlier peak, judging by the mean power over five frames."""
    medium = np.maximum(uniform_filter1d(bands.astype(float), 5, axis=0, mode="nearest"), bands.max() * 1e-10 + 1e-30)
    noise = lower_envelope(medium)
    above = np.maximum(medium - noise, 0)
    floor = lower_envelope(above)
    kept = np.where(medium >= EXCITED * noise, np.maximum(mask(above), floor), floor)
    weighted: Array = bands * np.maximum(uniform_filter1d(kept / medium, 9, axis=1, mode="nearest"), 0)
    return weighted


def lower_envelope(power: Array) -> Array:
    """Follow ``(frames, bands)`` quickly down and slowly up."""
    envelope = np.empty_like(power)
    last = 0.9 * power[0]
    for frame, now in enumerate(power):
        gap = last - now
        last = envelope[frame] = now + np.minimum(RISE * gap, FALL * gap)
    return envelope


def mask(power: Array) -> Array:
    """Replace what falls faster than a decaying peak by a fifth of that peak."""
    decay = np.arange(len(power))[:, None] * np.log(MASK_DECAY)
    peak = np.exp(np.maximum.accumulate(np.log(power + 1e-300) - decay, axis=0) + decay)
    before = np.vstack([np.zeros_like(peak[:1]), peak[:-1]])
    return np.where(power >= MASK_DECAY * before, power, MASKED * before)
