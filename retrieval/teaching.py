"""Decide what the given labels teach about each window.

A label on a short sound, or on a range, teaches the windows that it covers. A label on a whole long recording says
only that the class occurs somewhere in it, so it teaches the windows that stand out, and the rest teach "background".
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.linalg import shares, unit
from retrieval.points import Points
from retrieval.spool import ranges
from retrieval.table import Table
from retrieval.types import Array, Label

BACKGROUND = ""
"""The class of what surrounds the labelled events of long recordings. It is reported as unknown."""

MOST_CLASSES = 1000
LONG = 12.0
"""Seconds. A shorter sound is taken to be its label throughout."""

EVENT_DECIBELS = 8.0
"""A recording whose windows differ by less than this in every band is one sound throughout."""

EVENT_COSINE = 0.25
"""The same, for closeness to the examples of a class."""


@dataclass(frozen=True)
class Lessons:
    """Pairs of a window's row and the position of a class in ``classes``, in order of rows."""

    classes: tuple[str, ...]
    rows: Array
    taught: Array

    def targets(self, rows: Array) -> Array:
        """Return ``(rows, classes)`` shares: all zero where a window is taught nothing."""
        targets = np.zeros((len(rows), len(self.classes)), np.float32)
        first, last = np.searchsorted(self.rows, [rows, rows + 1])
        targets[np.repeat(np.arange(len(rows)), last - first), self.taught[ranges(first, last - first)]] = 1
        return shares(targets)


def teach(table: Table, labels: Mapping[int, Sequence[Label]], vectors: Points | None = None) -> Lessons:
    """``labels`` go by a sound's position. With the windows' ``vectors``, a class's examples find it in a recording."""
    counts = Counter(label.name for given in labels.values() for label in given)
    rows: dict[str, list[int]] = {name: [] for name in sorted(sorted(counts), key=counts.__getitem__)[-MOST_CLASSES:]}
    bounds = table.bounds()
    recordings = []
    for sound, given in labels.items():
        first, last = bounds[sound : sound + 2]
        whole = [label.name for label in given if label.name in rows and label.start is None]
        long = table.spans[last - 1, 1] - table.spans[first, 0] > LONG
        if whole and long:
            recordings.append((first, last, whole))
        for label in given:
            if label.name in rows and (label.start is not None or not long):
                rows[label.name].extend((first + _covered(table.spans[first:last], label)).tolist())

    sought = {name for _, _, names in recordings for name in names if rows[name]}
    examples = {} if vectors is None else {name: unit(vectors[rows[name]].mean(axis=0)) for name in sought}
    background: list[int] = []
    for first, last, names in recordings:
        loud = prominence(table.levels[first:last])
        standing = []
        for name in names:
            if vectors is not None and name in examples:
                standing.append(_stretch(vectors[first:last] @ examples[name], least=EVENT_COSINE, otherwise=loud))
            else:
                standing.append(loud)
            rows[name].extend(first + np.flatnonzero(standing[-1] >= 0.5))
        background.extend(first + np.flatnonzero(np.max([loud, *standing], axis=0) < 0.25))
    if background:
        rows[BACKGROUND] = sorted(set(background).difference(*rows.values()))

    classes = tuple(sorted(name for name in rows if rows[name]))
    pairs = np.array([(row, column) for column, name in enumerate(classes) for row in rows[name]], int).reshape(-1, 2)
    return Lessons(classes, *pairs[np.argsort(pairs[:, 0], kind="stable")].T.copy())


def reported(classes: Sequence[str]) -> Array:
    """Mark the classes that users see: all but the background."""
    return np.array([name != BACKGROUND for name in classes], bool)


def prominence(levels: Array) -> Array:
    """Return how far each window of a recording stands out, from 0 to 1, given its band levels ``(windows, bands)``."""
    excess = (levels - np.quantile(levels, 0.1, axis=0)).max(axis=1)
    return _stretch(excess, least=EVENT_DECIBELS, otherwise=np.ones_like(excess))


def _stretch(values: Array, *, least: float, otherwise: Array) -> Array:
    """Map the bottom of ``values`` to 0 and the top to 1, if they lie at least ``least`` apart."""
    floor = np.quantile(values, 0.1, method="lower")
    if values.max() - floor < least:
        return otherwise
    # The top is capped, so that one very loud event does not make the others look like background.
    stretched: Array = np.clip((values - floor) / min(values.max() - floor, 3 * least), 0, 1)
    return stretched


def _covered(spans: Array, label: Label) -> Array:
    """Return the windows that hold most of a label's range, or lie mostly inside it."""
    if label.start is None:
        return np.arange(len(spans))
    end = max(label.start + 0.01, label.start if label.end is None else label.end)
    overlap = np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], label.start)
    return np.flatnonzero(overlap > 0.6 * np.minimum(spans[:, 1] - spans[:, 0], end - label.start))
