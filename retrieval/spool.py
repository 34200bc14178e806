"""Rows that are too many to hold in memory, and are read from a file when they are wanted."""

from __future__ import annotations

import math
import os
import weakref
from array import array
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeAlias

import numpy as np

from retrieval.types import Array

IN_MEMORY = 16 << 20


class Spool:
    """An array that begins ``offset`` bytes into a file. Any number of threads may read it."""

    def __init__(self, file: IO[bytes], offset: int, dtype: np.dtype, shape: tuple[int, ...]) -> None:
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._offset, self.dtype, self.shape = offset, dtype, shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        first, last, _ = rows.indices(len(self))
        return self.runs(np.array([first]), np.array([last - first]))

    def runs(self, starts: Array, lengths: Array) -> Array:
        """Return ``length`` rows from each ``start``, end to end."""
        size = self.dtype.itemsize * math.prod(self.shape[1:])
        places = zip(
            (lengths.astype(int) * size).tolist(), (starts.astype(int) * size + self._offset).tolist(), strict=True
        )
        data = b"".join([os.pread(self._descriptor, count, offset) for count, offset in places])
        return np.frombuffer(data, self.dtype).reshape(-1, *self.shape[1:])


Rows: TypeAlias = Array | Spool


class Spooler:
    """Collects rows of one shape. Past 16 MiB they move to a file in ``folder`` that has no name."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._held = folder, bytearray()
        self._file: IO[bytes] | None = None
        self._last: Array = np.empty(0)
        self.bounds = array("q", [0])
        """The number of rows after each ``extend``."""

    def extend(self, rows: Array) -> None:
        self._held += rows.tobytes()
        if len(self._held) > IN_MEMORY:
            self._spill()
        self._last = rows
        self.bounds.append(self.bounds[-1] + len(rows))

    def finish(self) -> Rows:
        dtype, shape = self._last.dtype, (self.bounds[-1], *self._last.shape[1:])
        return Spool(self._spill(), 0, dtype, shape) if self._file else np.frombuffer(self._held, dtype).reshape(shape)

    def _spill(self) -> IO[bytes]:
        if self._file is None:
            self._file = TemporaryFile(dir=self._folder)  # noqa: SIM115 (closed with the spooler)
            weakref.finalize(self, self._file.close)
        self._file.write(self._held)
        self._file.flush()
        self._held.clear()
        return self._file


def spooled(rows: Array, folder: Path | None) -> Rows:
    """Move an array to a file in ``folder``, if it is large."""
    spooler = Spooler(folder)
    for piece in pieces(rows):
        spooler.extend(piece)
    return spooler.finish()


def pieces(rows: Rows) -> Iterator[Array]:
    """Yield all the rows, a few megabytes at a time, in at least one piece."""
    step = max(1, (4 << 20) // max(1, rows.dtype.itemsize * math.prod(rows.shape[1:])))
    return (rows[first : first + step] for first in range(0, max(1, len(rows)), step))


def runs(rows: Rows, starts: Array, lengths: Array) -> Array:
    """Return ``length`` rows from each ``start``, end to end."""
    return rows.runs(starts, lengths) if isinstance(rows, Spool) else rows.take(ranges(starts, lengths), axis=0)


def ranges(starts: Array, lengths: Array) -> Array:
    """Return ``arange(start, start + length)`` for each pair, end to end."""
    joined: Array = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    return joined
