"""A weighted mean of the channels' scores.

Each channel's score means the same for every query, so scores are fused, not ranks: a weak best match stays weak.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from retrieval.channels.base import Query
from retrieval.channels.description import DescriptionMatch
from retrieval.fusions.base import BEST_LIKENESS, Channels, Fusion, recognised_score
from retrieval.identity import Identity
from retrieval.linalg import largest, shares
from retrieval.types import Array

FINALISTS = 200
"""Costly channels score so many windows."""


@dataclass(frozen=True)
class Weighted(Fusion):
    scalable: ClassVar[bool] = True

    def fuse(self, channels: Channels, query: Query, identity: Identity) -> dict[str, Array]:
        weights, total = _weigh(channels, query)
        scale = BEST_LIKENESS / (total or 1) * (1 - identity.certainty)
        parts = {name: np.zeros_like(scale) for name, _, _ in channels}
        parts["identity"] = identity.certainty * recognised_score(identity)
        for costly in (False, True):
            for weight, (name, _, channel) in zip(weights, channels, strict=True):
                if weight and channel.costly == costly:
                    at = largest(sum(parts.values(), np.zeros(1)), FINALISTS)[0] if costly else slice(None)
                    parts[name][at] = weight * scale[at] * channel.scores(query, identity.rows[at])
        return parts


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
