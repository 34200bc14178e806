import librosa
import numpy as np
import pytest

from retrieval.spectra import frames, mel_bank, mel_filters, power_spectrogram
from tests.retrieval.signals import noise


@pytest.mark.parametrize(("length", "bands", "low"), [(400, 80, 0), (400, 128, 0), (256, 32, 20)])
@pytest.mark.filterwarnings("ignore:Empty filters")
def test_mel_filters_are_librosas(length, bands, low):
    expected = librosa.filters.mel(sr=16_000, n_fft=length, n_mels=bands, fmin=low)
    np.testing.assert_allclose(mel_filters(length=length, bands=bands, low=low).T, expected, atol=1e-7)


def test_the_spectrogram_is_librosas():
    signal = noise(1)
    expected = np.abs(librosa.stft(signal, n_fft=400, hop_length=160, pad_mode="reflect"))[:, :-1] ** 2
    np.testing.assert_allclose(power_spectrogram(signal, length=400, hop=160).T, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("count", [3, 8, 9, 10, 57])
@pytest.mark.parametrize("length", [16, 17])
def test_frames_are_librosas_however_short_the_signal(count, length):
    signal = noise(1)[:count]
    expected = librosa.util.frame(np.pad(signal, 8, mode="reflect"), frame_length=length, hop_length=3, axis=0)
    np.testing.assert_array_equal(frames(signal, length=length, hop=3), expected[: count // 3])


@pytest.mark.parametrize("bands", [32, 80, 128])
@pytest.mark.filterwarnings("ignore:Empty filters")
def test_a_filter_bank_skips_only_zeros(bands):
    power = power_spectrogram(noise(1), length=400, hop=160)
    expected = power @ librosa.filters.mel(sr=16_000, n_fft=400, n_mels=bands).T
    np.testing.assert_allclose(mel_bank(length=400, bands=bands)(power), expected, rtol=1e-4)
