"""Find the sounds that hold the same recording from start to end, in whatever encoding and at whatever level."""

from collections import defaultdict

import numpy as np

from retrieval.fingerprint import FRAMES
from retrieval.linalg import batches, largest
from retrieval.model import LibraryModel
from retrieval.types import Array

LEAST_COSINE = 0.6
PARTNERS = 3
"""Each sound is compared with its nearest few. Longer groups form by chaining."""

AGREEMENT, CLOSE_COSINE = 0.5, 0.9
SLACK_SECONDS, SLACK_SHARE = 0.3, 0.02
"""Codecs pad a sound, and their noise moves the points where its silent ends are trimmed."""


def duplicate_groups(model: LibraryModel) -> list[list[int]]:
    """Return the keys of each group of two or more."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = [(sound, other) for sound, others in _candidates(model).items() for other in _copies(model, sound, others)]
    edges = coo_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), shape=(len(model.keys),) * 2)
    groups = defaultdict(list)
    for key, group in zip(model.keys.tolist(), connected_components(edges, directed=False)[1], strict=True):
        groups[group].append(key)
    return [keys for keys in groups.values() if len(keys) > 1]


def _candidates(model: LibraryModel) -> dict[int, set[int]]:
    """Pair close sounds of about one length. Only those that share a near anchor are compared, to save time."""
    vectors = model.sound_vectors()
    seconds = model.spans[model.bounds[1:] - 1, 1] - model.spans[model.bounds[:-1], 0]
    homes = np.concatenate([largest(vectors[rows] @ model.graph.vectors.T, 3)[0] for rows in batches(len(vectors))])
    order = np.argsort(homes, axis=None, kind="stable")
    candidates = defaultdict(set)
    for members in np.split(order // homes.shape[1], np.flatnonzero(np.diff(homes.ravel()[order])) + 1):
        for batch in batches(len(members) * (len(members) > 1)):
            rows = members[batch]
            comparable = (
                np.abs(seconds[rows, None] - seconds[members]) <= SLACK_SECONDS + SLACK_SHARE * seconds[members]
            )
            nearest, cosine = largest(
                vectors[rows] @ vectors[members].T * comparable * (rows[:, None] != members), PARTNERS
            )
            for row, column in zip(*np.nonzero(cosine >= LEAST_COSINE), strict=True):
                candidates[int(rows[row])].add(int(members[nearest[row, column]]))
    return candidates


def _copies(model: LibraryModel, sound: int, others: set[int]) -> set[int]:
    """Keep the ``others`` that have the peaks of the sound's first, middle and last windows at the same times."""
    first, last = model.bounds[sound], model.bounds[sound + 1] - 1
    peaks = model.fingerprints.peaks
    others = {other for other in others if _may_agree(peaks[first], peaks[model.bounds[other]])}
    for row in {first, (first + last) // 2, last} if others else ():
        matches = model.fingerprints.match(peaks[row])
        owners = model.sound[matches.rows]
        shift = _elapsed(model, matches.rows) + matches.offsets - _elapsed(model, np.array([row]))
        # A short sound has too few peaks to be sure by them alone.
        sure = (matches.certainty > 0.5) | (model.vectors[matches.rows] @ model.vectors[row] >= CLOSE_COSINE)
        others = others & set(
            owners[sure & (matches.agreement >= AGREEMENT) & (np.abs(shift) <= SLACK_SECONDS)].tolist()
        )
        if not others:
            break
    return others


def _may_agree(ours: Array, theirs: Array) -> bool:
    """Rule out most pairs directly, far sooner than the index can: no shift in time lines enough of their peaks up."""
    left, right = np.nonzero(np.abs(ours[:, 1, None] - theirs[:, 1]) <= 1)
    shifts = np.bincount(ours[left, 0] - theirs[right, 0] + FRAMES, minlength=3)
    return bool((shifts[:-2] + shifts[1:-1] + shifts[2:]).max() >= AGREEMENT * len(ours))


def _elapsed(model: LibraryModel, rows: Array) -> Array:
    """Return the seconds from the start of each window's sound to the window."""
    elapsed: Array = model.spans[rows, 0] - model.spans[model.bounds[model.sound[rows]], 0]
    return elapsed
