from pathlib import Path

import numpy as np
import pytest
import soxr

from retrieval import events
from retrieval.analysis import Analyser
from retrieval.detector import Detector
from retrieval.timeline import analyse_pieces, label_windows
from retrieval.types import Label
from tests.retrieval.signals import KINDS, PRESET, RATE, example, library, noise, recording, tone

pytestmark = pytest.mark.filterwarnings("error")

PIP, BUZZ = 0.1 * tone(5000, 0.2), 0.2 * noise(1.5, band=(2000, 3000))


def levels(signal):
    return events.band_levels([soxr.resample(signal, RATE, events.RATE)])


def excess(signal):
    return events.excess(levels(signal))


def pieces_of(signal):
    return events.pieces(levels(signal), excess(signal), len(signal) / RATE)


def near(*times):
    return tuple(pytest.approx(time, abs=0.07) for time in times)


def test_levels_do_not_depend_on_the_blocks():
    signal = noise(3.0)
    in_blocks = events.band_levels(np.array_split(signal, 100))
    np.testing.assert_allclose(in_blocks, events.band_levels([signal]), atol=0.1)


def test_pieces_are_the_events_and_the_long_lulls():
    signal = recording(12, {3.0: PIP, 4.0: BUZZ})
    assert pieces_of(signal) == [near(0, 3), near(3, 3.2), near(4, 5.5), near(5.5, 12)]
    assert pieces_of(recording(12, {4.0: 20 * BUZZ})) == [near(4, 5.5)]


@pytest.mark.parametrize("seconds", [0.005, 0.1, 30])
def test_a_steady_sound_is_one_piece(seconds):
    assert pieces_of(noise(seconds)) == [(0, seconds)]


@pytest.fixture(scope="module")
def detector():
    """Its last pip is unlabelled, but far from any label."""
    signal = recording(20, {1.0: PIP, 3.0: BUZZ, 6.0: PIP, 8.0: BUZZ, 8.5: PIP, 17.0: PIP})
    labels = [Label("pip", at, at + 0.2) for at in (1, 6, 8.5)] + [Label("buzz", at, at + 1.5) for at in (3, 8)]
    return Detector.fit([(excess(signal), labels)], ["absent", "buzz", "pip"])


def test_short_calls_are_placed_even_when_they_overlap(detector):
    # The call at 40.9 s lies across two batches of steps, and the low tone is of no class.
    signal = recording(50, {2.0: PIP / 2, 10.0: BUZZ, 10.7: PIP, 20.0: 0.3 * tone(400, 0.5), 40.9: PIP})
    found = sorted(detector.detect(excess(signal), threshold=0.5, offset=100))
    assert [call.label for call in found] == ["pip", "buzz", "pip", "pip"]
    times = [near(102, 102.2), near(110, 111.5), near(110.7, 110.9), near(140.9, 141.1)]
    assert [(call.start, call.end) for call in found] == times


def test_there_is_no_detector_without_a_call_to_learn_from(detector):
    assert Detector.fit([(excess(noise()), [Label("pip", 30, 31)])], ["pip"]) is None
    assert list(detector.detect(excess(noise(0.005)), threshold=0.5)) == []


def test_clips_teach_a_timeline_of_short_and_long_sounds():
    model, _ = library(labelled=12)
    signal = recording(40, {4.3: example("chirps", 60, 1.0), 15.0: example("siren", 60, 14)})
    pieces = pieces_of(signal)
    windows = list(analyse_pieces(Analyser(PRESET, Path()), np.array_split(signal, 37), pieces))
    found = label_windows(model, windows, classes=KINDS, threshold=0.5)
    assert [(it.label, it.start, it.end) for it in found] == [("chirps", *near(4.33, 5.3)), ("siren", *near(15, 29))]
    assert label_windows(model, [], classes=KINDS, threshold=0.5) == []
