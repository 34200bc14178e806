"""Prospective labels (thesis, section 5.4.2): calibrated class probabilities from several fused experts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from retrieval.calibration import Calibration
from retrieval.categorise import CATEGORIES
from retrieval.experts.base import Expert
from retrieval.graph import Graph, Links
from retrieval.labellers.base import Labeller, Sample, Training, examples_per_class
from retrieval.linalg import batches, shares, unit
from retrieval.open_world import Familiarity, gather_evidence
from retrieval.registry import lookup
from retrieval.self_training import Course, self_train, settle
from retrieval.threads import in_parallel, together
from retrieval.types import Array

NEIGHBOURS_SAY = 0.1
"""The part of a new window's scores that comes from the anchors that it links to."""


@dataclass(frozen=True)
class Experts(Labeller):
    """The experts learn from the whole library, in its own space, and a window unlike every label is left unknown."""

    category_hint: float
    metric: Array
    experts: tuple[Expert, ...]
    trust: Array
    """Each expert's share of the fused score."""
    anchor_scores: Array
    scale: float
    offsets: Array
    calibration: Calibration
    familiarity: Familiarity

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, Array]:
        preset, graph, given = training.preset, training.graph, training.given
        labelled = given.sum(axis=1) > 0
        witnesses = given[:, examples_per_class(given, graph.passages) > 1].sum(axis=1) > 0
        links, evidence = _place_anchors(graph, labelled)
        familiarity = Familiarity.fit(evidence, labelled=labelled, witnesses=witnesses)
        inputs = _inputs(graph.vectors, training.table.categories[training.anchors], preset.category_hint)
        course = Course(inputs, given, familiarity.known(evidence), links, preset.self_training_rounds)
        syllabus = self_train(course)
        lesson = (unit(inputs @ syllabus.metric), syllabus.targets, syllabus.weights)
        learning = [partial(lookup("experts", part.name).fit, *lesson, **part.options) for part in preset.experts]
        *fitted, calibration = together(*learning, partial(Calibration.fit, course, graph.passages))
        trust = shares(np.array([part.weight for part in preset.experts], np.float32))
        verdict = settle(np.tensordot(trust, [held_out for _, held_out in fitted], 1), course)
        labeller = cls(
            category_hint=preset.category_hint,
            metric=syllabus.metric,
            experts=tuple(expert for expert, _ in fitted),
            trust=trust,
            anchor_scores=np.where(labelled[:, None], given, verdict.scores),
            scale=verdict.scale,
            offsets=verdict.offsets,
            calibration=calibration,
            familiarity=familiarity,
        )
        return labeller, labeller._probabilities(verdict.scores, course.known)

    def predict(self, sample: Sample) -> Array:
        placement = sample.placement
        whitened = unit(_inputs(sample.vectors, sample.categories, self.category_hint) @ self.metric)
        fused = np.tensordot(self.trust, [expert.scores(whitened) for expert in self.experts], 1)
        scores = (1 - NEIGHBOURS_SAY) * fused + NEIGHBOURS_SAY * placement.links.average(self.anchor_scores)
        return self._probabilities(
            scores, self.familiarity.known(gather_evidence(placement, self.familiarity.labelled))
        )

    def validation(self) -> tuple[float | None, int]:
        return self.calibration.accuracy, self.calibration.tested

    def _probabilities(self, scores: Array, known: Array) -> Array:
        probabilities: Array = self.calibration.apply(scores * self.scale + self.offsets) * known[:, None]
        return probabilities


def _place_anchors(graph: Graph, labelled: Array) -> tuple[Links, Array]:
    """See each anchor as a query would be seen: without its own passage."""

    def place(rows: slice) -> tuple[Links, Array]:
        placement = graph.place(graph.vectors[rows], graph.passages[rows])
        return placement.links, gather_evidence(placement, labelled)

    links, evidence = zip(*in_parallel(place, batches(len(labelled))), strict=True)
    return Links.join(links), np.concatenate(evidence)


def _inputs(vectors: Array, categories: Array, hint: float) -> Array:
    """The category joins the vector as a hint. It is never a gate: many classes straddle categories."""
    return np.hstack([vectors, hint * np.eye(len(CATEGORIES), dtype=np.float32)[categories]])
