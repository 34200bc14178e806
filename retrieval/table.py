"""Windows, unpacked into arrays with one row each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load

from retrieval.categorise import CATEGORIES
from retrieval.preset import Preset
from retrieval.spool import Spool
from retrieval.storage import Stored
from retrieval.types import Array, Window

PASSAGE = 180.0
"""Windows of one sound within the same three minutes are too alike to count as evidence about each other."""

SEGMENTATION = "segmentation:"
"""In a window's data, this and a feature's name is the key of that feature's own segments."""


@dataclass(frozen=True)
class Ragged(Stored):
    """Arrays of different lengths, end to end: row ``i`` is ``values[bounds[i]:bounds[i + 1]]``."""

    values: Array
    bounds: Array

    @classmethod
    def of(cls, rows: Sequence[Array]) -> Ragged:
        return cls(np.concatenate(rows), np.cumsum([0, *map(len, rows)]))

    def __getitem__(self, row: int) -> Array:
        return self.values[self.bounds[row] : self.bounds[row + 1]]

    def take(self, rows: Array) -> Ragged:
        lengths = self.bounds[rows + 1] - self.bounds[rows]
        return Ragged(self.values[ranges(self.bounds[rows], lengths)], np.concatenate([[0], lengths.cumsum()]))

    def owners(self) -> Array:
        """Return the row that each value belongs to."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))


def ranges(starts: Array, lengths: Array) -> Array:
    """Return ``arange(start, start + length)`` for each pair, end to end."""
    joined: Array = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    return joined


@dataclass(frozen=True)
class Table:
    """The windows of some sounds, each sound's together and in order of time."""

    sound: Array
    """The position of each window's sound among those given."""
    spans: Array
    """``(windows, 2)``: start and end."""
    categories: Array
    """Positions in ``CATEGORIES``."""
    features: Spool
    blocks: Array
    """``(blocks, 2)``: the length and weight of each block of ``features``."""
    levels: Array
    segments: Ragged
    """For each segment: weight, start, end, and then its centre."""
    peaks: Ragged
    embeddings: Array
    """What text is compared with. It has no rows unless a feature offers them."""
    widths: Array
    """How many columns of ``features`` each feature of the preset fills."""
    segmentations: Mapping[str, Ragged]
    """For each feature that the preset segments, and each segment: its share of the energy, and then its centre."""

    @classmethod
    def of(cls, sounds: Iterable[Iterable[Window]]) -> Table:
        columns: dict[str, list[Array]] = defaultdict(list)
        features, places = Spool(), []
        for position, windows in enumerate(sounds):
            for window in windows:
                arrays = load(window.data)
                places.append((position, window.start, window.end, CATEGORIES.index(window.category)))
                features.append(arrays["features"])
                for name in arrays.keys() - {"features", "blocks", "widths"}:
                    columns[name].append(arrays[name])
        place = np.array(places)
        return cls(
            sound=place[:, 0].astype(np.int32),
            spans=place[:, 1:3],
            categories=place[:, 3].astype(np.int8),
            features=features,
            blocks=arrays["blocks"],
            levels=np.array(columns["levels"], np.float32),
            segments=Ragged.of(columns["segments"]),
            peaks=Ragged.of(columns["peaks"]),
            embeddings=np.array(columns["embedding"]),
            widths=arrays.get("widths", np.empty(0, int)),
            segmentations={
                name.removeprefix(SEGMENTATION): Ragged.of(rows)
                for name, rows in columns.items()
                if name.startswith(SEGMENTATION)
            },
        )

    @classmethod
    def empty(cls) -> Table:
        none = np.empty(0)
        rows = Ragged(none, np.zeros(1, int))
        return cls(none, none, none, Spool(), none, none, rows, rows, none, none, {})

    def __len__(self) -> int:
        return len(self.sound)

    def columns(self, preset: Preset, names: Sequence[str]) -> Array:
        """Return the columns of ``features`` that the named features fill; all of them if none is named."""
        return np.flatnonzero(np.repeat([not names or part.name in names for part in preset.features], self.widths))

    def bounds(self) -> Array:
        """Return the first row of each sound, and then the number of rows."""
        return np.searchsorted(self.sound, np.arange(self.sound[-1] + 2))

    def passages(self) -> Array:
        """Number each window's passage."""
        parts = self.spans[:, 0] // PASSAGE
        return np.concatenate([[0], np.cumsum((np.diff(self.sound) != 0) | (np.diff(parts) != 0))])
