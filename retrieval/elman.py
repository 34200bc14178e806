"""A small recurrent net (Elman, 1990), trained by back-propagation through time and Adam."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.linalg import batches, softmax
from retrieval.storage import Stored
from retrieval.types import Array

BATCH = 64
LARGEST_GRADIENT = 5


@dataclass(frozen=True)
class Elman(Stored):
    """``state = tanh(x inputs + state feedback + bias)`` at each step, and a softmax of the mean state.

    Sequences are ``(sequences, steps, values)``.
    """

    inputs: Array
    feedback: Array
    bias: Array
    outputs: Array
    prior: Array

    @classmethod
    def train(cls, sequences: Array, targets: Array, *, units: int, rate: float, epochs: int) -> Self:
        """Minimise the cross-entropy with ``targets``, ``(sequences, classes)``, whose row sums act as weights."""
        random = np.random.default_rng(0)
        values, classes = sequences.shape[2], targets.shape[1]
        start = [
            random.normal(size=(values, units)) / values**0.5,
            0.9 * np.linalg.qr(random.normal(size=(units, units))).Q,
            np.zeros(units),
            np.zeros((units, classes)),
            np.zeros(classes),
        ]
        parameters = [each.astype(np.float32) for each in start]
        net = cls(*parameters)
        moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
        orders = (random.permutation(len(sequences)) for _ in range(epochs))
        for step, rows in enumerate((order[batch] for order in orders for batch in batches(len(order), BATCH)), 1):
            gradients = net.gradients(sequences[rows], targets[rows])
            clipping = max(1.0, sum(float((each**2).sum()) for each in gradients) ** 0.5 / LARGEST_GRADIENT)
            for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
                mean += 0.1 * (gradient / clipping - mean)
                square += 0.001 * ((gradient / clipping) ** 2 - square)
                parameter -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        return net

    def probabilities(self, sequences: Array) -> Array:
        means = [self._states(sequences[batch]).mean(axis=0) for batch in batches(max(1, len(sequences)))]
        return softmax(np.concatenate(means) @ self.outputs + self.prior)

    def gradients(self, sequences: Array, targets: Array) -> list[Array]:
        """Return the gradient of the mean cross-entropy for each field, in their order."""
        states = self._states(sequences)
        pooled = states.mean(axis=0)
        surprise = softmax(pooled @ self.outputs + self.prior) * targets.sum(axis=1, keepdims=True) - targets
        surprise /= len(targets)
        direct = surprise @ self.outputs.T / len(states)
        errors = 1 - states * states
        errors[-1] *= direct
        for step in range(len(states) - 2, -1, -1):
            errors[step] *= direct + errors[step + 1] @ self.feedback.T
        return [
            np.tensordot(sequences, errors, ((1, 0), (0, 1))),
            np.tensordot(states[:-1], errors[1:], ((0, 1), (0, 1))),
            errors.sum(axis=(0, 1)),
            pooled.T @ surprise,
            surprise.sum(axis=0),
        ]

    def _states(self, sequences: Array) -> Array:
        """Return ``(steps, sequences, units)``."""
        states: Array = np.ascontiguousarray(sequences.swapaxes(0, 1)) @ self.inputs + self.bias
        np.tanh(states[0], out=states[0])
        for step in range(1, len(states)):
            np.tanh(states[step] + states[step - 1] @ self.feedback, out=states[step])
        return states
