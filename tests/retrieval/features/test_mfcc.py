import librosa
import numpy as np

from retrieval.features.mfcc import mfcc
from retrieval.spectra import power_spectrogram
from tests.retrieval.signals import example


def test_mfcc_are_librosas():
    signal = example("siren", 0)
    expected = librosa.feature.mfcc(
        y=signal, sr=16_000, n_mfcc=24, n_fft=400, hop_length=160, n_mels=40, pad_mode="reflect"
    )
    np.testing.assert_allclose(mfcc(power_spectrogram(signal, length=400, hop=160)).T, expected[:, :-1], atol=0.02)
