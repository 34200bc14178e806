"""Prospective labels (thesis, section 5.4.2): calibrated class probabilities from several fused experts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retrieval.calibration import fit_temperature
from retrieval.categorise import CATEGORIES
from retrieval.experts.base import Expert
from retrieval.graph import Placement
from retrieval.linalg import shares, softmax, unit
from retrieval.open_world import Familiarity
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.self_training import SHARPNESS, SMOOTHING, balance, self_train, smooth
from retrieval.storage import Stored
from retrieval.types import Array


@dataclass(frozen=True)
class Labeller(Stored):
    """Probabilities are ``(windows, classes)``. What a row lacks of 1 is the chance of a class that nobody labelled."""

    category_hint: float
    metric: Array
    experts: tuple[Expert, ...]
    trust: Array
    """Each expert's share of the fused score."""
    anchor_scores: Array
    offsets: Array
    temperature: float
    familiarity: Familiarity

    @classmethod
    def fit(
        cls, preset: Preset, vectors: Array, given: Array, *, categories: Array, passages: Array, anchors: Placement
    ) -> tuple[Labeller, Array]:
        """Fit to the anchors, and return their probabilities too, each as if its own label had been withheld."""
        labelled = given.any(axis=1)
        witnesses = _witnesses(given, passages)
        familiarity = Familiarity.fit(anchors, labelled=labelled, witnesses=witnesses)
        known = familiarity.known(anchors)
        inputs = _inputs(vectors, categories, preset.category_hint)
        rounds = preset.self_training_rounds
        syllabus = self_train(inputs, given, known=known, links=anchors.links, rounds=rounds)
        whitened = unit(inputs @ syllabus.metric)
        experts, opinions = zip(
            *(
                lookup("experts", part.name).fit(whitened, syllabus.targets, syllabus.weights, **part.options)
                for part in preset.experts
            ),
            strict=True,
        )
        trust = _trust(np.array(opinions)[:, witnesses], given[witnesses])
        scores = smooth(np.tensordot(trust, opinions, 1), given, anchors.links)
        labeller = cls(
            category_hint=preset.category_hint,
            metric=syllabus.metric,
            experts=experts,
            trust=trust,
            anchor_scores=np.where(labelled[:, None], given, scores),
            offsets=balance(SHARPNESS * scores, given, known) / np.float32(SHARPNESS),
            temperature=fit_temperature(
                inputs, given, known=known, links=anchors.links, passages=passages, rounds=rounds
            ),
            familiarity=familiarity,
        )
        return labeller, labeller._probabilities(scores, known)

    def predict(self, vectors: Array, *, categories: Array, placement: Placement) -> Array:
        whitened = unit(_inputs(vectors, categories, self.category_hint) @ self.metric)
        fused = sum(trust * expert.scores(whitened) for trust, expert in zip(self.trust, self.experts, strict=True))
        scores = (1 - QS) * fused + QS * placement.links.average(self.anchor_scores)
        return self._probabilities(scores, self.familiarity.known(placement))

    def _probabilities(self, scores: Array, known: Array) -> Array:
        probabilities: Array = softmax((scores + self.offsets) / self.temperature) * known[:, None]
        return probabilities


QS = 0.3


def _inputs(vectors: Array, categories: Array, hint: float) -> Array:
    """The category joins the vector as a hint. It is never a gate: many classes straddle categories."""
    return np.hstack([vectors, hint * np.eye(len(CATEGORIES), dtype=np.float32)[categories]])


def _witnesses(given: Array, passages: Array) -> Array:
    """Mark the labelled windows whose class is labelled in another passage as well."""
    rows, classes = np.nonzero(given)
    repeated = (
        np.bincount(np.unique(np.column_stack([classes, passages[rows]]), axis=0)[:, 0], minlength=given.shape[1]) > 1
    )
    witnesses: Array = given[:, repeated].any(axis=1)
    return witnesses


def _trust(opinions: Array, given: Array) -> Array:
    """Stack the experts (thesis, chapter 4) by least squares on held-out scores, drawn towards equal shares."""
    from scipy.optimize import nnls

    count = len(opinions)
    system = np.vstack([opinions.reshape(count, -1).T, TP * np.eye(count)])
    return shares(nnls(system, np.append(given, np.full(count, TP / count)))[0].astype(np.float32) + 1e-6)


TP = 3
