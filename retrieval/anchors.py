"""Choose the windows that a library is fitted on."""

import numpy as np

from retrieval.table import Table
from retrieval.teaching import Lessons
from retrieval.types import Array

FEWEST_ANCHORS, MOST_ANCHORS = 1500, 4000
PER_PASSAGE = 8
"""Between those bounds the sample grows with the passages, not the windows: long recordings repeat themselves."""


def choose_anchors(table: Table, lessons: Lessons) -> Array:
    """Return ascending rows: all of a small library, else a seeded sample spread evenly over classes and passages."""
    passages = table.passages()
    count = min(max(PER_PASSAGE * (passages[-1] + 1) + len(lessons.rows), FEWEST_ANCHORS), MOST_ANCHORS)
    if len(table) <= count:
        return np.arange(len(table))
    random = np.random.default_rng(0)
    turn = _turns(passages, random.random(len(table)))
    taught = lessons.rows[np.argsort(_turns(lessons.taught, turn[lessons.rows]), kind="stable")[: count * 3 // 4]]
    turn[lessons.rows] += len(table)
    turn[taught] = -1
    return np.sort(np.argsort(turn, kind="stable")[:count])


def _turns(groups: Array, priority: Array) -> Array:
    """Return when each member's turn comes if the groups take turns, each giving its lowest ``priority`` first."""
    order = np.lexsort((priority, groups))
    turns = np.empty(len(groups))
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    turns += priority % 1
    return turns
