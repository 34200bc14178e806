"""The contract of a system, and the recipe that most systems are.

A system names its sources. Whoever runs it reads each source once for each sound, and hands over arrays only: no file
name, path or class name reaches a system.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from retrieval.experts.base import Expert
from retrieval.features.base import Description
from retrieval.preset import Part
from retrieval.registry import lookup
from retrieval.systems.sources import Extract, Source
from retrieval.systems.steps import Step, fit_steps, standardise
from retrieval.types import Array

Heard: TypeAlias = tuple[Any, ...]
"""What each of a system's sources made of one sound, in their order. An ``Extract`` makes a ``Description``."""

Classifier: TypeAlias = Callable[[Sequence[Heard]], Array]
"""Returns scores, ``(sounds, classes)``. The highest wins, and a class at minus infinity is not proposed at all."""


class System(ABC):
    """A way to learn classes from labelled sounds. It holds no fitted state, and can be pickled."""

    @property
    @abstractmethod
    def sources(self) -> Sequence[Source]: ...

    @abstractmethod
    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        """Learn ``classes``, a number for each sound. There are at least two, numbered from 0 without a gap.

        ``groups`` numbers each sound's fold. Clips of one recording share a fold, so any validation should hold
        groups out whole, as ``retrieval.experts.validation.splits`` does.
        """


@dataclass(frozen=True)
class Recipe(System):
    """Join the blocks of ``features`` into one vector, pass it through ``steps``, and ask ``expert``."""

    features: tuple[Extract, ...]
    expert: Part
    steps: tuple[Step, ...] = (standardise,)

    @property
    def sources(self) -> Sequence[Source]:
        return self.features

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        return self.fit_held_out(sounds, classes, groups)[0]

    def fit_held_out(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> tuple[Classifier, Array]:
        """Also return each training sound's scores as if the expert, though not the steps, had never seen it."""
        transform, vectors = fit_steps(self.steps, joined(sounds), classes)
        expert, held_out = fit_expert(self.expert, vectors, classes, groups)
        return lambda others: expert.scores(transform(joined(others))), held_out


def joined(sounds: Sequence[Sequence[Description]]) -> Array:
    """Return ``(sounds, values)``: every block of every description of a sound, end to end."""
    rows = [np.concatenate([block for each in sound for block in each.blocks.values()]) for sound in sounds]
    return np.array(rows, np.float32)


def fit_expert(part: Part, vectors: Array, classes: Array, groups: Array | None = None) -> tuple[Expert, Array]:
    """Fit a registered expert to hard classes, and return it with its held-out scores."""
    targets = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    kind: type[Expert] = lookup("experts", part.name)
    return kind.fit(vectors, targets, np.ones(len(vectors), np.float32), groups=groups, **part.options)
