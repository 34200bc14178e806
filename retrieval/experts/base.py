"""The contract of an expert."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from retrieval.storage import Stored
from retrieval.types import Array


class Expert(Stored, ABC):
    """Estimates each class's share of a window from its unit vector. A fitted expert is a dataclass of arrays."""

    options: ClassVar[Mapping[str, Any]] = {}
    """The type of each option of ``fit`` that a preset file may set."""

    @classmethod
    @abstractmethod
    def fit(cls, vectors: Array, targets: Array, weights: Array, **options: Any) -> tuple[Self, Array]:
        """Learn ``targets``, ``(windows, classes)``, counting each window by its weight, which may be 0.

        Also return the score of each window as if it had been held out, which is what fusion and self-training use.
        """

    @abstractmethod
    def scores(self, vectors: Array) -> Array:
        """Return ``(windows, classes)``, on about the scale of the targets."""
