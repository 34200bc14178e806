"""From scored windows to hits: which windows to report, and where in each the match lies."""

import numpy as np

from retrieval.channels.base import Query
from retrieval.channels.segments import SegmentMatch
from retrieval.identity import Identity
from retrieval.model import LibraryModel
from retrieval.types import Array


def best_windows(
    model: LibraryModel, scores: Array, *, limit: int, every_hit: bool, allowed: Array | None = None
) -> Array:
    """Return up to ``limit`` rows, best first. Equal scores keep the library's order."""
    if allowed is not None:
        rows = best_windows(model, np.where(allowed, scores, -1), limit=limit, every_hit=every_hit)
        passing: Array = rows[allowed[rows]]
        return passing
    if every_hit:
        return _apart(model, np.argsort(-scores, kind="stable"), limit)
    leading = np.flatnonzero(scores == np.maximum.reduceat(scores, model.bounds[:-1])[model.sound])
    leading = leading[np.diff(model.sound[leading], prepend=-1) > 0]
    if len(leading) > limit:
        leading = leading[scores[leading] >= np.partition(scores[leading], -limit)[-limit]]
    return leading[np.argsort(-scores[leading], kind="stable")[:limit]]


def _apart(model: LibraryModel, order: Array, limit: int) -> Array:
    """Go down ``order``, passing over each window that overlaps one already taken."""
    taken: dict[int, None] = {}
    for row in map(int, order):
        start, end = model.spans[row]
        rivals = (near for near in range(row - 2, row + 3) if near in taken and model.sound[near] == model.sound[row])
        if not any(model.spans[near, 0] < end and start < model.spans[near, 1] for near in rivals):
            taken[row] = None
            if len(taken) == limit:
                break
    return np.array(list(taken))


def locate(model: LibraryModel, query: Query, identity: Identity, rows: Array) -> Array:
    """Return ``(rows, 2)`` start and end: exact for the query's own recording, else the window or its best segment."""
    spans = model.spans[rows]
    duration = query.table.spans[-1, 1] - query.table.spans[0, 0]
    roomy = spans[:, 1] - spans[:, 0] > 2 * duration
    for _, _, channel in model.channels:
        if isinstance(channel, SegmentMatch) and roomy.any():
            spans[roomy] = np.minimum(spans[roomy, :1] + channel.locate(query, rows[roomy]), spans[roomy, 1:])
    aligned = ~np.isnan(identity.starts[rows])
    sounds = model.sound[rows[aligned]]
    first, last = model.spans[model.bounds[sounds], :1], model.spans[model.bounds[sounds + 1] - 1, 1:]
    spans[aligned] = np.clip(identity.starts[rows[aligned], None] + np.array([0, duration]), first, last)
    return spans
