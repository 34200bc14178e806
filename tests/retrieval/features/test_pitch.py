import numpy as np
import pytest

from retrieval.clip import Clip
from retrieval.features import pitch
from tests.retrieval.signals import RATE, clock, tone


def power(signal):
    return Clip(signal.astype(np.float32), rate=RATE).power()


@pytest.mark.parametrize("hertz", [110, 262, 587])
def test_the_pitch_of_a_sawtooth(hertz):
    steps, _ = pitch.track_pitch(power(sum(tone(hertz * number) / number for number in range(1, 11))))
    assert np.median(pitch.PITCHES[steps]) == pytest.approx(hertz, rel=0.02)


def test_harmonic_levels_follow_the_amplitudes():
    amplitudes = np.array([1, 0.1, 0.5, 0.05, 0.25, 0.1])
    spectrum = power(sum(amplitude * tone(250 * number) for number, amplitude in enumerate(amplitudes, 1)))[4:-4]
    even = np.full(len(spectrum), 1 / len(spectrum))
    levels = pitch.harmonic_levels(spectrum, np.full(len(spectrum), 250), energy=spectrum.sum(axis=1), weights=even)[0]
    assert levels[:6] - levels[0] == pytest.approx(2 * np.log(amplitudes), abs=0.01)


def test_a_glide_of_known_speed():
    spectrum = power(np.sin(2 * np.pi * (500 * 2 ** clock(2)).cumsum() / RATE))[4:-4]  # 0.016 octave a frame.
    by_frame, _ = pitch.wobble(spectrum, np.ones(len(spectrum)))
    assert by_frame == pytest.approx([0, 0, 0, 1, 1, 1, 1], abs=0.01)
