import subprocess
import sys

import numpy as np
import pytest

from benchmarks import birdnet, long_recordings
from benchmarks.memory import watch_children
from tests.audio_files import decode, tone, write_audio


@pytest.mark.parametrize(("seconds", "count"), [(0.1, 1), (3, 1), (3.9, 1), (4, 2), (5, 2)])
def test_birdnet_windows(seconds, count):
    windows = birdnet.windows(np.ones(round(seconds * 48000)))
    assert windows.shape == (count, 144000)
    assert windows.sum() == round(min(seconds, 3 * count) * 48000)


def test_a_clip_is_planted_where_it_is_said_to_be(tmp_path):
    clip = write_audio(tmp_path / "clip.wav", np.concatenate([np.zeros(16000), tone(2)]))
    (place,) = long_recordings.plant([clip], tmp_path / "long.wav", minutes=1, snr=30, seed=0)
    loud = np.flatnonzero(np.abs(decode(tmp_path / "long.wav")[0]) > 0.05) / 16000
    assert [loud[0], loud[-1]] == pytest.approx([place, place + 2], abs=0.01)


def test_a_clip_may_straddle_two_minutes(tmp_path):
    long_recordings.write_recording(tmp_path / "long.wav", 2, {59 * 16000: tone(2)}, seed=0)
    assert decode(tmp_path / "long.wav", start=59, end=61)[0] == pytest.approx(tone(2), abs=0.02)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_workers_peak_is_told_from_its_parents():
    worker = "import time; b'x' * 100 * 2**20; time.sleep(0.3)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])"
    with watch_children() as peaks:
        subprocess.run([sys.executable, "-c", parent], check=True)
    assert peaks.worker > 100 * 2**20
    assert peaks.parent > 0
