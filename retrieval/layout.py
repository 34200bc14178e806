"""Lay a library's sounds out on a plane, with like near like."""

from collections.abc import Callable

import numpy as np

from retrieval.linalg import batches, largest, softmax
from retrieval.types import Array

MOST_LANDMARKS = 2000


def embed(vectors: Array) -> Array:
    """Return t-SNE's positions for a few thousand unit vectors at most. This is the slow step."""
    from sklearn.manifold import TSNE

    distinct, copies = np.unique(vectors, axis=0, return_inverse=True)
    if len(distinct) < 5 or distinct.shape[1] < 2:
        angles = 2 * np.pi * copies / len(distinct)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    perplexity = min(20, (len(distinct) - 1) / 3)
    positions: Array = TSNE(perplexity=perplexity, max_iter=450, angle=0.7, random_state=0).fit_transform(distinct)
    return positions[copies]


def lay_out(vectors: Array, *, run: Callable[[Array], Array] = embed) -> Array:
    """Return ``(sounds, 2)`` from 0 to 1. ``run`` embeds the landmarks; other sounds settle beside their nearest."""
    random = np.random.default_rng(0)
    order = random.permutation(len(vectors))
    landmarks, others = np.sort(order[:MOST_LANDMARKS]), order[MOST_LANDMARKS:]
    positions = np.empty((len(vectors), 2))
    positions[landmarks] = marks = run(vectors[landmarks])
    spacing = np.ptp(marks, axis=0).max() / np.sqrt(len(marks)) + 1e-9
    for batch in batches(len(others)):
        nearest, cosine = largest(vectors[others[batch]] @ vectors[landmarks].T, 4)
        offsets = marks[nearest] - marks[nearest[:, :1]]
        # A landmark in another cluster must not drag a sound into the empty space between.
        weights = softmax(10 * cosine - np.linalg.norm(offsets, axis=2) / (2 * spacing))
        scatter = random.normal(0, spacing / 4, (len(nearest), 2))
        positions[others[batch]] = marks[nearest[:, 0]] + (weights[:, :, None] * offsets).sum(axis=1) + scatter
    positions -= (positions.max(axis=0) + positions.min(axis=0)) / 2
    scaled: Array = 0.5 + positions / (2 * np.abs(positions).max() + 1e-9)
    return scaled
