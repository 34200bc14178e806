"""Small pieces of linear algebra that the fitted parts share. Rows are observations throughout."""

from collections.abc import Iterator

import numpy as np

from retrieval.types import Array


def unit(vectors: Array) -> Array:
    """Scale each row to unit length. A row of zeros stays as it is."""
    scaled: Array = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-9))
    return scaled


def shares(values: Array) -> Array:
    """Scale each row to sum to 1. A row of zeros stays as it is."""
    scaled: Array = values / (values.sum(axis=-1, keepdims=True) + np.float32(1e-20))
    return scaled


def softmax(scores: Array) -> Array:
    return shares(np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -40)))


def ramp(values: Array, low: float, high: float) -> Array:
    """Rise from 0 at ``low`` to 1 at ``high``."""
    risen: Array = np.clip((values - low) / (high - low), 0, 1)
    return risen


def largest(scores: Array, count: int) -> tuple[Array, Array]:
    """Return the columns and values of the ``count`` largest scores of each row, largest first."""
    count = min(count, scores.shape[-1])
    rows = np.indices((*scores.shape[:-1], 1), sparse=True)[:-1]
    columns = np.sort(scores.argpartition(-count)[..., -count:]) if count < scores.shape[-1] else None
    values = scores if columns is None else scores[*rows, columns]
    order = (-values).argsort(kind="stable")
    return order if columns is None else columns[*rows, order], values[*rows, order]


def cosines(vectors: Array, groups: Array, rows: slice, *, penalty: float = 2) -> Array:
    """Compare some unit vectors with all: less ``penalty`` within a group, and -2 for a vector and itself."""
    cosine: Array = vectors[rows] @ vectors.T
    cosine[groups[rows, None] == groups] -= penalty
    np.fill_diagonal(cosine[:, rows], -2)
    return cosine


def squared_distances(left: Array, right: Array) -> Array:
    """Return the squared Euclidean distance from each row of ``left`` to each row of ``right``."""
    squares: Array = np.maximum(np.vecdot(left, left)[:, None] + np.vecdot(right, right) - 2 * left @ right.T, 0)
    return squares


def whitener(scatter: Array, *, shrinkage: float) -> Array:
    """Return the matrix that turns a covariance into the identity, after shrinking it towards a sphere."""
    sphere = np.eye(len(scatter)) * (np.trace(scatter) / len(scatter) + 1e-9)
    factor = np.linalg.cholesky((1 - shrinkage) * scatter + shrinkage * sphere)
    return np.linalg.inv(factor).T.astype(np.float32)


def invert_positive(matrix: Array) -> Array:
    """Invert a symmetric positive definite matrix, in its own precision. The argument is overwritten."""
    from scipy.linalg import inv

    inverse: Array = inv(matrix, overwrite_a=True, check_finite=False, assume_a="pos")
    return inverse


def principal_axes(centred: Array, count: int) -> tuple[Array, Array]:
    """Return up to ``count`` axes ``(values, axes)`` and their singular values, by seeded subspace iteration."""
    gram = centred @ centred.T
    basis = np.random.default_rng(0).standard_normal((len(gram), min(len(gram), count + 32)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(gram @ basis).Q
    variances, rotation = np.linalg.eigh((basis.T @ gram @ basis).astype(float))
    count = max(1, min(count, int((variances > variances[-1] * 1e-5).sum())))
    singular = np.sqrt(np.maximum(variances[::-1][:count], 1e-9)).astype(np.float32)
    return centred.T @ (basis @ rotation[:, ::-1][:, :count].astype(np.float32)) / singular, singular


def batches(count: int, size: int = 512) -> Iterator[slice]:
    """Divide ``range(count)``, to bound the memory of a step that makes a wide row for each."""
    return (slice(first, first + size) for first in range(0, count, size))
