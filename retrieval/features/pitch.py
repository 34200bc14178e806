"""What is pitched in a sound: its harmonics' levels, how clear and steady its pitch is, and its vibrato."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from retrieval.clip import FINE_LENGTH, Clip
from retrieval.features.base import Description, Feature, frame_weights
from retrieval.linalg import shares
from retrieval.spectra import RATE, FilterBank
from retrieval.types import Array

BIN = RATE / FINE_LENGTH
STEPS_PER_OCTAVE = 36
PITCHES = 40 * 2 ** (np.arange(240) / STEPS_PER_OCTAVE)
"""40 Hz to 4 kHz."""

HARMONICS = np.arange(1, 11)
WOBBLES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.4])
"""In octaves."""


class Pitch(Feature):
    """One block of 48 statistics. Harmonics are counted from each frame's own pitch, so transposing changes few."""

    def describe(self, clip: Clip) -> Description:
        power = clip.power()
        energy = power.sum(axis=1)
        weights = frame_weights(energy, power=0.4)
        steps, clarity = track_pitch(power)
        voiced = shares(weights * np.maximum(clarity, 0) ** 2 + 1e-9)
        octaves = steps / STEPS_PER_OCTAVE
        parts: list[ArrayLike] = [
            *harmonic_levels(power, PITCHES[steps], energy=energy, weights=voiced),
            [weights @ clarity, np.sqrt(weights @ (clarity - weights @ clarity) ** 2)],
            [voiced @ octaves, np.log(voiced @ np.abs(octaves - voiced @ octaves) + 0.01)],
            voiced[1:] @ (np.abs(np.diff(steps))[:, None] <= (0, 1, 3, 8)),
            *wobble(power, weights),
        ]
        return Description({"statistics": np.hstack(parts)})


def track_pitch(power: Array) -> tuple[Array, Array]:
    """Return each frame's position in ``PITCHES``, and how well a comb of harmonics fits the spectrum there."""
    compressed = np.sqrt(power)
    np.sqrt(compressed, out=compressed)
    fit = _combs()(compressed)
    return fit.argmax(axis=1), fit.max(axis=1) / (np.sqrt(np.vecdot(compressed, compressed)) + 1e-9)


def harmonic_levels(power: Array, pitch: Array, *, energy: Array, weights: Array) -> list[Array]:
    """Return the harmonics' mean levels, odd against even, their variation, and their height over the gaps between."""

    def level(multiples: Array, *, slack: tuple[int, ...]) -> Array:
        bins = np.rint(pitch[:, None] * multiples / BIN).astype(int).clip(1, power.shape[1] - 2)
        highest = _near(power, bins, slack).max(axis=0)
        logarithm: Array = np.log(highest / (energy[:, None] + 1e-12) + 1e-6)
        return logarithm

    levels = level(HARMONICS, slack=(-1, 0, 1))
    mean = weights @ levels
    return [
        mean,
        mean[1:5] - (mean[:4] + mean[2:6]) / 2,
        np.log(weights @ np.abs(levels - mean)[:, :6] + 0.05),
        weights @ (levels[:, :6] - level(HARMONICS[:6] + 0.5, slack=(0,))),
    ]


def wobble(power: Array, weights: Array) -> list[Array]:
    """Return how often the strongest partial stays within each of ``WOBBLES``, and which way it glides."""
    peak = power[:, 1:-1].argmax(axis=1) + 1
    below, top, above = np.log(_near(power, peak[:, None], (-1, 0, 1))[..., 0] + 1e-12)
    octaves = np.log2(np.maximum(peak + 0.5 * (below - above) / np.minimum(below - 2 * top + above, -1e-3), 0.5))
    parts = []
    for lag in (1, 4):
        change = octaves[lag:] - octaves[:-lag]
        size, both = np.abs(change), shares(np.minimum(weights[lag:], weights[:-lag]))
        glide = both @ (np.sign(change) * (size > 0.005) * (size < 0.3))
        parts.append(np.append(np.sqrt(both @ (size[:, None] < WOBBLES)), glide))
    return parts


def _near(power: Array, bins: Array, steps: tuple[int, ...]) -> Array:
    """Return the power at each of ``steps`` from ``bins``, ``(frames, places)``, as ``(steps, frames, places)``."""
    return power.take(np.add.outer(steps, bins + np.arange(0, power.size, power.shape[1])[:, None]))


@cache
def _combs() -> FilterBank:
    """Return a comb for each pitch: positive on twelve harmonics, negative between them, falling with frequency."""
    hertz = np.arange(FINE_LENGTH // 2 + 1)[:, None] * BIN
    multiple = hertz / PITCHES
    combs = np.cos(2 * np.pi * multiple) * np.select([multiple <= 0.25, multiple < 0.75, multiple < 12.25], [0, 0.5, 1])
    combs /= np.sqrt(hertz + 1)
    combs /= np.linalg.norm(np.maximum(combs, 0), axis=0)
    return FilterBank(combs.astype(np.float32), group=48)
