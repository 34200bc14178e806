from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from retrieval.analysis import Analyser
from retrieval.categorise import prevailing
from retrieval.packing import unpack_peaks, unpack_segments
from retrieval.preset import load_preset
from retrieval.table import Table
from tests.retrieval.signals import RATE, analyse, clock, example, noise, tone


def silence(seconds):
    return np.zeros(round(seconds * RATE))


@pytest.mark.parametrize(
    ("signal", "category"),
    [
        (noise() * np.exp(-20 * clock(2)) + 0.003 * noise(seed=1), "time-localised"),
        (tone(900) * np.exp(-20 * clock(2)), "time-localised"),
        (tone(900) + 0.1 * noise(), "frequency-localised"),
        (noise(), "other"),
    ],
)
def test_categories(signal, category):
    assert [window.category for window in analyse(signal)] == [category]


def test_a_second_thread_changes_nothing(tmp_path):
    analyser, blocks = Analyser(load_preset("offline"), tmp_path), [example("siren", 0, 12)]
    with ThreadPoolExecutor(1) as beside:
        windows = list(analyser.analyse(blocks, beside=beside))
    assert len(windows) == 4
    assert windows == list(analyser.analyse(blocks))


def test_a_sound_takes_its_commonest_category():
    assert prevailing(["other", "time-localised", "other"]) == "other"


def test_level_and_silent_ends_change_only_the_times():
    signal = example("siren", 0)
    (plain,), (padded,) = analyse(signal), analyse(np.concatenate([silence(1), signal / 4, silence(2)]))
    assert (padded.start, padded.end) == pytest.approx((1, 3), abs=0.001)
    np.testing.assert_array_equal(Table.of([[plain]]).features[:], Table.of([[padded]]).features[:])


def test_silence_is_left_out_of_a_long_sound():
    windows = analyse(np.concatenate([silence(21), noise(1), silence(20)]))
    assert [(window.start, window.end) for window in windows] == [pytest.approx((21, 22), abs=0.001)] * 2
    assert analyse(silence(3)) == []


def test_a_very_quiet_recording_is_not_silence():
    assert [window.category for window in analyse(1e-6 * tone(900))] == ["frequency-localised"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "signal",
    [np.ones(1), np.ones(RATE), np.tile([1.0, -1.0], RATE), np.eye(1, RATE, 500)[0], tone(440, 0.01), 1e6 * noise(6)],
    ids=["one sample", "constant", "nyquist", "impulse", "10 ms", "far over full scale"],
)
def test_odd_signals_give_finite_features(signal):
    table = Table.of([analyse(signal)])
    assert all(np.isfinite(part).all() for part in (table.features[:], table.levels, table.segments.values))


def test_segments_follow_the_parts_of_a_sound_and_their_energy():
    signal = np.concatenate([0.25 * example("hiss", 0), example("hum", 0)])
    weights, starts, ends = unpack_segments(Table.of([analyse(signal)]).segments)[0][:2, :3].T
    assert (starts, ends) == (pytest.approx([2, 0], abs=0.35), pytest.approx([4, 2], abs=0.35))
    assert weights[0] / weights[1] == pytest.approx(signal[2 * RATE :].std() / signal[: 2 * RATE].std(), rel=0.2)


def test_peaks_lie_on_planted_blips():
    signal = np.zeros(2 * RATE)
    signal[[0, -1]] = 0.002
    for frame, column in [(20, 64), (50, 200), (90, 128)]:
        signal += np.exp(-(((clock(2) - frame * 0.016) / 0.02) ** 2)) * tone(column * RATE / 1024)
    assert unpack_peaks(Table.of([analyse(signal)]).peaks)[0].tolist() == [[20, 64], [50, 200], [90, 128]]
