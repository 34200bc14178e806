"""Everything fitted to one library. It is derived from the analyses and labels, and can always be rebuilt."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from retrieval import storage
from retrieval.channels.base import Channel
from retrieval.fingerprint import Fingerprints
from retrieval.graph import Graph
from retrieval.labellers.base import Labeller
from retrieval.linalg import unit
from retrieval.space import Space
from retrieval.types import Array

if TYPE_CHECKING:
    from retrieval.fusions.base import Fusion


@dataclass(frozen=True)
class LibraryModel(storage.Stored):
    """Nothing changes it once it is made, so any number of threads may search it."""

    keys: Array
    """The caller's key of each sound."""
    bounds: Array
    """The first window of each sound, and then the number of windows."""
    sound: Array
    spans: Array
    vectors: Array
    captured: Array
    anchors: Array
    """The windows that are the graph's nodes."""
    doubt: Array
    """For each anchor, the chance that it is not of its likeliest class."""
    space: Space
    graph: Graph
    classes: tuple[str, ...]
    labeller: Labeller | None
    fingerprints: Fingerprints
    channels: tuple[tuple[str, float, Channel], ...]
    """Name, weight and fitted channel."""
    fusion: Fusion

    @property
    def accuracy(self) -> float | None:
        """How often a held-out label was predicted rightly, if any could be held out."""
        return self.labeller.validation()[0] if self.labeller else None

    @property
    def tested(self) -> int:
        """The number of labels that ``accuracy`` rests on."""
        return self.labeller.validation()[1] if self.labeller else 0

    def cosine(self, vector: Array, captured: float) -> Array:
        """Return a query's closeness to every window.

        The axes of a small library miss most of an unfamiliar query, and what is left can point anywhere. So the
        cosine is discounted where less is captured of the query than of the window.
        """
        cosine: Array = self.vectors @ vector * np.minimum(1, np.float32(captured) / self.captured)
        return cosine

    def sound_vectors(self) -> Array:
        """Return one unit vector for each sound: the mean of its windows."""
        return unit(np.add.reduceat(self.vectors, self.bounds[:-1]))

    def save(self, path: Path) -> None:
        storage.write(self, path)

    @classmethod
    def load(cls, path: Path) -> LibraryModel:
        model: LibraryModel = storage.read(path)
        return model
