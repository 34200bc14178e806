"""Windows, gathered into arrays with one row each."""

from __future__ import annotations

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from retrieval.categorise import CATEGORIES
from retrieval.errors import RetrievalError
from retrieval.packing import Features, unpack_window
from retrieval.preset import Preset
from retrieval.ragged import Ragged, compact
from retrieval.spool import Rows, Spooler
from retrieval.types import Array, Window

PASSAGE = 180.0
"""Windows of one sound within the same three minutes are too alike to count as evidence about each other."""

SEGMENTATION = "segmentation:"
"""In a window's data, this and a feature's name is the key of that feature's own segments."""

_ONE_ROW = frozenset({"features", "levels", "embedding"})


@dataclass(frozen=True)
class Table:
    """The windows of some sounds, each sound's together and in order of time. The wide columns may lie on disk."""

    sound: Array
    """The position of each window's sound among those given."""
    spans: Array
    """``(windows, 2)``: start and end."""
    categories: Array
    """Positions in ``CATEGORIES``."""
    features: Features
    blocks: Array
    """``(blocks, 2)``: the length and weight of each block of ``features``."""
    levels: Array
    segments: Ragged[Rows]
    peaks: Ragged[Rows]
    """These two are packed; see ``retrieval.packing``."""
    embeddings: Rows
    """What text is compared with. It has no rows unless a feature offers them."""
    segmentations: Mapping[str, Ragged[Array]]
    """For each feature that the preset segments, and each segment: its share of the energy, and then its centre."""

    @classmethod
    def of(cls, sounds: Iterable[Iterable[Window]], *, scratch: Path | None = None) -> Table:
        """Columns that outgrow memory go to the folder ``scratch``."""
        columns: dict[str, Spooler] = defaultdict(lambda: Spooler(scratch))
        places = array("d")
        for position, windows in enumerate(sounds):
            for window in windows:
                arrays = unpack_window(window.data)
                places.extend((position, window.start, window.end, CATEGORIES.index(window.category)))
                blocks = arrays.pop("blocks")
                for name, values in arrays.items():
                    columns[name].extend(values[None] if name in _ONE_ROW else values)

        def ragged(name: str) -> Ragged[Rows]:
            return Ragged(columns[name].finish(), compact(columns[name].bounds))

        place = np.reshape(places, (-1, 4))
        return cls(
            sound=place[:, 0].astype(np.int32),
            spans=place[:, 1:3].copy(),
            categories=place[:, 3].astype(np.int8),
            features=Features(columns["features"].finish(), _layout(blocks)),
            blocks=blocks[:, :2],
            levels=columns["levels"].finish()[:].astype(np.float32),
            segments=ragged("segments"),
            peaks=ragged("peaks"),
            embeddings=columns["embedding"].finish() if "embedding" in columns else np.empty(0),
            segmentations={
                name.removeprefix(SEGMENTATION): ragged(name).take(slice(None))
                for name in columns
                if name.startswith(SEGMENTATION)
            },
        )

    @classmethod
    def empty(cls) -> Table:
        none = np.empty(0)
        rows = Ragged(none, np.zeros(1, int))
        return cls(none, none, none, Features(none, ()), none, none, rows, rows, none, {})

    def __len__(self) -> int:
        return len(self.sound)

    def columns(self, preset: Preset, names: Sequence[str]) -> Array:
        """Return the columns of ``features`` that the named features fill; all of them if none is named."""
        named = [not names or part.name in names for part in preset.features]
        return np.flatnonzero(np.repeat(named, [width for width, _ in self.features.layout]))

    def bounds(self) -> Array:
        """Return the first row of each sound, and then the number of rows."""
        return compact(np.searchsorted(self.sound, np.arange(self.sound[-1] + 2)))

    def passages(self) -> Array:
        """Number each window's passage."""
        parts = self.spans[:, 0] // PASSAGE
        return np.concatenate([[0], np.cumsum((np.diff(self.sound) != 0) | (np.diff(parts) != 0))])


def shape_of(window: Window) -> tuple[int, ...]:
    """Return the shape of the features of a window from outside, having checked that they are numbers."""
    try:
        arrays = unpack_window(window.data)
        features = Features(arrays["features"][None], _layout(arrays["blocks"]))[:]
    except (zlib.error, SafetensorError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise RetrievalError("a window cannot be read") from error
    if not np.isfinite(features).all():
        raise RetrievalError("a window's features make no sense")
    return features.shape


def _layout(blocks: Array) -> list[tuple[int, bool]]:
    """A window gives each block's length and weight, the position of its feature, and whether that is coarse."""
    layout: dict[float, tuple[int, bool]] = {}
    for length, _, feature, coarse in blocks.tolist():
        layout[feature] = layout.get(feature, (0,))[0] + int(length), bool(coarse)
    return list(layout.values())
