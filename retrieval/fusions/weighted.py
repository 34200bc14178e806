"""A weighted mean of the channels' scores.

Each channel's score means the same for every query, so scores are fused, not ranks: a weak best match stays weak.
"""

from dataclasses import dataclass

import numpy as np

from retrieval.channels.base import Query
from retrieval.channels.description import DescriptionMatch
from retrieval.fusions.base import BEST_LIKENESS, Channels, Fusion, recognised_score
from retrieval.identity import Identity
from retrieval.linalg import largest, shares
from retrieval.types import Array

SHORTLIST = 200


@dataclass(frozen=True)
class Weighted(Fusion):
    def fuse(self, channels: Channels, query: Query, identity: Identity) -> dict[str, Array]:
        weights, total = _weigh(channels, query)
        scale = BEST_LIKENESS / (total or 1) * (1 - identity.certainty)
        parts = {name: np.zeros_like(scale) for name, _, _ in channels}
        parts["identity"] = identity.certainty * recognised_score(identity)
        for costly in (False, True):
            rows = _shortlist(parts, query) if costly else slice(None)
            for weight, (name, _, channel) in zip(weights, channels, strict=True):
                if weight and channel.costly == costly:
                    parts[name][rows] = weight * scale[rows] * channel.scores(query, rows)
        return parts


def _shortlist(parts: dict[str, Array], query: Query) -> Array:
    scores = np.sum(list(parts.values()), axis=0)
    return largest(scores if query.allowed is None else scores + query.allowed, SHORTLIST)[0]


def _weigh(channels: Channels, query: Query) -> tuple[list[float], float]:
    """Return each channel's weight, and the total of which those are shares.

    Beside a description, the other channels share a weight of 1, so that labels never outweigh the words. They see
    only its stand-ins, and so earn that weight only as far as those fit it.
    """
    weights = [weight * channel.relevance(query) for _, weight, channel in channels]
    if query.text is None:
        return weights, sum(weights)
    direct = np.array([isinstance(channel, DescriptionMatch) for _, _, channel in channels])
    own, others = np.array(weights) * direct, np.array(weights) * ~direct
    return (own + query.text.credit * shares(others)).tolist(), float(own.sum()) + 1
