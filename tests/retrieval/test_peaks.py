import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from retrieval.peaks import CELL_FRAMES, FIRST_BIN, LAST_BIN, PER_CELL, find_peaks


@pytest.mark.parametrize("frames", [1, 18, 100])
def test_peaks_are_the_loudest_of_scipys_local_maxima(frames):
    power = np.random.default_rng(0).exponential(size=(frames, 513)).astype(np.float32)
    power[0, FIRST_BIN] = power[-1, LAST_BIN - 1] = 1e3  # Corners count,
    power[:, LAST_BIN] = 1e9  # and what lies outside the band does not.
    power[64:] *= 1e-9
    band = power[:, FIRST_BIN:LAST_BIN]
    maxima = np.argwhere((band == maximum_filter(band, 7)) & (band > band.max() * 1e-5))
    maxima[:, 1] += FIRST_BIN
    expected = []
    for cell in range(4):
        inside = [(frame, column) for frame, column in maxima.tolist() if frame // CELL_FRAMES == cell]
        expected += sorted(inside, key=lambda place: -power[place] * place[1])[:PER_CELL]
    assert list(map(tuple, find_peaks(power).tolist())) == sorted(expected)
