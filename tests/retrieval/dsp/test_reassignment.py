import numpy as np
import pytest
from scipy.signal import chirp

from retrieval.dsp.reassignment import reassigned_spectrogram
from retrieval.spectra import power_spectrogram
from tests.retrieval.signals import RATE, clock, noise


def test_a_chirp_is_drawn_onto_its_instantaneous_frequency():
    sweep = chirp(clock(0.25), 500, 0.25, 7500).astype(np.float32)
    blurred, sharp = power_spectrogram(sweep, length=256, hop=64), reassigned_spectrogram(sweep)
    hertz = 500 + 7000 * np.arange(len(sharp))[:, None] * 64 / RATE / 0.25
    on_line = np.abs(np.arange(129) - hertz * 256 / RATE) <= 1.4  # Half a bin, and half a hop of the sweep.
    assert sharp[4:-4][on_line[4:-4]].sum() / sharp[4:-4].sum() > 0.995
    assert blurred[4:-4][on_line[4:-4]].sum() / blurred[4:-4].sum() < 0.9


def test_a_click_falls_in_one_frame_and_a_tone_in_one_bin():
    click = np.eye(1, 4000, 20 * 64 + 10, dtype=np.float32)[0]
    assert np.flatnonzero(reassigned_spectrogram(click).sum(axis=1) > 1e-6).tolist() == [20]
    spectrum = reassigned_spectrogram(np.sin(2 * np.pi * 40.3 / 256 * np.arange(4000)))[4:-4].sum(axis=0)
    assert spectrum[40] / spectrum.sum() > 0.999


def test_no_energy_is_made_or_lost():
    hiss = np.pad(noise(0.3), 2000)
    assert reassigned_spectrogram(hiss).sum() == pytest.approx(power_spectrogram(hiss, length=256, hop=64).sum(), 1e-4)
