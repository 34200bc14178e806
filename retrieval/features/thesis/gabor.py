"""Features of the Gabor atoms that matching pursuit finds in each sub-frame."""

from pathlib import Path

import numpy as np
import scipy.fft

from retrieval.clip import Clip
from retrieval.dsp.filtering import apply_bank, mel_responses
from retrieval.dsp.framing import subframes
from retrieval.dsp.pursuit import FREQUENCIES, POSITIONS, Dictionary, matching_pursuit, orthogonal_pursuit
from retrieval.errors import PresetError
from retrieval.features.base import Description, Feature
from retrieval.features.thesis.averaging import HOP, LENGTH, averaged, short_subframes
from retrieval.spectra import RATE
from retrieval.types import Array

ATOMS = 5
MOST_BANDS = 40
ENERGY_BANDS = 16
MAP_ATOMS = 60
MAP_FREQUENCIES = np.array([150, 450, 840, 1370, 2150, 3400, 5800]) / RATE


class MpGabor(Feature):
    """Chu and others' MP-Gabor: the mean and deviation of the scales, and of the frequencies, of five atoms."""

    def __init__(self, cache: Path) -> None:
        super().__init__(cache)
        self._dictionary = Dictionary(length=LENGTH)

    def describe(self, clip: Clip) -> Description:
        pieces, heard = short_subframes(clip)
        return averaged(self._statistics(pieces), heard)

    def _statistics(self, pieces: Array) -> Array:
        return atom_statistics(self._dictionary, matching_pursuit(pieces, self._dictionary, count=ATOMS).atoms)


class Nbtf(MpGabor):
    """Narrow-band time-frequency features (equation 3.3): MP-Gabor of each of ``bands`` mel bands, lowest first."""

    def __init__(self, cache: Path, *, bands: int = 5) -> None:
        super().__init__(cache)
        if not 1 <= bands <= MOST_BANDS:
            raise PresetError(f"nbtf takes from 1 to {MOST_BANDS} bands, not {bands}")
        self._responses = mel_responses(bands)

    def describe(self, clip: Clip) -> Description:
        filtered = apply_bank(clip.samples(), self._responses, delay=self._responses.shape[1] // 2)
        frames = np.hstack([self._statistics(band) for band in subframes(filtered, length=LENGTH, hop=HOP)])
        return averaged(frames, short_subframes(clip)[1])


class ModifiedMpGabor(Feature):
    """Sivasankaran and Prabhu's variant: a dictionary made for the clip, orthogonal pursuit, weighted statistics."""

    def describe(self, clip: Clip) -> Description:
        pieces, heard = short_subframes(clip)
        dictionary = Dictionary(length=LENGTH, frequencies=adapted_frequencies(clip.samples()))
        atoms, coefficients = orthogonal_pursuit(pieces, dictionary, count=ATOMS)
        return averaged(atom_statistics(dictionary, atoms, np.abs(coefficients) + np.float32(1e-12)), heard)


class Numap(Feature):
    """Wang and others' non-uniform map: the magnitudes of 60 atoms, summed in 8 scales by 7 frequencies, in dB."""

    def __init__(self, cache: Path) -> None:
        super().__init__(cache)
        self._dictionary = Dictionary(length=LENGTH, frequencies=MAP_FREQUENCIES)

    def describe(self, clip: Clip) -> Description:
        pieces, heard = short_subframes(clip)
        atoms, coefficients = matching_pursuit(pieces[heard], self._dictionary, count=MAP_ATOMS)
        cells = len(self._dictionary.atoms) // POSITIONS
        sums = np.bincount(atoms.ravel() // POSITIONS, np.abs(coefficients).ravel(), cells) / len(atoms)
        return Description({"map": 20 * np.log10(sums + sums.max() * 1e-3 + 1e-12).astype(np.float32)})


def atom_statistics(dictionary: Dictionary, atoms: Array, weights: Array | None = None) -> Array:
    """Return ``(sub-frames, 4)``: mean and deviation of scale, in samples, and of frequency, in cycles a sample."""
    columns = []
    for values in (dictionary.scales[atoms], dictionary.frequencies[atoms]):
        mean = np.average(values, axis=1, weights=weights)
        columns += [mean, np.sqrt(np.average((values - mean[:, None]) ** 2, axis=1, weights=weights))]
    return np.column_stack(columns)


def adapted_frequencies(samples: Array) -> Array:
    """Share 36 frequencies among 16 equal bands by their energy, and space them evenly within each band."""
    power = np.abs(scipy.fft.rfft(samples)) ** 2
    energy = np.array([band.sum(dtype=float) for band in np.array_split(power, ENERGY_BANDS)])
    counts = np.diff(np.round(np.cumsum(energy) / energy.sum() * len(FREQUENCIES)), prepend=0).astype(int)
    places = [band + (np.arange(count) + 0.5) / count for band, count in enumerate(counts) if count]
    frequencies: Array = np.concatenate(places) * 0.5 / ENERGY_BANDS
    return frequencies
