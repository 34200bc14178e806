"""Unit vectors in a byte a value. That moves a cosine by about 0.0005."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from retrieval.linalg import batches
from retrieval.storage import Stored
from retrieval.types import Array


@dataclass(frozen=True)
class Points(Stored):
    codes: Array
    scales: Array

    @classmethod
    def of(cls, parts: Iterable[Array], *, shape: tuple[int, ...]) -> Points:
        """``parts`` are the vectors, some rows at a time."""
        points, first = cls(np.empty(shape, np.int8), np.empty(shape[0], np.float32)), 0
        for part in parts:
            codes = np.rint(part * (127 / (np.abs(part).max(axis=1, keepdims=True) + 1e-9)))
            rows, first = slice(first, first + len(part)), first + len(part)
            points.codes[rows], points.scales[rows] = codes, 1 / np.sqrt(np.maximum(np.vecdot(codes, codes), 1))
        return points

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice | list[int]) -> Array:
        vectors: Array = self.codes[rows] * self.scales[rows, None]
        return vectors

    def dot(self, rows: Array, vector: Array) -> Array:
        products, vector = self.scales[rows], vector.astype(np.float32)
        for batch in batches(len(rows)):
            products[batch] *= self.codes.take(rows[batch], axis=0).astype(np.float32) @ vector
        return products
