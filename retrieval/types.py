"""The values that cross the border of this package. Importing them loads no numerical library."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:
    Array = Any

Seconds: TypeAlias = float
Hertz: TypeAlias = int
Category: TypeAlias = Literal["time-localised", "frequency-localised", "other"]


@dataclass(frozen=True)
class Window:
    """The analysis of one stretch of a sound. ``retrieval.packing`` says how ``data`` holds it."""

    start: Seconds
    end: Seconds
    category: Category
    data: bytes


@dataclass(frozen=True)
class Label:
    """A given label: on the whole sound or, with ``start`` and ``end``, on part of it."""

    name: str
    start: Seconds | None = None
    end: Seconds | None = None


@dataclass(frozen=True)
class Sound:
    """One sound of a library. ``key`` is the caller's name for it, and never influences a result.

    ``windows`` is read once, so a long recording can be streamed from wherever it is stored.
    """

    key: int
    windows: Iterable[Window]
    labels: Sequence[Label] = ()
    rejected: Collection[str] = ()
    """Labels that must never be predicted for it."""
    stamp: int = 0
    """A 64-bit number that changes with its audio. A model keeps it, so that the caller can tell what has changed."""


@dataclass(frozen=True)
class Prediction:
    """What the library takes a sound to be, judged by the other sounds' labels.

    ``label`` is None for "unknown". ``suspect`` marks a sound whose given label is contradicted by what it sounds
    like; ``label`` then holds the better fit.
    """

    label: str | None
    confidence: float | None
    suspect: bool = False


@dataclass(frozen=True)
class Hit:
    """One place in one sound. ``channels`` holds each channel's part of ``score``."""

    key: int
    start: Seconds
    end: Seconds
    score: float
    channels: Mapping[str, float]


@dataclass(frozen=True)
class Ranking:
    """The query's category, its prospective labels with their probabilities, and the hits, best first."""

    category: Category
    labels: Sequence[tuple[str, float]]
    hits: Sequence[Hit]


@dataclass(frozen=True, order=True)
class Stretch:
    """One entry of a recording's timeline. ``score`` runs from 0 to 1."""

    start: Seconds
    end: Seconds
    label: str
    score: float
