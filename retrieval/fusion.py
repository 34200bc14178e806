"""Fuse the channels into one score for each window.

Each channel's score means the same for every query, so scores are fused, not ranks: a weak best match stays weak.
"""

import numpy as np

from retrieval.channels.base import Query
from retrieval.identity import Identity
from retrieval.linalg import largest
from retrieval.model import LibraryModel
from retrieval.types import Array

SHORTLIST = 200
BEST_LIKENESS = 0.9
"""Likeness alone scores no higher. The rest of the scale is kept for the very same recording."""


def fuse(model: LibraryModel, query: Query, identity: Identity) -> dict[str, Array]:
    """Return each channel's part of each window's score. The parts add up to the score."""
    weights = [weight * channel.relevance(query) for _, weight, channel in model.channels]
    scale = BEST_LIKENESS / sum(weights) * (1 - identity.certainty)
    parts = {name: np.zeros_like(scale) for name, _, _ in model.channels}
    parts["identity"] = identity.certainty * (BEST_LIKENESS + (1 - BEST_LIKENESS) * identity.closeness)
    for costly in (False, True):
        rows = largest(np.sum(list(parts.values()), axis=0), SHORTLIST)[0] if costly else slice(None)
        for weight, (name, _, channel) in zip(weights, model.channels, strict=True):
            if weight and channel.costly == costly:
                parts[name][rows] = weight * scale[rows] * channel.scores(query, rows)
    return parts
