import numpy as np

from retrieval.dsp.pncc import lower_envelope, mask, pncc, suppress_noise


def test_the_floor_rises_slowly_and_falls_fast():
    np.testing.assert_allclose(lower_envelope(np.array([[10.0], [1009.001], [0.001]]))[:, 0], [9.001, 10.001, 5.001])


def test_an_echo_is_masked_and_a_new_onset_is_not():
    np.testing.assert_allclose(mask(np.array([[10], [9], [1], [0], [20.0]]))[:, 0], [10, 9, 1.8, 1.53, 20])


def test_steady_noise_is_suppressed_and_a_burst_is_kept():
    bands = np.ones((300, 40))
    bands[200:220] = 100
    gain = suppress_noise(bands) / bands
    assert gain[:190].max() <= 0.1 and gain[203:217].min() > 0.95


def test_the_level_of_a_sound_does_not_matter():
    bands = np.random.default_rng(0).exponential(size=(100, 40)) ** 3
    np.testing.assert_allclose(pncc(bands * 1e-4), pncc(bands), atol=1e-5)
