"""Classifier training as published (thesis, section 5.4.1): one classifier for each category, trained iteratively."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.categorise import CATEGORIES
from retrieval.experts.base import Expert
from retrieval.labellers.base import Labeller, Sample, Training
from retrieval.linalg import shares
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.storage import Stored
from retrieval.types import Array


@dataclass(frozen=True)
class Classifier(Stored):
    """The preset's experts, on some columns of the features."""

    columns: Array
    mean: Array
    deviation: Array
    experts: tuple[Expert, ...]
    trust: Array

    @classmethod
    def fit(
        cls, preset: Preset, features: Array, given: Array, *, columns: Array, confidence: float
    ) -> tuple[Self, Array]:
        """Each round adopts the unlabelled windows that are predicted with ``confidence``, and learns again."""
        chosen = features[:, columns]
        mean, deviation = chosen.mean(axis=0), chosen.std(axis=0) + 1e-6
        inputs, targets = _inputs(chosen, mean, deviation), given.copy()
        trust = shares(np.array([part.weight for part in preset.experts], np.float32))
        for _ in range(preset.self_training_rounds + 1):
            taught = targets.any(axis=1)
            lesson = (inputs, targets, taught.astype(np.float32))
            fitted = [lookup("experts", part.name).fit(*lesson, **part.options) for part in preset.experts]
            probabilities = _blend(trust, [held_out for _, held_out in fitted])
            adopted = np.flatnonzero(~taught & (probabilities.max(axis=1) >= confidence))
            if not len(adopted):
                break
            targets[adopted, probabilities[adopted].argmax(axis=1)] = 1
        return cls(columns, mean, deviation, tuple(expert for expert, _ in fitted), trust), probabilities

    def predict(self, features: Array) -> Array:
        inputs = _inputs(features[:, self.columns], self.mean, self.deviation)
        return _blend(self.trust, [expert.scores(inputs) for expert in self.experts])


@dataclass(frozen=True)
class ByCategory(Labeller):
    """A window is seen only by its own category's classifier, which knows only the classes labelled there.

    A category in which nothing is labelled gets a classifier that learns from the whole library.
    """

    classifiers: tuple[Classifier, ...]
    classes: int

    @classmethod
    def fit(
        cls,
        training: Training,
        *,
        time_localised: Sequence[str] = (),
        frequency_localised: Sequence[str] = (),
        other: Sequence[str] = (),
        confidence: float = 0.5,
    ) -> tuple[Self, Array]:
        """The first three options name the features of each category's classifier; none means all."""
        table, given = training.table, training.given
        features, categories = table.features.take(training.anchors), table.categories[training.anchors]
        classifiers, probabilities = [], np.zeros_like(given)
        for category, names in enumerate((time_localised, frequency_localised, other)):
            own = categories == category
            rows = own if given[own].any() else np.ones_like(own)
            columns = table.columns(training.preset, names)
            classifier, held_out = Classifier.fit(
                training.preset, features[rows], given[rows], columns=columns, confidence=confidence
            )
            classifiers.append(classifier)
            probabilities[own] = held_out[own[rows]]
        return cls(tuple(classifiers), given.shape[1]), probabilities

    def predict(self, sample: Sample) -> Array:
        probabilities = np.zeros((len(sample.categories), self.classes), np.float32)
        if sample.features:
            features = sample.features()
            for category in range(len(CATEGORIES)):
                if (own := sample.categories == category).any():
                    probabilities[own] = self.classifiers[category].predict(features[own])
        return probabilities


def _inputs(features: Array, mean: Array, deviation: Array) -> Array:
    """Standardise to about the unit length that experts expect. Only an outlier's length is cut."""
    scores = (features - mean) / deviation / np.float32(len(mean) ** 0.5)
    inputs: Array = scores / np.maximum(1, np.linalg.norm(scores, axis=1, keepdims=True) / 2)
    return inputs


def _blend(trust: Array, scores: Sequence[Array]) -> Array:
    return shares(np.tensordot(trust, np.array(scores), 1).clip(0)).astype(np.float32)
