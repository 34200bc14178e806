"""From scored windows to hits: which windows to report, and where in each the match lies."""

import numpy as np

from retrieval.channels.base import Query
from retrieval.channels.segments import SegmentMatch
from retrieval.identity import Identity
from retrieval.shelf import Shelf
from retrieval.types import Array


def best_windows(shelf: Shelf, rows: Array, scores: Array, *, limit: int, every_hit: bool) -> Array:
    """Return up to ``limit`` positions in ascending ``rows``, best first. Equal scores keep the library's order."""
    if every_hit:
        return _apart(shelf, rows, np.argsort(-scores, kind="stable"), limit)
    first = np.diff(shelf.sound[rows], prepend=-1) > 0
    sound = first.cumsum() - 1
    leading = np.flatnonzero(scores == np.maximum.reduceat(scores, np.flatnonzero(first))[sound])
    leading = leading[np.diff(sound[leading], prepend=-1) > 0]
    if len(leading) > limit:
        leading = leading[scores[leading] >= np.partition(scores[leading], -limit)[-limit]]
    best: Array = leading[np.argsort(-scores[leading], kind="stable")[:limit]]
    return best


def _apart(shelf: Shelf, rows: Array, order: Array, limit: int) -> Array:
    """Go down ``order``, passing over each window that overlaps one already taken."""
    taken: dict[int, int] = {}
    for at in order:
        row = int(rows[at])
        start, end = shelf.spans[row]
        rivals = (near for near in range(row - 2, row + 3) if near in taken and shelf.sound[near] == shelf.sound[row])
        if not any(shelf.spans[near, 0] < end and start < shelf.spans[near, 1] for near in rivals):
            taken[row] = at
            if len(taken) == limit:
                break
    return np.array(list(taken.values()))


def locate(shelf: Shelf, query: Query, identity: Identity) -> Array:
    """Return the start and end of the match in each of ``identity.rows``.

    They are exact for the query's own recording, and else those of the window or its best segment.
    """
    rows = identity.rows
    spans = shelf.spans[rows]
    if query.text:
        return spans
    duration = query.table.spans[-1, 1] - query.table.spans[0, 0]
    roomy = spans[:, 1] - spans[:, 0] > 2 * duration
    for _, _, channel in shelf.channels:
        if isinstance(channel, SegmentMatch) and roomy.any():
            spans[roomy] = np.minimum(spans[roomy, :1] + channel.locate(query, rows[roomy]), spans[roomy, 1:])
    aligned = ~np.isnan(identity.starts)
    sounds = shelf.sound[rows[aligned]]
    first, last = shelf.spans[shelf.bounds[sounds], :1], shelf.spans[shelf.bounds[sounds + 1] - 1, 1:]
    spans[aligned] = np.clip(identity.starts[aligned, None] + np.array([0, duration]), first, last)
    return spans
