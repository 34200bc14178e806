"""Rows that are too many to hold in memory and are read only a few times."""

import weakref
from tempfile import SpooledTemporaryFile

import numpy as np

from retrieval.types import Array

IN_MEMORY = 16 << 20


class Spool:
    """Half-precision rows of one length. Past 16 MiB they move to a temporary file. Rows come back as float32."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115 (closed with the spool)
        weakref.finalize(self, self._file.close)
        self._count = self._width = 0

    def __len__(self) -> int:
        return self._count

    def append(self, row: Array) -> None:
        """Add a row. All rows are added before any is read."""
        self._file.write(np.asarray(row, np.float16).tobytes())
        self._count, self._width = self._count + 1, len(row)

    def __getitem__(self, rows: slice) -> Array:
        first, last, _ = rows.indices(self._count)
        self._file.seek(2 * self._width * first)
        values = np.frombuffer(self._file.read(2 * self._width * (last - first)), np.float16)
        return values.reshape(-1, self._width).astype(np.float32)

    def take(self, rows: Array) -> Array:
        taken = np.empty((len(rows), self._width), np.float32)
        for position, row in enumerate(rows):
            taken[position] = self[row : row + 1]
        return taken
