"""Choose the windows that a library is fitted on."""

import numpy as np

from retrieval.table import Table
from retrieval.teaching import Lessons
from retrieval.types import Array

MOST_ANCHORS = 4000
MOST_TAUGHT = 3000


def choose_anchors(table: Table, lessons: Lessons) -> Array:
    """Return ascending rows: all of a small library, else a seeded sample spread evenly over classes and passages."""
    if len(table) <= MOST_ANCHORS:
        return np.arange(len(table))
    random = np.random.default_rng(0)
    turn = _turns(table.passages(), random.random(len(table)))
    taught = lessons.rows[np.argsort(_turns(lessons.taught, turn[lessons.rows]), kind="stable")[:MOST_TAUGHT]]
    turn[lessons.rows] += len(table)
    turn[taught] = -1
    return np.sort(np.argsort(turn, kind="stable")[:MOST_ANCHORS])


def _turns(groups: Array, priority: Array) -> Array:
    """Return when each member's turn comes if the groups take turns, each giving its lowest ``priority`` first."""
    order = np.lexsort((priority, groups))
    turns = np.empty(len(groups))
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    turns += priority % 1
    return turns
