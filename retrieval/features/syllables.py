"""Syllables of birdsong as pictures, described by oriented gradients (HOG) and local binary patterns (LBP)."""

import numpy as np
from skimage.feature import hog, local_binary_pattern

from retrieval.clip import Clip
from retrieval.dsp.pictures import decibels, resize
from retrieval.dsp.syllables import BAND, band_pass, find_syllables
from retrieval.features.base import Description, Feature
from retrieval.spectra import RATE, power_spectrogram
from retrieval.types import Array

FINE, COARSE = 0.7, 0.45
"""Thresholds. The higher one finds single notes, and the lower one joins them into phrases."""

MOST_SYLLABLES = 30
SIDE = 100
LENGTH, HOP = 256, 32
DEPTH = 40
"""Decibels from white to black. More would draw the background as well as the bird."""

PATTERNS, STRIPS = 59, 5


class Syllables(Feature):
    """The mean HOG and the mean LBP of a clip's fine syllables."""

    def describe(self, clip: Clip) -> Description:
        pictures = syllable_pictures(band_pass(clip.samples()), threshold=FINE)
        return Description({"hog": gradients(pictures).mean(axis=0), "lbp": patterns(pictures).mean(axis=0)})


def syllable_pictures(samples: Array, *, threshold: float) -> Array:
    """Return ``(syllables, 100 times, 100 frequencies)``, from 0 to 1, of the loudest syllables of filtered samples."""
    low, high = (round(hertz * LENGTH / RATE) for hertz in BAND)
    pictures = []
    for start, end in find_syllables(samples, threshold=threshold, most=MOST_SYLLABLES):
        power = power_spectrogram(samples[start:end], length=LENGTH, hop=HOP)[:, low:high]
        levels = decibels(power, depth=DEPTH)
        pictures.append(resize(1 + (levels - levels.max()) / DEPTH, SIDE, SIDE))
    return np.array(pictures).clip(0, 1)


def gradients(pictures: Array) -> Array:
    """Return ``(pictures, 576)``: 9 orientations in cells of 20 pixels, normalised in blocks of 2 by 2 cells."""
    return np.array([hog(each, pixels_per_cell=(20, 20), cells_per_block=(2, 2)) for each in pictures], np.float32)


def patterns(pictures: Array) -> Array:
    """Return ``(pictures, 295)``: the root of each uniform pattern's share of each of 5 strips of frequency."""
    strips = np.arange(SIDE) * STRIPS // SIDE * PATTERNS
    greys = np.rint(pictures * 255).astype(np.uint8)
    found = (local_binary_pattern(each, 8, 2, method="nri_uniform") for each in greys)  # type: ignore[no-untyped-call]
    codes = (each.astype(int) + strips for each in found)
    counts = np.array([np.bincount(each.ravel(), minlength=STRIPS * PATTERNS) for each in codes], np.float32)
    return np.sqrt(counts * STRIPS / SIDE**2)
