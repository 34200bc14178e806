"""Scaling, reduction and selection. A step learns from training vectors and their classes, and returns a transform."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np

from retrieval.linalg import whitener
from retrieval.types import Array

Transform: TypeAlias = Callable[[Array], Array]
Step: TypeAlias = Callable[[Array, Array], Transform]
"""Give a step its options with ``functools.partial``: a recipe must survive pickling."""


def fit_steps(steps: Sequence[Step], vectors: Array, classes: Array) -> tuple[Transform, Array]:
    """Fit each step to the output of the last. Return the whole chain, and what it makes of ``vectors``."""
    transforms = []
    for step in steps:
        transforms.append(step(vectors, classes))
        vectors = transforms[-1](vectors)
    return lambda others: reduce(lambda values, transform: transform(values), transforms, others), vectors


def standardise(vectors: Array, classes: Array) -> Transform:
    """Give each value a mean of 0 and a deviation of 1. One that never varies becomes 0."""
    mean, deviation = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float)
    scale = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 1e-6 * np.abs(mean))
    return lambda others: ((others - mean) * scale).astype(np.float32)


def pca(vectors: Array, classes: Array, *, variance: float = 0.95) -> Transform:
    """Keep the fewest principal components that hold this share of the variance."""
    mean = vectors.mean(axis=0)
    _, singular, axes = np.linalg.svd(vectors - mean, full_matrices=False)
    held = np.cumsum(singular**2)
    kept = axes[: np.searchsorted(held, variance * held[-1]) + 1].T
    return lambda others: (others - mean) @ kept


def lda(vectors: Array, classes: Array, *, shrinkage: float = 0.1) -> Transform:
    """Project on Fisher's discriminants, one fewer than the classes. Shrinkage copes with having few sounds."""
    mean = vectors.mean(axis=0)
    centres = np.array([vectors[classes == each].mean(axis=0) for each in range(classes.max() + 1)])
    within = (vectors - centres[classes]).astype(float)
    sphering = whitener(within.T @ within / len(within), shrinkage=shrinkage)
    between = (centres - mean) @ sphering * np.sqrt(np.bincount(classes), dtype=np.float32)[:, None]
    axes = sphering @ np.linalg.svd(between, full_matrices=False).Vh[: len(centres) - 1].T
    return lambda others: (others - mean) @ axes


def most_informative(vectors: Array, classes: Array, *, count: int) -> Transform:
    """Keep the ``count`` values that share most information with the class."""
    kept = np.argsort(-mutual_information(vectors, classes), kind="stable")[:count]
    return lambda others: others[:, kept]


def mutual_information(vectors: Array, classes: Array, *, bins: int = 8) -> Array:
    """Return the bits that each column shares with the class, after cutting it into equally full bins."""
    edges = np.quantile(vectors, np.arange(1, bins) / bins, axis=0)
    levels = sum(vectors > edge for edge in edges)
    columns, kinds = vectors.shape[1], classes.max() + 1
    cells = (np.arange(columns) * bins + levels) * kinds + classes[:, None]
    joint = np.bincount(cells.ravel(), minlength=columns * bins * kinds).reshape(columns, bins, kinds) / len(vectors)
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    bits: Array = (joint * np.log2(ratio)).sum(axis=(1, 2))
    return bits
