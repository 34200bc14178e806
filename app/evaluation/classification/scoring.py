"""How well a system classified."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retrieval.types import Array, Seconds

NO_ANSWER = -1


@dataclass(frozen=True)
class Outcome:
    """The scores, ``(sounds, classes)``, of every tested sound. Only a class with a finite score counts as proposed.

    Of equal scores the earlier class wins. Times are CPU times; ``seconds_per_clip`` is what it takes to extract the
    features of one decoded sound and to classify it.
    """

    classes: Sequence[str]
    truth: Array
    folds: Sequence[str]
    scores: Array
    extraction_seconds: Seconds = 0
    training_seconds: Seconds = 0
    testing_seconds: Seconds = 0
    seconds_per_clip: Seconds = 0

    @cached_property
    def _ranking(self) -> Array:
        """Each sound's proposed classes, best first, followed by ``NO_ANSWER``."""
        proposed = np.isfinite(self.scores)
        order = np.argsort(np.where(proposed, -self.scores, np.inf), kind="stable")
        return np.where(np.take_along_axis(proposed, order, axis=1), order, NO_ANSWER)

    @property
    def right(self) -> Array:
        right: Array = self._ranking[:, 0] == self.truth
        return right

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def class_weighted_accuracy(self) -> float:
        """The mean of the tested classes' accuracies, so that a small class counts as much as a large one."""
        return float(np.mean([self.right[self.truth == each].mean() for each in np.unique(self.truth)]))

    @property
    def mean_average_precision(self) -> float:
        """The mean over sounds of the average precision of their ranked classes: one over the true class's rank."""
        return float(np.mean((self._ranking == self.truth[:, None]) @ (1 / np.arange(1, len(self.classes) + 1))))

    @property
    def fold_accuracies(self) -> dict[str, float]:
        folds = np.array(self.folds)
        return {fold: float(self.right[folds == fold].mean()) for fold in dict.fromkeys(self.folds)}

    @property
    def confusion(self) -> Array:
        """Counts, with a row for each true class and a column for each answer. A last column counts no answer."""
        counts = np.zeros((len(self.classes), len(self.classes) + 1), int)
        np.add.at(counts, (self.truth, self._ranking[:, 0]), 1)
        return counts

    @property
    def seconds(self) -> Seconds:
        return self.extraction_seconds + self.training_seconds + self.testing_seconds
