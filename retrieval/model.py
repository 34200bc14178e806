"""Everything fitted to one library. It is derived from the analyses and labels, and can always be rebuilt."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from retrieval import storage
from retrieval.graph import Graph
from retrieval.labellers.base import Labeller
from retrieval.shelf import Shelf
from retrieval.space import Space
from retrieval.types import Array

if TYPE_CHECKING:
    from retrieval.fusions.base import Fusion


@dataclass(frozen=True)
class LibraryModel(storage.Stored):
    """Nothing changes it once it is made, so any number of threads may search it."""

    space: Space
    graph: Graph
    anchor_keys: Array
    """The sound that each of the graph's nodes is a window of."""
    doubt: Array
    """For each anchor, the chance that it is not of its likeliest class."""
    classes: tuple[str, ...]
    labeller: Labeller | None
    examples: float
    """How many labelled passages a typical class has."""
    fusion: Fusion
    shelves: tuple[Shelf, ...]
    """The sounds that it was fitted to and then, if there are any, those that were added since."""
    lessons: str = ""
    """The caller's own note of the labels that it learnt from."""

    @property
    def accuracy(self) -> float | None:
        """How often a held-out label was predicted rightly, if any could be held out."""
        return self.labeller.validation()[0] if self.labeller else None

    @property
    def tested(self) -> int:
        """The number of labels that ``accuracy`` rests on."""
        return self.labeller.validation()[1] if self.labeller else 0

    @cached_property
    def keys(self) -> Array:
        """The keys of the current sounds, shelf by shelf."""
        return np.concatenate([shelf.keys[shelf.current()] for shelf in self.shelves])

    @cached_property
    def places(self) -> Array:
        """``(2, sounds)``: for each of ``keys``, the number of its shelf and its position there."""
        current = [shelf.current() for shelf in self.shelves]
        return np.array(
            [np.repeat(np.arange(len(current)), list(map(len, current))), np.concatenate(current)], np.int32
        )

    @cached_property
    def contents(self) -> str:
        """Equal for two models of one preset that hold the same sounds, whatever their labels."""
        stamps = np.concatenate([shelf.stamps[shelf.current()] for shelf in self.shelves])
        return hashlib.sha256(self.keys.tobytes() + stamps.tobytes()).hexdigest()

    def sound_vectors(self, positions: Array) -> Array:
        """Return one unit vector for each of some sounds, given by their positions in ``keys``."""
        vectors = np.empty((len(positions), self.space.axes.shape[1]), np.float32)
        numbers, sounds = self.places[:, positions]
        for number, shelf in enumerate(self.shelves):
            vectors[numbers == number] = shelf.sound_vectors(sounds[numbers == number])
        return vectors

    def save(self, path: Path) -> None:
        storage.write(self, path)

    def save_changes(self, path: Path, *, fitted: str) -> None:
        """Save only what ``retrieval.fit.amend`` changed of the model in the file named ``fitted``, beside it."""
        storage.write(_Changes(fitted, self.shelves[0].retired, self.shelves[1:]), path)

    @classmethod
    def load(cls, path: Path) -> LibraryModel:
        saved: LibraryModel | _Changes = storage.read(path)
        if isinstance(saved, LibraryModel):
            return saved
        return cls.load(path.with_name(saved.fitted)).amended(saved.retired, saved.added)

    def amended(self, retired: Array, added: tuple[Shelf, ...]) -> LibraryModel:
        return replace(self, shelves=(replace(self.shelves[0], retired=retired), *added))


@dataclass(frozen=True)
class _Changes(storage.Stored):
    fitted: str
    retired: Array
    added: tuple[Shelf, ...]
