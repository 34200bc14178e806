"""Several experts, each on its own feature, and the system that fuses what they say (thesis, section 4.4)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from retrieval.systems.base import Classifier, Heard, Recipe, System, joined
from retrieval.systems.sources import Source
from retrieval.systems.steps import fit_steps, pca, standardise
from retrieval.systems.training import fit_on, out_of_fold
from retrieval.types import Array

BLIND_STEPS = {standardise, pca}
"""These ignore the classes. Any other step is fitted again for each held-out fold, or it would leak."""


class Opinions(NamedTuple):
    """``scores`` is ``(experts, sounds, classes)``. ``vectors`` is what each expert saw, ``(sounds, values)``."""

    scores: Array
    vectors: Sequence[Array]

    def correct(self, classes: Array) -> Array:
        """Return ``(experts, sounds)`` truth values."""
        return np.asarray(self.scores.argmax(axis=2) == classes)

    def of(self, experts: Sequence[int]) -> Self:
        return type(self)(self.scores[list(experts)], [self.vectors[each] for each in experts])


Ask: TypeAlias = Callable[[Sequence[Heard]], Opinions]
Verdict: TypeAlias = Callable[[Opinions], Array]
Fuser: TypeAlias = Callable[[Opinions, Array, Array], Verdict]
"""Learns from out-of-fold opinions, their true classes and their groups to give scores, ``(sounds, classes)``."""


@dataclass(frozen=True)
class Panel:
    experts: tuple[Recipe, ...]

    @property
    def sources(self) -> Sequence[Source]:
        return [source for expert in self.experts for source in expert.sources]

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> tuple[Ask, Opinions]:
        """Return the way to ask the fitted experts, and what they say of each training sound when it is held out.

        A fuser that saw them on their own training sounds would trust whichever had learnt those by heart.
        """
        classifiers, transforms, held_out, seen = [], [], [], []
        for expert, heard in zip(self.experts, self.divide(sounds), strict=True):
            classify, scores = expert.fit_held_out(heard, classes, groups)
            if set(expert.steps) - BLIND_STEPS:
                scores = out_of_fold(expert, heard, classes, groups)
            transform, vectors = fit_steps(expert.steps, joined(heard), classes)
            classifiers.append(classify)
            transforms.append(transform)
            held_out.append(scores)
            seen.append(vectors)

        def ask(others: Sequence[Heard]) -> Opinions:
            divided = self.divide(others)
            scores = [classify(heard) for classify, heard in zip(classifiers, divided, strict=True)]
            vectors = [transform(joined(heard)) for transform, heard in zip(transforms, divided, strict=True)]
            return Opinions(np.array(scores), vectors)

        return ask, Opinions(np.array(held_out), seen)

    def divide(self, sounds: Sequence[Heard]) -> list[list[Heard]]:
        """Give each expert what its own sources heard."""
        ends = np.cumsum([len(expert.sources) for expert in self.experts])
        return [[sound[start:end] for sound in sounds] for start, end in zip([0, *ends[:-1]], ends, strict=True)]


@dataclass(frozen=True)
class Fused(System):
    panel: Panel
    fuser: Fuser

    @property
    def sources(self) -> Sequence[Source]:
        return self.panel.sources

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        ask, held_out = self.panel.fit(sounds, classes, groups)
        verdict = self.fuser(held_out, classes, groups)
        return lambda others: verdict(ask(others))


@dataclass(frozen=True)
class Grouped(System):
    """Section 4.4.4: k-means halves the sounds by the best expert's feature, and each half gets its own ``system``."""

    system: Fused

    @property
    def sources(self) -> Sequence[Source]:
        return self.system.sources

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        from sklearn.cluster import KMeans

        panel = self.system.panel
        best = int(panel.fit(sounds, classes, groups)[1].correct(classes).sum(axis=1).argmax())
        transform, vectors = fit_steps(panel.experts[best].steps, joined(panel.divide(sounds)[best]), classes)
        halves = KMeans(min(2, len(np.unique(vectors, axis=0))), n_init=5, random_state=0).fit(vectors)
        members = (np.flatnonzero(halves.labels_ == half) for half in range(halves.n_clusters))
        classifiers = [fit_on(self.system, rows, sounds, classes, groups) for rows in members]

        def classify(others: Sequence[Heard]) -> Array:
            nearest = halves.predict(transform(joined(panel.divide(others)[best])))
            scores = np.zeros((len(others), classes.max() + 1), np.float32)
            for half, classifier in enumerate(classifiers):
                rows = np.flatnonzero(nearest == half)
                scores[rows] = classifier([others[row] for row in rows.tolist()])
            return scores

        return classify
