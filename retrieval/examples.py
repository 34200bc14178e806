"""Turn what a user searches with, a clip or a description, into a query in a library's space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.categorise import CATEGORIES, prevailing
from retrieval.channels.base import Query, Text
from retrieval.channels.description import DescriptionMatch
from retrieval.errors import QueryError
from retrieval.hits import best_windows
from retrieval.identity import Identity, recognise
from retrieval.labellers.base import Sample
from retrieval.linalg import largest, shares, unit
from retrieval.model import LibraryModel
from retrieval.preset import NEEDS_CLAP
from retrieval.shelf import Shelf
from retrieval.table import Table
from retrieval.teaching import prominence, reported
from retrieval.types import Array, Category, Window

STAND_INS, SHARPNESS = 5, 4
"""The best windows of so many sounds stand in for a description, each weighted by its fit to this power."""

DESCRIBED = 10_000
"""So many windows of a large shelf are shortlisted for fitting a description best."""


@dataclass(frozen=True)
class Example:
    query: Query
    category: Category
    identities: Sequence[Identity]
    """One for each shelf. Their rows are always worth scoring."""


def from_audio(model: LibraryModel, windows: Sequence[Window]) -> Example:
    table, category = Table.of([windows]), prevailing(window.category for window in windows)
    weights = shares(prominence(table.levels)) if len(table) > 1 else np.ones(1, np.float32)
    vectors, captured = model.space.project(table.features[:])
    found = [recognise(shelf, table, vectors=vectors, captured=captured, weights=weights) for shelf in model.shelves]
    return Example(_pool(model, table, vectors, captured, weights, category), category, found)


def from_text(model: LibraryModel, embedding: Array) -> Example:
    fits = [_description(shelf).compare(embedding, np.arange(len(shelf))) for shelf in model.shelves]
    offered = [np.concatenate(column) for column in zip(*map(_stand_ins, model.shelves, fits), strict=True)]
    fit, categories, vectors, captured = (column[largest(offered[0], STAND_INS)[0]] for column in offered)
    weights = shares((fit / fit[0]) ** SHARPNESS)
    category = CATEGORIES[np.bincount(categories, weights).argmax()]
    query = _pool(model, Table.empty(), vectors, captured, weights, category, Text(embedding, float(weights @ fit)))
    return Example(query, category, [Identity.none(np.sort(largest(own, DESCRIBED)[0])) for own in fits])


def _stand_ins(shelf: Shelf, fit: Array) -> tuple[Array, Array, Array, Array]:
    """Return the fits, categories, vectors and captured shares of the best windows of a shelf's current sounds."""
    rows = shelf.without_retired(np.arange(len(shelf)))
    rows = rows[best_windows(shelf, rows, fit[rows], limit=STAND_INS, every_hit=False)]
    return fit[rows], _description(shelf).categories[rows], shelf.projected.points[rows], shelf.projected.captured[rows]


def _description(shelf: Shelf) -> DescriptionMatch:
    for _, _, channel in shelf.channels:
        if isinstance(channel, DescriptionMatch):
            return channel
    raise QueryError(NEEDS_CLAP)


def _pool(
    model: LibraryModel,
    table: Table,
    vectors: Array,
    captured: Array,
    weights: Array,
    category: Category,
    text: Text | None = None,
) -> Query:
    """Pool some windows into one point, place it among its neighbours, and give it prospective labels."""
    pooled = unit(weights @ vectors)[None].astype(np.float32)
    placement = model.graph.place(pooled)
    probabilities = np.zeros(len(model.classes), np.float32)
    if model.labeller:
        features = None if text else lambda: weights[None] @ table.features[:]
        sample = Sample(pooled, np.array([CATEGORIES.index(category)]), placement, features)
        probabilities = model.labeller.predict(sample)[0] * reported(model.classes)
    return Query(table, weights, pooled[0], float(weights @ captured), placement, probabilities, text)
