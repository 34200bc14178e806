import numpy as np
import pytest

from benchmarks import degrade
from tests.audio_files import decode, tone

RATE = 16000


def test_mp3_is_the_same_wave_at_a_quarter_of_the_level():
    assert degrade.quiet_mp3(tone(), RATE)[1000:-1000] == pytest.approx(tone()[1000:-1000] / 4, abs=0.01)
    assert decode(degrade.as_quiet_mp3(tone(), RATE))[1].media_type == "audio/mpeg"


def test_a_clip_that_fills_every_frame_becomes_an_mp3_of_128_kilobits():
    noise = np.random.default_rng(0).normal(0, 0.2, 5 * RATE)
    assert len(degrade.as_quiet_mp3(noise, RATE)) == pytest.approx(5 * 128_000 / 8, rel=0.03)


def test_loudest_second():
    signal = np.concatenate([np.full(20000, 0.1), np.full(RATE, 0.5), np.full(9000, 0.2)])
    assert np.array_equal(degrade.loudest_second(signal, RATE), np.full(RATE, 0.5))
    assert len(degrade.loudest_second(tone(0.5), RATE)) == RATE // 2


@pytest.mark.parametrize(("frequency", "gain"), [(50, 0), (300, 0.707), (1000, 1), (3400, 0.707), (7000, 0)])
def test_telephone_band(frequency, gain):
    filtered = degrade.telephone_band(tone(frequency=frequency), RATE)
    assert filtered[8000:].std() / tone().std() == pytest.approx(gain, abs=0.01)


def test_noise_is_pink_and_ten_decibels_down():
    noise = degrade.with_pink_noise(tone(10), RATE) - tone(10)
    assert noise.var() == pytest.approx(tone().var() / 10, rel=0.01)
    power = np.abs(np.fft.rfft(noise)) ** 2
    assert power[1000:2000].sum() == pytest.approx(power[32000:64000].sum(), rel=0.15)
