"""The contract of a ranking channel, and what it is shown."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from retrieval.graph import Links, Placement
from retrieval.preset import Preset
from retrieval.space import Projected
from retrieval.storage import Stored
from retrieval.table import Table
from retrieval.types import Array


@dataclass(frozen=True)
class Library:
    """What has been worked out for every window by the time that channels are fitted."""

    preset: Preset
    table: Table
    projected: Projected
    links: Links
    likely_classes: Array
    """``(windows, up to 8)``: the likeliest classes, which are the given ones where there are any."""
    likelihoods: Array
    examples: float
    """How many labelled passages a typical class has."""
    scratch: Path | None
    """The folder for what outgrows memory."""


@dataclass(frozen=True)
class Text:
    """A description, seen from one library."""

    embedding: Array
    credit: float
    """How well it fits the windows that stand in for an example."""


@dataclass(frozen=True)
class Query:
    """A query, seen from one library. A long one has been pooled into a single point."""

    table: Table
    """Its own windows. A description has none."""
    weights: Array
    """How much each of its windows counts."""
    vector: Array
    captured: float
    """See ``Space.project``."""
    placement: Placement
    probabilities: Array
    """For each class of the library. They sum to the chance that the labels explain the query at all."""
    text: Text | None = None


class Channel(Stored, ABC):
    """A fitted channel is a dataclass of arrays. A preset's options arrive as keyword arguments of ``fit``."""

    costly: ClassVar[bool] = False
    """A costly channel scores only the windows that the others rate best, and needs the query's own audio."""

    gate: ClassVar[bool] = False
    """A gate scores only 0 or 1. Rank fusion puts the windows that pass it first."""

    scalable: ClassVar[bool] = False
    """Its work grows only with the rows that it is asked about, and it can be carried ``over`` to other windows.

    A preset with a channel that is not is always searched and fitted in full.
    """

    @classmethod
    @abstractmethod
    def fit(cls, library: Library) -> Self: ...

    @abstractmethod
    def scores(self, query: Query, rows: Array) -> Array:
        """Score those windows from 0 to 1."""

    def over(self, library: Library) -> Self:
        """Return the channel for other windows, with scores on the same scale."""
        return self.fit(library)

    def relevance(self, query: Query) -> float:
        """Return the share of its weight that the channel deserves for this query; the others divide the rest."""
        return float(query.text is None or not self.costly)
