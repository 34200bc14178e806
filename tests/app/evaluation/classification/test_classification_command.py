import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import wavfile
from typer.testing import CliRunner

from app.cli import cli
from app.errors import InvalidInputError
from app.evaluation.classification.runner import only_classes
from retrieval.errors import PresetError

PITCHES = {"hum": 200, "[b]whistle": 1500, "squeak, high": 5000}


def write_labels(folder, rows):
    lines = [f'{name},"{label}",{fold}' for name, label, fold in rows]
    (folder / "labels.csv").write_text("\n".join(["file,label,fold", *lines]))


@pytest.fixture
def tones(tmp_path, monkeypatch):
    """Three folds, each with three sounds of each of three classes."""
    monkeypatch.setenv("SOUNDALIKE_WORKERS", "1")
    monkeypatch.setenv("SOUNDALIKE_CACHE_DIR", str(tmp_path / "cache"))
    random = np.random.default_rng(0)
    rows = [(f"{number}.wav", label, number // 9 + 1) for number, label in enumerate([*PITCHES] * 9)]
    for name, label, _ in rows:
        samples = np.sin(2 * np.pi * PITCHES[label] * random.uniform(0.97, 1.03) * np.arange(8000) / 16000)
        wavfile.write(tmp_path / name, 16000, (samples / 2 + random.normal(0, 0.01, 8000)).astype(np.float32))
    write_labels(tmp_path, rows)
    return tmp_path, rows


def evaluate(folder, *arguments):
    command = ["evaluate", "classification", str(folder), "--labels", str(folder / "labels.csv"), *arguments]
    return CliRunner().invoke(cli, command, catch_exceptions=False)


def test_systems_are_compared_on_the_sounds_that_can_be_read(tones):
    folder, rows = tones
    (folder / "broken.wav").write_text("no audio")
    wavfile.write(folder / "silent.wav", 16000, np.zeros(8000, np.int16))
    wavfile.write(folder / "lone.wav", 16000, np.random.default_rng(0).normal(0, 0.1, 8000))
    shutil.copy(folder / "0.wav", folder / "twin.wav")
    extra = [("broken.wav", "hum", 1), ("silent.wav", "gone", 2), ("lone.wav", "a hiss", 3), ("twin.wav", "hum", 1)]
    write_labels(folder, rows + extra)

    found = json.loads(evaluate(folder, "--system", "offline", "--against", "mfcc-static", "--json").stdout)
    assert (found["system"], found["accuracy"], found["map"], found["clips"]) == ("offline", 1, 1, 28)
    assert found["classes"] == ["[b]whistle", "a hiss", "hum", "squeak, high"]
    assert found["confusion"] == np.diag([9, 0, 10, 9]).tolist()
    assert min(found["cpu_seconds"].values()) > 0
    (other,) = found["against"]
    assert (other["confusion"], other["mcnemar"]["p"], other["t_test"]) == (found["confusion"], 1, None)
    reasons = {each["path"]: each["reason"].partition(":")[0] for each in found["warnings"]}
    assert reasons == {"broken.wav": "left out", "silent.wav": "left out", "lone.wav": "not tested"}


def test_the_test_fold_teaches_nothing(tones):
    folder, rows = tones
    swapped = {"hum": "[b]whistle", "[b]whistle": "hum"}
    write_labels(folder, [(name, swapped.get(label, label) if at == 2 else label, at) for name, label, at in rows])
    lines = evaluate(folder, "--system", "sdf", "--folds", "2", "--classes", "HUM, [b]whistle").stdout.splitlines()
    assert [line.split() for line in lines[1:3]] == [["1", "[b]whistle", ".", "3"], ["2", "hum", "3", "."]]
    assert lines[-1].split()[:5] == ["sdf", "0.0%", "0.0%", "0.500", "6"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--system", "mfc"], "there is no system 'mfc': choose from default, offline"),
        (["--classes", "hum,cow"], "there is no class .cow."),
        (["--classes", "hum"], "at least two classes"),
        (["--folds", "4"], "there is no fold"),
    ],
)
def test_a_mistake_is_named(tones, arguments, message):
    with pytest.raises((InvalidInputError, PresetError), match=message):
        evaluate(tones[0], "--system", "mfcc", *arguments)


def test_a_set_with_nothing_readable_says_why(make_set):
    folder = make_set("file,label,fold", [(f"{n}.wav", "ab"[n % 2], n // 2) for n in range(4)]).items[0].path.parent
    with pytest.raises(InvalidInputError, match=r"fewer than two classes .* \(\d\.wav: left out"):
        evaluate(folder, "--system", "mfcc")


def test_a_class_may_have_a_comma_in_its_name(make_set):
    labelled = make_set("file,label", [(f"{n}.wav", f'"{label}"') for n, label in enumerate([*PITCHES] * 2)])
    assert only_classes(labelled, ["squeak, high", "hum,"]).classes == ["hum", "squeak, high"]


def test_the_list_needs_no_folder_and_no_numerical_library():
    script = "import sys; sys.modules['numpy'] = None; from app.cli import main; main()"
    command = [sys.executable, "-c", script, "evaluate", "classification", "--list"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert {"default", "offline", "nbtf", "mfcc+nbtf"} < {line.split()[0] for line in lines}
