"""Stage II (thesis, section 5.4.2): rank a library against a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.categorise import CATEGORIES, prevailing
from retrieval.channels.base import Query, Text
from retrieval.channels.description import DescriptionMatch
from retrieval.errors import QueryError
from retrieval.hits import best_windows, locate
from retrieval.identity import Identity, recognise
from retrieval.labellers.base import Sample
from retrieval.linalg import shares, unit
from retrieval.model import LibraryModel
from retrieval.preset import NEEDS_CLAP
from retrieval.steering import Parts, Steering, blend, repel, total, with_keywords
from retrieval.table import Table
from retrieval.teaching import prominence, reported
from retrieval.types import Array, Category, Hit, Ranking, Window

PROSPECTIVE_LABELS = 5
STAND_INS, SHARPNESS = 5, 4
"""The best windows of so many sounds stand in for an example, each weighted by its fit to this power."""

_NONE = Steering()


@dataclass(frozen=True)
class Example:
    """Windows in a library's space, and how much each counts: a query's own, or those that stand in for a text."""

    table: Table
    vectors: Array
    captured: Array
    weights: Array
    category: Category
    identity: Identity
    text: Text | None = None


def search(
    model: LibraryModel, windows: Sequence[Window], *, limit: int, every_hit: bool = False, steering: Steering = _NONE
) -> Ranking:
    """Return the best place in each sound or, with ``every_hit``, all places that do not overlap a better one."""
    return _rank(model, _from_audio(model, windows), steering, limit=limit, every_hit=every_hit)


def search_text(
    model: LibraryModel, embedding: Array, *, limit: int, every_hit: bool = False, steering: Steering = _NONE
) -> Ranking:
    """The same for a description, given its ``embedding`` from ``retrieval.analysis.text_embedder``."""
    return _rank(model, _from_text(model, embedding), steering, limit=limit, every_hit=every_hit)


def _rank(model: LibraryModel, example: Example, steering: Steering, *, limit: int, every_hit: bool) -> Ranking:
    """The query path: score and fuse for each example, steer, choose, locate."""
    allowed = steering.allowed_windows(model)
    query, parts = _score(model, example, allowed)
    more, less = (
        [_score(model, _from_audio(model, windows), allowed)[1] for windows in examples]
        for examples in (steering.more, steering.less)
    )
    parts = with_keywords(repel(blend([parts, *more]), less), model, steering.keywords)
    scores = total(parts)
    rows = best_windows(model, scores, limit=limit, every_hit=every_hit, allowed=allowed)
    spans = model.spans[rows] if example.text else locate(model, query, example.identity, rows)
    return Ranking(example.category, _labels(model, query.probabilities), _hits(model, rows, spans, scores, parts))


def _score(model: LibraryModel, example: Example, allowed: Array | None) -> tuple[Query, Parts]:
    """Pool an example, place it among its neighbours, give it prospective labels, and fuse the channels' scores."""
    pooled = unit(example.weights @ example.vectors)[None].astype(np.float32)
    placement = model.graph.place(pooled)
    probabilities = np.zeros(len(model.classes), np.float32)
    if model.labeller:
        categories = np.array([CATEGORIES.index(example.category)])
        features = None if example.text else lambda: example.weights[None] @ example.table.features[:]
        probabilities = model.labeller.predict(Sample(pooled, categories, placement, features))[0]
        probabilities *= reported(model.classes)
    cosine = model.cosine(pooled[0], float(example.weights @ example.captured))
    query = Query(example.table, example.weights, cosine, placement, probabilities, example.text, allowed)
    return query, model.fusion.fuse(model.channels, query, example.identity)


def _from_audio(model: LibraryModel, windows: Sequence[Window]) -> Example:
    table = Table.of([windows])
    weights = shares(prominence(table.levels)) if len(table) > 1 else np.ones(1, np.float32)
    vectors, captured = model.space.project(table.features)
    identity = recognise(model, table, vectors=vectors, captured=captured, weights=weights)
    return Example(table, vectors, captured, weights, prevailing(window.category for window in windows), identity)


def _from_text(model: LibraryModel, embedding: Array) -> Example:
    channel = next((channel for _, _, channel in model.channels if isinstance(channel, DescriptionMatch)), None)
    if channel is None:
        raise QueryError(NEEDS_CLAP)
    fit = channel.compare(embedding)
    rows = best_windows(model, fit, limit=STAND_INS, every_hit=False)
    weights = shares((fit[rows] / fit[rows[0]]) ** SHARPNESS)
    category = CATEGORIES[np.bincount(channel.categories[rows], weights).argmax()]
    unrecognised = Identity(np.zeros_like(fit), np.zeros_like(fit), np.full(len(fit), np.nan))
    text = Text(fit, float(weights @ fit[rows]))
    return Example(Table.empty(), model.vectors[rows], model.captured[rows], weights, category, unrecognised, text)


def _hits(model: LibraryModel, rows: Array, spans: Array, scores: Array, parts: Parts) -> list[Hit]:
    columns = (_rounded(part[rows]) for part in parts.values())
    return [
        Hit(key, start, end, score, dict(zip(parts, shares_, strict=True)))
        for key, (start, end), score, *shares_ in zip(
            model.keys[model.sound[rows]].tolist(),
            spans.round(3).tolist(),
            _rounded(scores[rows]),
            *columns,
            strict=True,
        )
    ]


def _labels(model: LibraryModel, probabilities: Array) -> list[tuple[str, float]]:
    likeliest = np.argsort(-probabilities, kind="stable")[:PROSPECTIVE_LABELS]
    labels = [(model.classes[column], min(1.0, round(float(probabilities[column]), 4))) for column in likeliest]
    return [(name, probability) for name, probability in labels if probability >= 0.001]


def _rounded(values: Array) -> list[float]:
    rounded: list[float] = values.astype(float).round(6).tolist()
    return rounded
