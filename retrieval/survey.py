"""Carry what was fitted on the anchors over to every window of the library."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from retrieval.graph import Graph, Links
from retrieval.labellers.base import Labeller, Sample
from retrieval.linalg import batches, largest
from retrieval.table import Table
from retrieval.teaching import Lessons, reported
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


def survey(
    table: Table,
    vectors: Array,
    graph: Graph,
    labeller: Labeller | None,
    lessons: Lessons,
    *,
    anchors: Array,
    anchor_probabilities: Array,
    rejected: Mapping[int, Collection[str]],
) -> Survey:
    """``rejected`` holds the classes that a sound, by its position, is known not to be."""
    others = np.setdiff1d(np.arange(len(table)), anchors)
    links = Links(*_columns(len(table), graph.degree if len(others) else 1))
    links.anchors[anchors, 0], links.weights[anchors, 0] = np.arange(len(anchors)), 1
    guesses, beliefs = (_columns(len(table), min(LIKELY_CLASSES, len(lessons.classes))) for _ in range(2))
    real = reported(lessons.classes)

    def record(rows: Array, probabilities: Array) -> None:
        for at in np.flatnonzero(np.isin(table.sound[rows], list(rejected))):
            probabilities[at] *= [name not in rejected[table.sound[rows[at]]] for name in lessons.classes]
        given = lessons.targets(rows) > 0
        believed = np.where(given.any(axis=1, keepdims=True), given, probabilities)
        guesses[0][rows], guesses[1][rows] = largest(probabilities * real, LIKELY_CLASSES)
        beliefs[0][rows], beliefs[1][rows] = largest(believed * real, LIKELY_CLASSES)

    if labeller:
        record(anchors, anchor_probabilities)
    passages = table.passages()
    for batch in batches(len(others)):
        rows = others[batch]
        placed = graph.place(vectors[rows], passages[rows])
        links.anchors[rows], links.weights[rows] = placed.links.anchors, placed.links.weights / placed.length[:, None]
        if labeller:
            features = partial(table.features.take, rows)
            record(rows, labeller.predict(Sample(vectors[rows], table.categories[rows], placed, features)))
    return Survey(links, guesses, beliefs)


def _columns(count: int, width: int) -> tuple[Array, Array]:
    """Return room for positions, of anchors or classes, and a value for each."""
    return np.zeros((count, width), np.int16), np.zeros((count, width), np.float32)
