"""Each feature of the thesis, on a signal whose answer can be worked out."""

from functools import cache
from pathlib import Path

import librosa
import numpy as np
import pytest
import scipy.signal

from retrieval.clip import Clip
from retrieval.dsp.gammatone import centre_frequencies
from retrieval.dsp.pursuit import FREQUENCIES
from retrieval.errors import PresetError
from retrieval.features.thesis.cepstra import modulation_spectrum
from retrieval.features.thesis.gabor import adapted_frequencies
from retrieval.features.thesis.spectrogram import repeated
from retrieval.registry import PARTS, lookup

RATE = 16000
TIMES = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal(len(TIMES))
NAMES = [name for name, place in PARTS["features"].items() if place.startswith("thesis.")] + ["piczak"]


@cache
def feature(name):
    return lookup("features", name)(Path())


def describe(name, samples):
    return feature(name).describe(Clip(samples.astype(np.float32), rate=RATE))


def vector(name, samples):
    return np.concatenate(list(describe(name, samples).blocks.values()))


def tone(hertz):
    return np.cos(2 * np.pi * hertz * TIMES)


def clicks(every):
    return (np.arange(len(TIMES)) % every == 0).astype(float)


@pytest.mark.parametrize("name", NAMES)
def test_awkward_clips_give_finite_vectors_of_one_length(name):
    awkward = [np.ones(1), np.ones(5000), NOISE[:100], clicks(30000), np.tile([1.0, -1.0], 4000), NOISE]
    vectors = np.array([vector(name, samples) for samples in awkward])
    assert np.isfinite(vectors.astype(np.float16)).all()


@pytest.mark.parametrize(
    ("name", "values", "rate"),
    [("cepstrum", 20, 62.5), ("thesis-mfcc", 39, 62.5), ("nbtf", 20, 62.5), ("nb-acf", 192, 10)],
)
def test_frames_have_the_published_size_and_keep_time_through_silence(name, values, rate):
    found = describe(name, np.concatenate([NOISE, np.zeros(2 * RATE), NOISE]))
    assert (found.frames.shape[1], found.frame_rate) == (values, rate)
    assert 5.5 <= len(found.frames) / rate <= 6
    assert np.isfinite(found.frames).all()


def test_the_cepstrum_shows_an_echo_at_its_delay():
    cepstrum = vector("cepstrum", NOISE + 0.5 * np.roll(NOISE, 12))
    np.testing.assert_allclose(cepstrum[1:], 0.25 * (np.arange(1, 20) == 12), atol=0.02)


def test_mfcc_and_their_derivatives_agree_with_librosa():
    samples = NOISE * (1.2 + tone(3)) + tone(900)
    samples /= np.abs(samples).max()
    cepstra = librosa.feature.mfcc(y=samples, sr=RATE, n_mfcc=13, n_fft=512, hop_length=256, n_mels=40, center=False)
    first = librosa.feature.delta(cepstra, width=5, mode="nearest")
    expected = np.vstack([cepstra, first, librosa.feature.delta(first, width=5, mode="nearest")]).T
    np.testing.assert_allclose(describe("thesis-mfcc", samples).frames, expected, atol=0.01)


def test_spectral_dynamics_find_the_rate_of_a_modulation():
    centres = 0.5 * (63.5 ** (np.arange(12) / 11) - 1)
    series = np.sin(2 * np.pi * np.arange(312)[:, None] / 62.5 * centres[[4, 9]])
    bands = modulation_spectrum(series, frame_rate=62.5)
    assert bands.argmax(axis=1).tolist() == [4, 9]
    np.testing.assert_allclose(bands.sum(axis=1), 0.25, rtol=0.05)
    # The first cosine of the transform is positive over slow bands and negative over fast ones.
    slow, fast = (vector("sdf", NOISE * 10 ** tone(hertz))[1] for hertz in (1, 15))
    assert slow > fast + 2


@pytest.mark.parametrize("hertz", [220, 1234, 5100])
def test_nb_acf_finds_the_period_of_a_tone(hertz):
    energy, log_delay, height, log_duration = vector("nb-acf", tone(hertz) + 0.01 * NOISE).reshape(48, 4).T
    band = energy.argmax()
    assert band == np.abs(librosa.mel_frequencies(50, fmin=20, fmax=8000)[1:-1] - hertz).argmin()
    assert np.exp(log_delay[band]) == pytest.approx(1 / hertz, rel=0.01)
    assert height[band] > 0.99
    assert np.exp(log_duration[band]) == pytest.approx(0.125)


def test_nb_acf_finds_how_long_a_resonance_rings():
    time_constant, hertz = 0.03, librosa.mel_frequencies(50, fmin=20, fmax=8000)[41]
    ringing = np.exp(-TIMES[:8000] / time_constant) * tone(hertz)[:8000]
    samples = np.concatenate([np.full(1000, 0.002), ringing[:7000]])
    log_duration = vector("nb-acf", samples).reshape(48, 4)[40, 3]
    assert np.exp(log_duration) == pytest.approx(time_constant * np.log(10), rel=0.1)


def test_a_gammatone_wavelet_holds_the_energy_of_a_tone_at_its_centre():
    levels = vector("gammatone-wavelet", tone(centre_frequencies(bands=16, low=50, high=7000)[9]))
    assert levels.argmax() == 9
    assert levels[9] == pytest.approx(10 * np.log10(1000 / 2), abs=0.1)


def test_wavelet_packets_keep_all_energy_and_find_a_tone_and_its_wavering():
    steady, wavering = (describe("wavelet-packet", tone(4500) * depth).blocks for depth in (1, 1.1 + tone(2)))
    levels = np.split(np.exp(steady["energy"]), 2 ** np.arange(2, 7) - 2)
    np.testing.assert_allclose([level.sum() for level in levels], 1, rtol=1e-3)
    assert levels[2].argmax() == 4 ^ (4 >> 1)  # The fifth kilohertz; the natural order is the Gray code.
    assert wavering["variability"][1] > steady["variability"][1] + 5


@pytest.mark.parametrize("name", ["mp-gabor", "modified-mp-gabor"])
def test_a_tone_is_made_of_long_atoms_of_its_frequency_and_clicks_of_short_ones(name):
    scale, _, frequency, spread = vector(name, tone(FREQUENCIES[20] * RATE))
    assert scale > 60
    assert frequency == pytest.approx(FREQUENCIES[20], rel=0.05)
    assert spread < 0.02
    assert vector(name, clicks(128))[0] < 20


def test_the_adapted_dictionary_goes_where_the_energy_is():
    hertz = adapted_frequencies(tone(1200) * 3**0.5 + tone(6200)) * RATE
    assert np.histogram(hertz, [0, 1000, 1500, 6000, 6500, 8000])[0].tolist() == [0, 27, 0, 9, 0]


def test_nbtf_finds_a_weak_tone_in_its_own_band_where_mp_gabor_does_not():
    low, high = FREQUENCIES[14], FREQUENCIES[29]
    samples = tone(low * RATE) + 0.01 * tone(high * RATE)
    np.testing.assert_allclose(vector("nbtf", samples).reshape(5, 4)[[0, 4], 2], [low, high], rtol=0.05)
    assert vector("mp-gabor", samples)[2] == pytest.approx(low, rel=0.1)


@pytest.mark.parametrize("bands", [0, 41])
def test_nbtf_refuses_a_number_of_bands_that_its_filters_cannot_make(bands):
    with pytest.raises(PresetError, match="from 1 to 40 bands"):
        lookup("features", "nbtf")(Path(), bands=bands)


def test_numap_puts_a_tone_in_the_cell_of_its_frequency_and_the_longest_scale():
    assert np.unravel_index(vector("numap", tone(2150)).argmax(), (8, 7)) == (7, 4)


def test_the_spectrogram_repeats_a_short_clip_to_six_seconds():
    sweep = scipy.signal.chirp(TIMES, 1000, 2, 5000)
    peaks = vector("spectrogram", sweep).reshape(48, 129).argmax(axis=1) * RATE / 256
    np.testing.assert_allclose(peaks, 1000 + 2000 * ((np.arange(48) + 0.5) / 8 % 2), atol=200)
    assert np.abs(np.diff(repeated(np.linspace(-1, 1, 5000), 20000))).max() < 0.02


def test_log_gabor_filters_answer_to_a_line_and_not_to_a_plain():
    line, plain = (vector("log-gabor", x).reshape(48, 129).mean(axis=0) for x in (NOISE + 9 * tone(4000), NOISE))
    assert line.argmax() in (63, 64, 65)  # The window spreads a tone over three bins.
    assert line[64] > 5 * plain[10:-10].max()


def test_the_baseline_counts_zero_crossings():
    statistics = vector("piczak", tone(1010))
    assert statistics[12] == pytest.approx(2 * 1010 / RATE, rel=0.01)
    assert statistics[25] < 0.002
