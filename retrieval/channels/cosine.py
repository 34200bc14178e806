"""Plain closeness in the library's space, which orders the sounds within a class or cluster."""

from dataclasses import dataclass
from typing import Self

from retrieval.channels.base import Channel, Library, Query
from retrieval.types import Array


@dataclass(frozen=True)
class Cosine(Channel):
    @classmethod
    def fit(cls, library: Library) -> Self:
        return cls()

    def scores(self, query: Query, rows: Array | slice) -> Array:
        scores: Array = ((query.cosine[rows] + 1) / 2).clip(0, 1)
        return scores
