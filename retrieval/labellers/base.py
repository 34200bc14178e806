"""The contract of a labeller, and what it is shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from retrieval.graph import Graph, Placement
from retrieval.preset import Preset
from retrieval.storage import Stored
from retrieval.table import Table
from retrieval.types import Array


@dataclass(frozen=True)
class Training:
    """What there is to learn from."""

    preset: Preset
    table: Table
    anchors: Array
    """The rows of ``table`` that ``graph`` and ``given`` describe."""
    graph: Graph
    given: Array
    """``(anchors, classes)`` shares, zero where unlabelled."""


@dataclass(frozen=True)
class Sample:
    """Windows to be labelled, with a row each."""

    vectors: Array
    categories: Array
    placement: Placement
    features: Callable[[], Array] | None
    """Reads their features as analysed, which few labellers need. A description has none."""


class Labeller(Stored, ABC):
    """Probabilities are ``(windows, classes)``. What a row lacks of 1 is the chance of a class that nobody labelled.

    A fitted labeller is a dataclass of arrays. A preset's options arrive as keyword arguments of ``fit``.
    """

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> tuple[Self, Array]:
        """Fit to the anchors, and return their probabilities too, each as if its own label had been withheld."""

    @abstractmethod
    def predict(self, sample: Sample) -> Array: ...

    def validation(self) -> tuple[float | None, int]:
        """Return how often a held-out label was predicted rightly, and how many were held out, if that is known."""
        return None, 0


def examples_per_class(given: Array, passages: Array) -> Array:
    """Count the passages in which each class is labelled."""
    rows, classes = np.nonzero(given)
    return np.bincount(np.unique(np.column_stack([classes, passages[rows]]), axis=0)[:, 0], minlength=given.shape[1])
