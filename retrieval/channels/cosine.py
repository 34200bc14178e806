"""Plain closeness in the library's space, which orders the sounds within a class or cluster."""

from dataclasses import dataclass
from typing import ClassVar, Self

from retrieval.channels.base import Channel, Library, Query
from retrieval.space import Projected
from retrieval.types import Array


@dataclass(frozen=True)
class Cosine(Channel):
    scalable: ClassVar[bool] = True

    projected: Projected

    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls(library.projected)

    def scores(self, query: Query, rows: Array) -> Array:
        scores: Array = ((self.projected.cosine(rows, query.vector, query.captured) + 1) / 2).clip(0, 1)
        return scores
