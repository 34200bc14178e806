"""The contract of a fusion."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, TypeAlias

from retrieval.channels.base import Channel, Query
from retrieval.identity import Identity
from retrieval.storage import Stored
from retrieval.types import Array

BEST_LIKENESS = 0.9
"""Likeness alone scores no higher. The rest of the scale is kept for the very same recording."""

Channels: TypeAlias = Sequence[tuple[str, float, Channel]]
"""Name, weight and fitted channel."""


class Fusion(Stored, ABC):
    """A dataclass whose fields are its options in a preset."""

    scalable: ClassVar[bool] = False
    """A window's score does not depend on which others are scored, so a shortlist will do."""

    @abstractmethod
    def fuse(self, channels: Channels, query: Query, identity: Identity) -> dict[str, Array]:
        """Score ``identity.rows``: the part that each channel gives, and "identity". They add up to at most 1."""


def recognised_score(identity: Identity) -> Array:
    """Return what each window scores if it does hold the query's own recording."""
    score: Array = BEST_LIKENESS + (1 - BEST_LIKENESS) * identity.closeness
    return score
