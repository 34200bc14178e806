"""Lay a library's sounds out on a plane, with like near like."""

from collections.abc import Callable

import numpy as np

from retrieval.linalg import batches, largest, softmax
from retrieval.model import LibraryModel
from retrieval.threads import in_parallel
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


def lay_out(model: LibraryModel, *, run: Callable[[Array], Array] = embed) -> Array:
    """Place ``model.keys`` from 0 to 1. ``run`` embeds the landmarks; other sounds settle beside their nearest."""
    random = np.random.default_rng(0)
    order = random.permutation(len(model.keys))
    landmarks, others = np.sort(order[:MOST_LANDMARKS]), np.sort(order[MOST_LANDMARKS:])
    positions, vectors = np.empty((len(order), 2)), model.sound_vectors(landmarks)
    positions[landmarks] = marks = run(vectors)
    spacing = np.ptp(marks, axis=0).max() / np.sqrt(len(marks)) + 1e-9
    positions[others] = random.normal(0, spacing / 4, (len(others), 2))

    def settle(batch: slice) -> None:
        nearest, cosine = largest(model.sound_vectors(others[batch]) @ vectors.T, 4)
        offsets = marks[nearest] - marks[nearest[:, :1]]
        # A landmark in another cluster must not drag a sound into the empty space between.
        weights = softmax(10 * cosine - np.linalg.norm(offsets, axis=2) / (2 * spacing))
        positions[others[batch]] += marks[nearest[:, 0]] + (weights[:, :, None] * offsets).sum(axis=1)

    list(in_parallel(settle, batches(len(others))))
    positions -= (positions.max(axis=0) + positions.min(axis=0)) / 2
    scaled: Array = 0.5 + positions / (2 * np.abs(positions).max() + 1e-9)
    return scaled
