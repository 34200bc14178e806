import csv
from collections import Counter

import numpy as np
import pytest
from scipy.signal import welch

from app.demo import CLASSES, PER_CLASS, synthesise, write_demo
from tests.audio_files import decode


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo") / "new folder")


def test_sounds_are_distinct_and_clean(demo):
    paths = [*demo.sounds.iterdir(), demo.query]
    assert len({path.read_bytes() for path in paths}) == 81
    for path in paths:
        samples, audio = decode(path)
        assert 2 <= audio.duration <= 3
        assert 0.2 < np.abs(samples).max() < 0.9
        assert audio.warnings == []


def test_some_sounds_of_every_class_are_labelled(demo):
    rows = list(csv.DictReader(demo.labels.read_text().splitlines()))
    assert Counter(row["label"] for row in rows) == dict.fromkeys(CLASSES, 3)
    assert all((demo.sounds / row["filename"]).is_file() for row in rows)


def test_writing_again_mends_what_changed_and_touches_nothing_else(demo):
    first, *others = sorted(demo.sounds.iterdir())
    content, times = first.read_bytes(), [path.stat().st_mtime_ns for path in others]
    first.write_bytes(b"cut")
    assert write_demo(demo.sounds.parent) == demo
    assert first.read_bytes() == content
    assert [path.stat().st_mtime_ns for path in others] == times


def test_classes_can_be_told_apart_by_spectrum_and_envelope():
    def describe(signal):
        power = np.add.reduceat(welch(signal, nperseg=512)[1], [0, 4, 8, 16, 32, 64, 128])
        envelope = signal.reshape(-1, 160).std(axis=1)
        return [*np.log10(power / power.sum() + 1e-4), *2 * np.quantile(envelope / envelope.max(), [0.1, 0.5, 0.9])]

    points = np.array([describe(synthesise(label, variant)) for label in CLASSES for variant in range(PER_CLASS)])
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert np.mean(nearest // PER_CLASS == np.arange(len(points)) // PER_CLASS) > 0.9
