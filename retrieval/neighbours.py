"""The nearest windows of a large library, roughly, from a FAISS index of inverted lists with 4-bit codes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from retrieval.linalg import batches
from retrieval.points import Points
from retrieval.storage import Stored
from retrieval.types import Array

CODES, CODE_WIDTH = 64, 4
"""Each of so many codes stands for so many values. Vectors are padded to that length."""

MOST_LISTS, PER_LIST = 1024, 40
"""The lists are learnt from ``PER_LIST`` windows each."""

PROBED_LISTS = 16


@dataclass(frozen=True)
class Neighbours(Stored):
    saved: Array
    """The index, as FAISS writes it."""

    @classmethod
    def fit(cls, points: Points) -> Neighbours:
        faiss = _faiss()
        lists = max(1, min(MOST_LISTS, math.isqrt(len(points)), len(points) // PER_LIST))
        index = faiss.index_factory(CODES * CODE_WIDTH, f"IVF{lists},PQ{CODES}x4fs", faiss.METRIC_INNER_PRODUCT)
        sample = np.random.default_rng(0).permutation(len(points))[: MOST_LISTS * PER_LIST]
        index.pq.cp.min_points_per_centroid = 1  # Else FAISS prints a warning about a small sample.
        index.train(_padded(points[np.sort(sample)]))
        for rows in batches(len(points), 1 << 14):
            index.add(_padded(points[rows]))
        index.nprobe = PROBED_LISTS
        return cls(faiss.serialize_index(index))

    def nearest(self, vector: Array, count: int) -> Array:
        """Return up to ``count`` rows."""
        _faiss()
        rows: Array = self._index.search(_padded(vector[None]), count)[1][0]
        found: Array = rows[rows >= 0]
        return found

    @cached_property
    def _index(self) -> Any:
        return _faiss().deserialize_index(self.saved)


def _faiss() -> Any:
    """Only a large library pays for the import. Each thread that calls FAISS must tell it to start no others."""
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss


def _padded(vectors: Array) -> Array:
    return np.pad(vectors, [(0, 0), (0, CODES * CODE_WIDTH - vectors.shape[1])])
