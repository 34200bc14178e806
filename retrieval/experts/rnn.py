"""A recurrent net that reads a vector as a sequence of frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from retrieval.elman import Elman
from retrieval.experts.learner import Learner
from retrieval.types import Array

UNITS, LEARNING_RATE = 80, 0.003
"""From the paper on situational awareness."""

STEPS, EPOCHS = 4, 40


@dataclass(frozen=True)
class Rnn(Learner):
    """Options: ``steps``, the number of equal frames that a vector is cut into, ``units`` and ``epochs``."""

    options: ClassVar[Mapping[str, Any]] = dict.fromkeys(("steps", "units", "epochs"), PositiveInt)

    net: Elman
    mean: Array
    scale: Array
    steps: int

    @classmethod
    def learn(cls, vectors: Array, targets: Array, **options: Any) -> Self:
        steps = options.get("steps", STEPS)
        sequences = _sequences(vectors, steps)
        mean, deviation = sequences.mean(axis=(0, 1)), sequences.std(axis=(0, 1))
        scale = 1 / (deviation + deviation.max() * 1e-3 + 1e-12)
        units, epochs = options.get("units", UNITS), options.get("epochs", EPOCHS)
        net = Elman.train((sequences - mean) * scale, targets, units=units, rate=LEARNING_RATE, epochs=epochs)
        return cls(net, mean, scale, steps)

    def scores(self, vectors: Array) -> Array:
        return self.net.probabilities((_sequences(vectors, self.steps) - self.mean) * self.scale)


def _sequences(vectors: Array, steps: int) -> Array:
    padded = np.pad(vectors.astype(np.float32), ((0, 0), (0, -vectors.shape[1] % steps)))
    return padded.reshape(len(vectors), steps, padded.shape[1] // steps)
