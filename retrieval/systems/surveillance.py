"""Audio surveillance: reassigned spectrograms, log-Gabor filters, mutual information and a grid-searched SVM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from retrieval.features.base import Description
from retrieval.preset import Part
from retrieval.systems.base import Classifier, Heard, Recipe, System
from retrieval.systems.sources import Extract, Source
from retrieval.systems.steps import most_informative, standardise
from retrieval.systems.training import out_of_fold
from retrieval.types import Array

SELECTED = 256

GRID = {
    "costs": [2.0**power for power in range(-5, 16, 2)],
    "gammas": [SELECTED * 2.0**power for power in range(-15, 4, 2)],
}
"""The paper's ranges in LIBSVM's usual steps. The SVM divides its gammas by the total variance, which is SELECTED."""


def _recipe(layout: str) -> Recipe:
    steps = (partial(most_informative, count=SELECTED), standardise)
    return Recipe((Extract("reassigned", {"layout": layout}),), Part("svm", GRID), steps)


@dataclass(frozen=True)
class BestBlock(System):
    """Run ``recipe`` on the one block of its feature that does best within the training folds, under ``trial``."""

    recipe: Recipe
    trial: Part

    @property
    def sources(self) -> Sequence[Source]:
        return self.recipe.sources

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        def correct(name: str) -> int:
            scores = out_of_fold(replace(self.recipe, expert=self.trial), _only(name, sounds), classes, groups)
            return int(np.sum(scores.argmax(axis=1) == classes))

        best = max(sounds[0][0].blocks, key=correct)
        classify = self.recipe.fit(_only(best, sounds), classes, groups)
        return lambda others: classify(_only(best, others))


def _only(name: str, sounds: Sequence[Heard]) -> list[Heard]:
    return [(Description({name: heard.blocks[name]}),) for (heard,) in sounds]


SINGLE = BestBlock(_recipe("single"), trial=Part("svm", {"costs": [10], "gammas": [0.5]}))
BANK = _recipe("bank")
PATCHES = _recipe("patches")
