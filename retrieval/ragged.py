"""Arrays of different lengths, end to end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from retrieval.spool import Rows, runs
from retrieval.storage import Stored
from retrieval.types import Array

Values_co = TypeVar("Values_co", bound=Rows, covariant=True)


@dataclass(frozen=True)
class Ragged(Stored, Generic[Values_co]):
    """Row ``i`` is ``values[bounds[i]:bounds[i + 1]]``."""

    values: Values_co
    bounds: Array

    @staticmethod
    def of(rows: Sequence[Array]) -> Ragged[Array]:
        return Ragged(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.bounds[row] : self.bounds[row + 1]]

    def take(self, rows: Array | slice) -> Ragged[Array]:
        """Return those rows, in memory."""
        if isinstance(rows, slice):
            first, last, _ = rows.indices(len(self))
            bounds = self.bounds[first : last + 1].astype(int)
            return Ragged(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])
        starts = self.bounds[rows].astype(int)
        lengths = self.bounds[rows + 1].astype(int) - starts
        return Ragged(runs(self.values, starts, lengths), np.append(0, lengths.cumsum()))

    def owners(self) -> Array:
        """Return the row that each value belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))


def compact(bounds: Sequence[int] | Array) -> Array:
    """Return rising numbers in 32 bits, if they fit."""
    return np.asarray(bounds, np.int32 if bounds[-1] < 2**31 else np.int64)
