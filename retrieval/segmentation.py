"""Mean-shift segmentation as published (thesis, section 5.4.2): shift, cluster, filter, and sum the energy.

It works on every frame of one feature. ``retrieval.mean_shift`` is the quick variant that every window gets.
"""

import numpy as np

from retrieval.linalg import shares, squared_distances
from retrieval.types import Array, Seconds

MOST_ROUNDS = 20
NEGLIGIBLE = 1e-4
"""A segment with less of the energy than this could change no score, and is not kept."""


def segment(
    frames: Array,
    frame_rate: float,
    samples: Array,
    *,
    bandwidth: float = 0.7,
    span: Seconds = 0.25,
    merge: float = 0.7,
    median: Seconds = 0.08,
    standardise: bool = False,
) -> Array:
    """Return a row for each segment of ``frames``, ``(time, values)``: its share of the energy, then its centre.

    ``bandwidth`` and ``span`` are the radii of the kernel in feature space and in time, the thesis's h_r and h_s.
    Centres closer than ``merge`` are one. Both distances are shares of the frames' root mean square deviation, so
    they suit any feature's units. ``median`` is the length of the median filter. With ``standardise`` every value
    of the feature counts alike; without, each counts in its own units.
    """
    mean, spread = frames.mean(axis=0), spread_of(frames, standardise=standardise)
    reach = max(1, round(span * frame_rate))
    modes = converge(((frames - mean) / spread).astype(np.float32), bandwidth=bandwidth, reach=reach)
    centres = k_means(modes, seeds(modes, size=reach, apart=merge))
    members = median_filter(squared_distances(modes, centres).argmin(axis=1), reach=int(median * frame_rate / 2))
    edges = np.arange(len(frames)) * len(samples) // len(frames)
    energy = shares(np.bincount(members, np.add.reduceat(samples * samples, edges) + 1e-12, len(centres)))
    rows: Array = np.column_stack([energy, centres * spread + mean])[energy >= NEGLIGIBLE].astype(np.float32)
    return rows


def spread_of(points: Array, *, standardise: bool) -> Array:
    """Return a divisor for each column that gives ``points`` a root mean square distance of 1 from their mean."""
    variance = points.var(axis=0, dtype=float)
    typical = variance if standardise else np.full_like(variance, variance.mean())
    spread: Array = (np.sqrt(len(typical) * typical) + 1e-6).astype(np.float32)
    return spread


def converge(points: Array, *, bandwidth: float, reach: int) -> Array:
    """Move each point to the mean of those within ``bandwidth`` of it and ``reach`` frames, until none moves."""
    padded = np.pad(points, ((reach, reach), (0, 0)))
    near = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)
    squares = np.pad(np.vecdot(points, points), reach, constant_values=np.inf)
    lengths = np.lib.stride_tricks.sliding_window_view(squares, 2 * reach + 1)
    modes, moving = points.copy(), np.arange(len(points))
    for _ in range(MOST_ROUNDS):
        own, others = modes[moving], near[moving]
        distances = np.vecdot(own, own)[:, None] + lengths[moving] - 2 * (own[:, None] @ others)[:, 0]
        inside = distances <= np.maximum(distances.min(axis=1, keepdims=True), bandwidth**2)
        modes[moving] = (others @ shares(inside.astype(np.float32))[..., None])[..., 0]
        moving = moving[np.abs(modes[moving] - own).max(axis=1) > 1e-4]
        if not len(moving):
            break
    return modes


def seeds(modes: Array, *, size: int, apart: float) -> Array:
    """Return the mean of each run of ``size`` modes, unless it lies within ``apart`` of an earlier one that is kept."""
    means = np.array([modes[first : first + size].mean(axis=0) for first in range(0, len(modes), size)])
    distances, kept = squared_distances(means, means), [0]
    for run in range(1, len(means)):
        if distances[run, kept].min() > apart**2:
            kept.append(run)
    return means[kept]


def k_means(points: Array, centres: Array) -> Array:
    """Refine ``centres`` by Lloyd's algorithm. One that loses all its points is dropped."""
    for _ in range(MOST_ROUNDS):
        nearest = squared_distances(points, centres).argmin(axis=1)
        previous, centres = centres, shares((np.unique(nearest)[:, None] == nearest).astype(np.float32)) @ points
        if np.array_equal(previous, centres):
            break
    return centres


def median_filter(members: Array, *, reach: int) -> Array:
    """Give each frame the median cluster of those within ``reach``, which removes runs no longer than that."""
    near = np.lib.stride_tricks.sliding_window_view(np.pad(members, reach, mode="edge"), 2 * reach + 1)
    return np.sort(near, axis=1)[:, reach]
