"""Segment-energy encoding (thesis, section 5.4.2): a window becomes a few segments, each weighted by its energy.

Segments are found in a fixed space, so they depend on the audio alone. A library projects their centres later.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from retrieval.linalg import squared_distances
from retrieval.types import Array, Seconds

STEP: Seconds = 0.1
DIMENSIONS = 96
TIME_LIMIT = 8
"""Steps further apart than this do not attract each other."""

BANDWIDTH = 0.18
"""The radius of the flat kernel, among descriptors of unit length."""

MOST_SEGMENTS = 6


@dataclass(frozen=True)
class Segments:
    centres: Array
    """``(segments, 96)``, heaviest first."""
    weights: Array
    """Each segment's share of the summed root energy."""
    spans: Array
    """``(segments, 2)``: where the segment starts and ends, in seconds from the window's start."""


def encode(frames: Array, *, frame_rate: float, samples: Array) -> Segments:
    """Segment ``frames``, ``(time, values)``, which describe ``samples``."""
    points = descriptors(frames, size=round(STEP * frame_rate))
    steps = samples[: len(samples) // len(points) * len(points)].reshape(len(points), -1)
    amplitude = np.sqrt(np.vecdot(steps, steps)) + 1e-6
    members = merge(shift(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)), amplitude)
    mass = members * amplitude
    weights = mass.sum(axis=1)
    share = mass.cumsum(axis=1) / weights[:, None]
    spans = np.stack([(share > 0.05).argmax(axis=1), (share >= 0.95).argmax(axis=1) + 1], axis=1) * STEP
    return Segments(mass @ points / weights[:, None], weights / weights.sum(), spans)


def descriptors(frames: Array, *, size: int) -> Array:
    """Return the mean and deviation over three steps of ``size`` frames, at each step, randomly projected."""
    steps = frames[: len(frames) // size * size].reshape(-1, size, frames.shape[1])
    near = _near(len(steps), 1).astype(np.float32)
    near /= size * near.sum(axis=1, keepdims=True)
    mean = near @ steps.sum(axis=1)
    deviation = np.sqrt(np.maximum(near @ np.einsum("stv,stv->sv", steps, steps) - mean * mean, 0))
    points: Array = np.hstack([mean, deviation]) @ _projection(2 * frames.shape[1])
    return points


def shift(points: Array, *, rounds: int = 4) -> Array:
    """Move each point to the mean of those within the bandwidth of it and the time limit, ``rounds`` times."""
    near = _near(len(points), TIME_LIMIT)
    modes = points
    for _ in range(rounds):
        inside = (_close(modes, points) & near | _near(len(points), 0)).astype(np.float32)
        modes = inside @ points / inside.sum(axis=1, keepdims=True)
    return modes


def merge(modes: Array, mass: Array) -> Array:
    """Group modes that lie within the bandwidth, heaviest group first, and return membership ``(groups, modes)``."""
    close = _close(modes, modes)
    free = np.ones(len(modes), bool)
    groups: list[Array] = []
    while free.any() and len(groups) < MOST_SEGMENTS:
        groups.append(close[(close @ (mass * free)).argmax()] & free)
        free &= ~groups[-1]
    return np.array(groups)


def _close(left: Array, right: Array) -> Array:
    close: Array = squared_distances(left, right) < BANDWIDTH**2
    return close


@cache
def _near(count: int, reach: int) -> Array:
    near: Array = np.abs(np.arange(count)[:, None] - np.arange(count)) <= reach
    return near


@cache
def _projection(inputs: int) -> Array:
    # RandomState's stream is frozen across NumPy releases, as stored segments need; Generator's is not.
    return np.random.RandomState(0).normal(0, DIMENSIONS**-0.5, (inputs, DIMENSIONS)).astype(np.float32)
