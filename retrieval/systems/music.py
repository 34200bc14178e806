"""Segmentation, EMFCC-EPNCC and a probabilistic neural network: music or not, then the instrument."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.preset import Part
from retrieval.systems.base import Classifier, Heard, Recipe, System, joined
from retrieval.systems.sources import Extract, Source
from retrieval.systems.steps import fit_steps
from retrieval.systems.training import fit_on
from retrieval.types import Array


@dataclass(frozen=True)
class TwoLevels(System):
    """One classifier tells the class "not music" from all others, and a second names the instrument.

    Systems see no class names. Unless ``not_music`` gives its number, it is the most varied class: the one that
    holds everything else. The side that wins the first decision ranks above the other.
    """

    recipe: Recipe
    not_music: int | None = None

    @property
    def sources(self) -> Sequence[Source]:
        return self.recipe.sources

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        other = self.not_music
        if other is None:
            other = most_varied(fit_steps(self.recipe.steps, joined(sounds), classes)[1], classes)
        first = self.recipe.fit(sounds, (classes != other).astype(int), groups)
        second = fit_on(self.recipe, np.flatnonzero(classes != other), sounds, classes, groups)

        def classify(others: Sequence[Heard]) -> Array:
            music = first(others)[:, 1]
            scores = second(others)
            scores *= (music / scores.max(axis=1))[:, None]
            scores[:, other] = 1 - music
            return scores

        return classify


def most_varied(vectors: Array, classes: Array) -> int:
    """Return the class whose sounds have the greatest sum of squared distances from their mean."""
    members = (vectors[classes == each] for each in range(classes.max() + 1))
    return int(np.argmax([len(rows) * rows.var(axis=0).sum() for rows in members]))


PNN = TwoLevels(Recipe((Extract("emfcc-epncc"),), Part("pnn")))
