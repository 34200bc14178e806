"""Carry what was fitted on the anchors over to every window of the library."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from retrieval.graph import Graph, Links
from retrieval.labellers.base import Labeller, Sample
from retrieval.linalg import batches, largest
from retrieval.points import Points
from retrieval.table import Table
from retrieval.teaching import Lessons, reported
from retrieval.threads import in_parallel
from retrieval.types import Array

LIKELY_CLASSES = 8


@dataclass(frozen=True)
class Survey:
    """One row for each window. A pair holds its likeliest classes and their probabilities."""

    links: Links
    """Weighted so that they average a query's ``Placement.diffused`` into a cosine. An anchor links to itself."""
    guesses: tuple[Array, Array]
    """Judged without the window's own label."""
    beliefs: tuple[Array, Array]
    """The given classes where there are any, else the guesses."""


@dataclass(frozen=True)
class Surveyor:
    table: Table
    points: Points
    graph: Graph
    labeller: Labeller | None
    lessons: Lessons
    rejected: Mapping[int, Collection[str]]
    """The classes that a sound, by its position, is known not to be."""

    def survey(self, passages: Array, *, anchors: Array, anchor_probabilities: Array | None) -> Survey:
        """``anchors`` are the rows that are the graph's nodes. No window links to an anchor of its own passage."""
        count, classes = len(self.table), min(LIKELY_CLASSES, len(self.lessons.classes))
        others = np.delete(np.arange(count), anchors)
        links = Links(*_columns(count, self.graph.degree if len(others) else 1))
        links.anchors[anchors, 0], links.weights[anchors, 0] = np.arange(len(anchors)), 1
        found = Survey(links, _columns(count, classes), _columns(count, classes))
        if self.labeller and anchor_probabilities is not None:
            self._record(found, anchors, anchor_probabilities)
        list(in_parallel(partial(self._place, found, passages), (others[rows] for rows in batches(len(others), 256))))
        return found

    def _place(self, found: Survey, passages: Array, rows: Array) -> None:
        vectors = self.points[rows]
        placed = self.graph.place(vectors, passages[rows])
        found.links.anchors[rows] = placed.links.anchors
        found.links.weights[rows] = placed.links.weights / placed.length[:, None]
        if self.labeller:
            sample = Sample(vectors, self.table.categories[rows], placed, partial(self.table.features.take, rows))
            self._record(found, rows, self.labeller.predict(sample))

    def _record(self, found: Survey, rows: Array, probabilities: Array) -> None:
        for at, sound in enumerate(self.table.sound[rows].tolist()):
            if sound in self.rejected:
                probabilities[at] *= [name not in self.rejected[sound] for name in self.lessons.classes]
        given, real = self.lessons.targets(rows) > 0, reported(self.lessons.classes)
        believed = np.where(given.any(axis=1, keepdims=True), given, probabilities)
        found.guesses[0][rows], found.guesses[1][rows] = largest(probabilities * real, LIKELY_CLASSES)
        found.beliefs[0][rows], found.beliefs[1][rows] = largest(believed * real, LIKELY_CLASSES)


def _columns(count: int, width: int) -> tuple[Array, Array]:
    """Return room for positions, of anchors or classes, and a value for each."""
    return np.zeros((count, width), np.int16), np.zeros((count, width), np.float32)
