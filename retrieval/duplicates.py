"""Find the sounds that hold the same recording from start to end, in whatever encoding and at whatever level."""

from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np

from retrieval.clip import FINE_HOP
from retrieval.fingerprint import verify
from retrieval.linalg import batches, largest
from retrieval.model import LibraryModel
from retrieval.packing import unpack_peaks
from retrieval.ragged import Ragged
from retrieval.shelf import Shelf
from retrieval.spectra import RATE
from retrieval.spool import ranges
from retrieval.threads import in_parallel
from retrieval.types import Array

LEAST_COSINE = 0.6
HOMES, PARTNERS = 3, 3
"""A sound is compared with its nearest few among those that share a near anchor. Longer groups form by chaining."""

CROWD = 2048
"""Where an anchor has more sounds, each is compared with only so many, of the most similar lengths."""

AGREEMENT, CLOSE_COSINE = 0.5, 0.9
SLACK_SECONDS, SLACK_SHARE = 0.3, 0.02
"""Codecs pad a sound, and their noise moves the points where its silent ends are trimmed."""

_SLACK = round(SLACK_SECONDS * RATE / FINE_HOP)
_BINS = 1 << 10


def duplicate_groups(model: LibraryModel) -> list[list[int]]:
    """Return the keys of each group of two or more."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs, (shelves, sounds) = _candidates(model), model.places
    same = np.zeros(len(pairs), bool)
    for left, right in product(range(len(model.shelves)), repeat=2):
        these = np.flatnonzero((shelves[pairs] == (left, right)).all(axis=1))
        parts = [these[rows] for rows in batches(len(these))]
        check = partial(_are_copies, model.shelves[left], model.shelves[right], among=len(sounds))
        for part, verdicts in zip(parts, in_parallel(check, (sounds[pairs[part]] for part in parts)), strict=True):
            same[part] = verdicts
    edges = coo_array((np.ones(same.sum()), pairs[same].T), shape=(len(sounds),) * 2)
    components, groups = connected_components(edges, directed=False)[1], defaultdict(list)
    for position in np.unique(pairs[same]):
        groups[components[position]].append(int(model.keys[position]))
    return list(groups.values())


def _candidates(model: LibraryModel) -> Array:
    """Return ``(pairs, 2)`` positions in ``model.keys``, of close sounds of about one length."""
    seconds = np.concatenate([_lengths(shelf)[shelf.current()] for shelf in model.shelves])
    by_length = np.argsort(seconds, kind="stable")

    def homes_of(rows: slice) -> Array:
        return largest(model.sound_vectors(by_length[rows]) @ model.graph.vectors.T, HOMES)[0].astype(np.int16)

    def pair(members: Array) -> Array:
        vectors, own = model.sound_vectors(members), seconds[members]
        comparable = np.abs(own[:, None] - own) <= SLACK_SECONDS + SLACK_SHARE * own
        np.fill_diagonal(comparable, False)
        nearest, cosine = largest(vectors @ vectors.T * comparable, PARTNERS)
        rows, columns = np.nonzero(cosine >= LEAST_COSINE)
        ends = members[rows], members[nearest[rows, columns]]
        codes: Array = np.minimum(*ends) * len(seconds) + np.maximum(*ends)
        return codes

    homes = np.concatenate(list(in_parallel(homes_of, batches(len(seconds)))))
    order = np.argsort(homes, axis=None, kind="stable")
    households = np.split(by_length[order // homes.shape[1]], np.flatnonzero(np.diff(homes.ravel()[order])) + 1)
    crowds = (
        members[first : first + CROWD]
        for members in households
        for first in range(0, max(1, len(members) - CROWD // 2), CROWD // 2)
    )
    return np.column_stack(np.divmod(np.unique(np.concatenate(list(in_parallel(pair, crowds)))), len(seconds)))


def _lengths(shelf: Shelf) -> Array:
    lengths: Array = (shelf.spans[shelf.bounds[1:] - 1, 1] - shelf.spans[shelf.bounds[:-1], 0]).astype(np.float32)
    return lengths


def _are_copies(left: Shelf, right: Shelf, pairs: Array, *, among: int) -> Array:
    """Say for each pair of sounds if the first, middle and last windows of one have their peaks in the other."""
    (first, last), (their_first, their_last) = (
        (shelf.bounds[sounds], shelf.bounds[sounds + 1] - 1)
        for shelf, sounds in zip((left, right), pairs.T, strict=True)
    )
    same = np.ones(len(pairs), bool)
    for rows, fresh in ((first, True), (last, last > first), ((first + last) // 2, last > first + 1)):
        at = np.flatnonzero(same & fresh)
        starts = left.spans[rows[at], 0] - left.spans[first[at], 0] + right.spans[their_first[at], 0]
        theirs = their_first[at].copy()
        for long in np.flatnonzero(their_last[at] > theirs):
            theirs[long] += np.abs(right.spans[theirs[long] : their_last[at[long]] + 1, 0] - starts[long]).argmin()
        expected = np.rint((starts - right.spans[theirs, 0]) * RATE / FINE_HOP).astype(int)
        same[at] = _agree(left, right, rows[at], theirs, expected, among=among)
    return same


def _agree(left: Shelf, right: Shelf, rows: Array, their_rows: Array, expected: Array, *, among: int) -> Array:
    """Say for each pair of windows if they hold one recording, at about the ``expected`` shift in frames."""
    ours, theirs = (
        unpack_peaks(left.fingerprints.peaks.take(rows)),
        unpack_peaks(right.fingerprints.peaks.take(their_rows)),
    )
    shifts, votes = _align(ours, theirs, expected)
    agreed = np.zeros(len(rows), bool)
    for at in np.flatnonzero(votes >= AGREEMENT * np.diff(ours.bounds)).tolist():
        one = slice(at, at + 1)
        [certainty], [agreement] = verify(ours[at], theirs.take(one), shifts[one], among=among)
        cosine = left.projected.points[rows[one]] @ right.projected.points[their_rows[one]].T
        # A short sound has too few peaks to be sure by them alone.
        agreed[at] = agreement >= AGREEMENT and (certainty > 0.5 or cosine.item() >= CLOSE_COSINE)
    return agreed


def _align(ours: Ragged[Array], theirs: Ragged[Array], expected: Array) -> tuple[Array, Array]:
    """Return for each pair of rows the shift that lines most peaks up, within a frame and a bin, and their number."""
    ordered = np.sort((theirs.owners() * _BINS + theirs.values[:, 1]) * _BINS + theirs.values[:, 0])
    before = np.append(0, np.bincount(ordered // _BINS, minlength=len(ours) * _BINS).cumsum())
    owners = ours.owners()
    cells = owners * _BINS + ours.values[:, 1]
    starts, counts = before[cells - 1], before[cells + 2] - before[cells - 1]
    width = 2 * _SLACK + 3
    shifts = ordered[ranges(starts, counts)] % _BINS - np.repeat(
        ours.values[:, 0] + expected[owners] - width // 2, counts
    )
    near = (shifts >= 0) & (shifts < width)
    votes = np.bincount((np.repeat(owners * width, counts) + shifts)[near], minlength=len(ours) * width).reshape(
        -1, width
    )
    within_one = votes[:, :-2] + votes[:, 1:-1] + votes[:, 2:]
    return expected - _SLACK + within_one.argmax(axis=1), within_one.max(axis=1)
