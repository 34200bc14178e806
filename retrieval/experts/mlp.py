"""A feed-forward network with one hidden layer. scikit-learn trains it; it is kept as arrays."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from retrieval.experts.learner import Learner
from retrieval.linalg import softmax
from retrieval.types import Array

HIDDEN = 30
EPOCHS = 100
PENALTY = 1.0


@dataclass(frozen=True)
class Mlp(Learner):
    """Options: the number of ``hidden`` tanh units, and the rows' ``groups``."""

    options: ClassVar[Mapping[str, Any]] = {"hidden": PositiveInt}

    scale: float
    hidden_weights: Array
    hidden_biases: Array
    output_weights: Array
    output_biases: Array
    classes: Array
    width: int

    @classmethod
    def learn(cls, vectors: Array, targets: Array, **options: Any) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        scale = 1 / (float(np.sqrt(np.mean(vectors**2))) or 1)
        network = MLPClassifier([options.get("hidden", HIDDEN)], "tanh", alpha=PENALTY, max_iter=EPOCHS, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(vectors * scale, targets.argmax(axis=1))
        (first, second), (first_biases, second_biases) = network.coefs_, network.intercepts_
        if len(network.classes_) == 2:  # Two classes share one logistic output.
            second, second_biases = np.pad(second, [(0, 0), (1, 0)]), np.pad(second_biases, (1, 0))
        return cls(scale, first, first_biases, second, second_biases, network.classes_, targets.shape[1])

    def scores(self, vectors: Array) -> Array:
        hidden = np.tanh(vectors * self.scale @ self.hidden_weights + self.hidden_biases)
        scores = np.zeros((len(vectors), self.width), np.float32)
        scores[:, self.classes] = softmax(hidden @ self.output_weights + self.output_biases)
        return scores
