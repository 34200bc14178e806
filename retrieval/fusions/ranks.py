"""Rank fusion (thesis, section 5.4.2), by Borda count: only each channel's order matters, not its scores."""

from dataclasses import dataclass

import numpy as np

from retrieval.channels.base import Query
from retrieval.fusions.base import BEST_LIKENESS, Channels, Fusion, recognised_score
from retrieval.identity import Identity
from retrieval.types import Array


@dataclass(frozen=True)
class Ranks(Fusion):
    """Gates decide the upper half of the scale, so a window that passes them all precedes every one that does not.

    The other channels share the rest by weight. Each one's part keeps its own order over all the windows allowed.
    """

    def fuse(self, channels: Channels, query: Query, identity: Identity) -> dict[str, Array]:
        recognised = identity.certainty > 0.5
        parts = {name: np.zeros(len(recognised)) for name, _, _ in channels}
        heard = [(name, weight * channel.relevance(query), channel) for name, weight, channel in channels]
        gates = {name: each.scores(query, identity.rows) for name, weight, each in heard if weight and each.gate}
        voters = [(name, weight, channel) for name, weight, channel in heard if weight and not channel.gate]
        scale = ~recognised * BEST_LIKENESS / (2 if gates else 1)
        for name in gates:
            parts[name] = scale * np.prod(list(gates.values()), axis=0) / len(gates)
        total = sum(weight for _, weight, _ in voters)
        for name, weight, channel in voters:
            parts[name] = scale * weight / total * standing(channel.scores(query, identity.rows))
        return parts | {"identity": recognised * recognised_score(identity)}


def standing(scores: Array) -> Array:
    """Return the share of the scores that each one beats, a tie counting as half: above 0 and below 1."""
    _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
    beaten: Array = (counts.cumsum() - counts / 2)[level] / len(scores)
    return beaten
