"""Stage II (thesis, section 5.4.2): rank a library against a query."""

from collections.abc import Sequence

import numpy as np

from retrieval.categorise import CATEGORIES, prevailing
from retrieval.channels.base import Query
from retrieval.fusion import fuse
from retrieval.hits import best_windows, locate
from retrieval.identity import recognise
from retrieval.linalg import shares, unit
from retrieval.model import LibraryModel
from retrieval.table import Table
from retrieval.teaching import prominence, reported
from retrieval.types import Array, Hit, Ranking, Window

PROSPECTIVE_LABELS = 5


def search(model: LibraryModel, windows: Sequence[Window], *, limit: int, every_hit: bool = False) -> Ranking:
    """Return the best place in each sound or, with ``every_hit``, all places that do not overlap a better one."""
    table = Table.of([windows])
    category = prevailing(window.category for window in windows)
    weights = shares(prominence(table.levels)) if len(table) > 1 else np.ones(1, np.float32)
    vectors, captured = model.space.project(table.features)
    pooled = unit(weights @ vectors)[None].astype(np.float32)
    placement = model.graph.place(pooled)
    probabilities = np.zeros(len(model.classes), np.float32)
    if model.labeller:
        categories = np.array([CATEGORIES.index(category)])
        probabilities = model.labeller.predict(pooled, categories=categories, placement=placement)[0]
        probabilities *= reported(model.classes)
    query = Query(table, weights, model.cosine(pooled[0], float(weights @ captured)), placement, probabilities)

    identity = recognise(model, table, vectors=vectors, captured=captured, weights=weights)
    parts = fuse(model, query, identity)
    scores = np.sum(list(parts.values()), axis=0).clip(0, 1)
    rows = best_windows(model, scores, limit=limit, every_hit=every_hit)
    spans = locate(model, query, identity, rows)

    columns = (_rounded(part[rows]) for part in parts.values())
    hits = [
        Hit(key, start, end, score, dict(zip(parts, shares_, strict=True)))
        for key, (start, end), score, *shares_ in zip(
            model.keys[model.sound[rows]].tolist(),
            spans.round(3).tolist(),
            _rounded(scores[rows]),
            *columns,
            strict=True,
        )
    ]
    likeliest = np.argsort(-probabilities, kind="stable")[:PROSPECTIVE_LABELS]
    labels = [(model.classes[column], min(1.0, round(float(probabilities[column]), 4))) for column in likeliest]
    return Ranking(category, [(name, probability) for name, probability in labels if probability >= 0.001], hits)


def _rounded(values: Array) -> list[float]:
    rounded: list[float] = values.astype(float).round(6).tolist()
    return rounded
