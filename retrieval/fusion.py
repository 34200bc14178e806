"""Fuse the channels into one score for each window.

Each channel's score means the same for every query, so scores are fused, not ranks: a weak best match stays weak.
"""

import numpy as np

from retrieval.channels.base import Query
from retrieval.channels.description import DescriptionMatch
from retrieval.identity import Identity
from retrieval.linalg import largest, shares
from retrieval.model import LibraryModel
from retrieval.types import Array

SHORTLIST = 200
BEST_LIKENESS = 0.9
"""Likeness alone scores no higher. The rest of the scale is kept for the very same recording."""


def fuse(model: LibraryModel, query: Query, identity: Identity) -> dict[str, Array]:
    """Return each channel's part of each window's score. The parts add up to the score."""
    weights, total = _weigh(model, query)
    scale = BEST_LIKENESS / total * (1 - identity.certainty)
    parts = {name: np.zeros_like(scale) for name, _, _ in model.channels}
    parts["identity"] = identity.certainty * (BEST_LIKENESS + (1 - BEST_LIKENESS) * identity.closeness)
    for costly in (False, True):
        rows = largest(np.sum(list(parts.values()), axis=0), SHORTLIST)[0] if costly else slice(None)
        for weight, (name, _, channel) in zip(weights, model.channels, strict=True):
            if weight and channel.costly == costly:
                parts[name][rows] = weight * scale[rows] * channel.scores(query, rows)
    return parts


def _weigh(model: LibraryModel, query: Query) -> tuple[list[float], float]:
    """Return each channel's weight, and the total of which those are shares.

    Beside a description, the other channels share a weight of 1, so that labels never outweigh the words. They see
    only its stand-ins, and so earn that weight only as far as those fit it.
    """
    weights = [weight * channel.relevance(query) for _, weight, channel in model.channels]
    if query.text is None:
        return weights, sum(weights)
    direct = np.array([isinstance(channel, DescriptionMatch) for _, _, channel in model.channels])
    own, others = np.array(weights) * direct, np.array(weights) * ~direct
    return (own + query.text.credit * shares(others)).tolist(), float(own.sum()) + 1
