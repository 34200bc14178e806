import numpy as np
import pytest

from retrieval.dsp import peaks_and_pitch as dsp
from tests.retrieval.signals import RATE, clock, noise, tone


def test_the_mean_filter_keeps_a_third_of_white_noise_and_no_offset():
    wave = tone(100, 1)
    filtered = dsp.mean_filter(wave + 0.1 * noise(1) + 5)
    rest = filtered / (filtered @ wave / (wave @ wave)) - wave
    assert rest.var() / (0.1 * noise(1)).var() == pytest.approx(1 / 3, abs=0.02)
    assert abs(filtered.mean()) < 1e-3


def test_a_parabola_is_recovered_from_three_points():
    np.testing.assert_allclose(dsp.parabola(*(2 - (np.array([-1, 0, 1]) - 0.3) ** 2)), [0.3, 2])


def test_planted_peaks_are_found_with_their_troughs():
    signal = np.zeros(RATE)
    for position, height in ((3000, 1), (9000, 0.6)):
        signal[position - 4 : position + 5] = height * np.array([-0.2, 0, 0, 0.5, 1, 0.5, 0, 0, -0.7])
    peaks = dsp.pick_peaks(signal)
    assert peaks.positions.tolist() == [3000, 9000]
    np.testing.assert_allclose([peaks.q, peaks.r, peaks.s], [[-0.2, -0.12], [1, 0.6], [-0.7, -0.42]])


@pytest.mark.parametrize("hertz", [65, 220, 587, 1500])
@pytest.mark.parametrize("harmonics", [(1,), (1, 2, 3), (2, 3, 4)])
def test_the_pitch_is_found_even_without_its_fundamental(hertz, harmonics):
    signal = sum(np.sin(2 * np.pi * hertz * number * clock(0.4)) for number in harmonics) + 0.3 * noise(0.4)
    pitch, explained = dsp.likeliest_pitch(signal, hop=320)
    np.testing.assert_allclose(pitch[2:-2], hertz, rtol=0.02)
    assert explained[2:-2].min() > 0.8


def test_noise_is_unvoiced():
    assert dsp.likeliest_pitch(noise(0.5), hop=320)[1].max() < dsp.VOICED


def test_segments_without_a_peak_or_a_pitch_are_dropped():
    cepstra = np.repeat(np.eye(4), 50, axis=0)
    assert dsp.boundaries(cepstra).tolist() == [0, 50, 100, 150, 200]
    kept = dsp.eventful(cepstra, peaks=np.array([60]), voiced=np.arange(200) > 140)
    assert kept.tolist() == np.repeat([False, True, False, True], 50).tolist()
