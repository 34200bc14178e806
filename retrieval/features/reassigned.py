"""The texture of a reassigned spectrogram under twelve log-Gabor filters, as in the paper on audio surveillance."""

from pathlib import Path

import numpy as np

from retrieval.clip import Clip
from retrieval.dsp.log_gabor import log_gabor_magnitudes
from retrieval.dsp.pictures import decibels, resize
from retrieval.dsp.reassignment import reassigned_spectrogram
from retrieval.errors import PresetError
from retrieval.features.base import Description, Feature
from retrieval.types import Array

LAYOUTS = ("single", "bank", "patches")
PATCHES = {"low": slice(0, 32), "middle": slice(32, 64), "high": slice(64, 128)}
"""The paper's 0 to 128, 128 to 256 and 256 to 512 "Hz", read as rows of its picture."""

STRETCHES, BINS_PER_CELL = 8, 2
MARGIN, ROUNDING = 16, 128


class Reassigned(Feature):
    """The filters' magnitudes, averaged over 8 equal stretches of the clip and over pairs of frequency bins.

    ``layout`` is "single" for a block from each filter, "bank" for the mean of the twelve, or "patches" for that mean
    in each of three ranges of frequency, which are filtered apart.
    """

    def __init__(self, cache: Path, *, layout: str = "bank") -> None:
        super().__init__(cache)
        if layout not in LAYOUTS:
            raise PresetError(f"the layout of reassigned is one of {', '.join(LAYOUTS)}, not {layout!r}")
        self.layout = layout

    def describe(self, clip: Clip) -> Description:
        picture = decibels(reassigned_spectrogram(clip.samples())[:, :128])
        if self.layout == "patches":
            return Description({name: _texture(picture[:, bins]).mean(axis=0) for name, bins in PATCHES.items()})
        textures = _texture(picture)
        if self.layout == "bank":
            return Description({"bank": textures.mean(axis=0)})
        return Description({f"scale {at // 6 + 1}, orientation {at % 6 + 1}": row for at, row in enumerate(textures)})


def _texture(picture: Array) -> Array:
    """Return ``(12, cells)``. Mirrored margins keep opposite edges from meeting, and let clips share a few banks."""
    count, bins = picture.shape
    after = MARGIN + -(count + 2 * MARGIN) % ROUNDING
    padded = np.pad(picture, ((MARGIN, after), (MARGIN, MARGIN)), mode="reflect")
    magnitudes = log_gabor_magnitudes(padded)[..., MARGIN:-after, MARGIN:-MARGIN]
    return resize(magnitudes, STRETCHES, bins // BINS_PER_CELL).reshape(12, -1)
