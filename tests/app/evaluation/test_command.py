import json
import os
import signal
import subprocess
import sys
import time
import wave
from pathlib import Path

import httpx
import numpy as np
import pytest

from app.evaluation.service import temporary_service

COMMAND = [str(Path(sys.executable).with_name("soundalike")), "evaluate", "retrieval"]


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    """Six each of three kinds of sound that nobody could confuse, in two folds."""
    folder = tmp_path_factory.mktemp("sounds")
    random, seconds = np.random.default_rng(0), np.arange(16000) / 16000
    kinds = {
        "tone": lambda: np.sin(2 * np.pi * random.uniform(430, 450) * seconds),
        "hiss": lambda: random.uniform(-1, 1, seconds.size),
        "ticks": lambda: random.uniform(-1, 1, seconds.size) * np.exp(-300 * (seconds % random.uniform(0.19, 0.21))),
    }
    rows = ["filename,label,fold"]
    for label, make in kinds.items():
        for number in range(6):
            with wave.open(str(folder / f"{label}{number}.wav"), "wb") as file:
                file.setparams((1, 2, 16000, 0, "NONE", ""))
                file.writeframes((20000 * make() + random.normal(0, 20, seconds.size)).astype("<i2").tobytes())
            rows.append(f"{label}{number}.wav,{label},{number % 2 + 1}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def service():
    with temporary_service() as service:
        yield service


@pytest.fixture
def start(sounds, tmp_path):
    """Start the command in a folder that has an `app` of its own, for a user whose store must stay untouched."""
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
    (tmp_path / "scratch").mkdir()
    user = {name: value for name, value in os.environ.items() if not name.startswith("SOUNDALIKE_")} | {
        "SOUNDALIKE_DATA_DIR": str(tmp_path / "data"),
        "SOUNDALIKE_DATABASE_URL": f"sqlite:///{tmp_path / 'own.db'}",
        "TMPDIR": str(tmp_path / "scratch"),
    }

    def start(*options, **environment):
        arguments = [*COMMAND, sounds, "--labels", sounds / "labels.csv", "--preset", "offline", *options]
        pipe = subprocess.PIPE
        return subprocess.Popen(arguments, cwd=tmp_path, env=user | environment, stdout=pipe, stderr=pipe, text=True)

    return start


def libraries(service):
    headers = {"Authorization": f"Bearer {service.token}"}
    return httpx.get(f"{service.url}/v1/libraries", headers=headers, trust_env=False).json()["items"]


def test_the_thesis_preset_prints_a_row_for_each_method(start):
    process = start("--preset", "thesis", "--unlabelled", "50", "--folds", "1")
    output, errors = process.communicate()
    rows = dict(line.rsplit(maxsplit=1) for line in output.partition("\n\n")[2].splitlines()[1:])
    assert list(rows) == ["cepstrum", "nbtf", "thesis-mfcc", "nb-acf", "rank fusion", "Euclidean (cepstrum)"], errors
    assert rows["rank fusion"] == "1.000"


def test_with_its_own_service(start, tmp_path):
    process = start("--unlabelled", "50,100", "--json", "--plot", "curves.svg")
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    results = json.loads(output)["results"]
    assert [(r["unlabelled"], r["queries"], r["bulls_eye"], r["map"]) for r in results] == [
        (50, 18, 1, 1),
        (100, 18, 1, 1),
    ]
    assert results[0]["precision_at_10"] == pytest.approx(0.3)
    assert "50% unlabelled" in (tmp_path / "curves.svg").read_text()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "curves.svg", "scratch"]
    assert not list((tmp_path / "scratch").glob("soundalike*"))


def test_with_a_running_service_and_a_class_unlabelled(start, service):
    options = ["--url", service.url, "--unlabelled", "50%", "--unlabelled-classes", "33", "--folds", "2"]
    output, errors = start(*options, SOUNDALIKE_ADMIN_TOKEN=service.token).communicate()
    header, row = (line.split() for line in output.splitlines())
    assert header[:7] == ["unlabelled", "bull's-eye", "known", "other", "mAP", "P@10", "queries"], errors
    assert row[:7] == ["50%", "1.000", "1.000", "1.000", "1.000", "0.300", "9"]
    assert libraries(service) == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_library(start, service, stop):
    process = start("--url", service.url, "--token", service.token, "--unlabelled", ",".join(map(str, range(100))))
    while process.poll() is None and not libraries(service):
        time.sleep(0.02)
    process.send_signal(stop)
    _, errors = process.communicate()
    assert (process.returncode, libraries(service)) == (128 + stop, []), errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--unlabelled", "most"], "percentages such as"),
        (["--plot", "curves.txt"], "must end in"),
        (["--url", "{url}"], "give --token"),
        (["--url", "{url}", "--token", "wrong"], "token"),
    ],
)
def test_mistakes_get_a_message(start, service, options, cause):
    process = start(*(option.format(url=service.url) for option in options))
    output, errors = process.communicate()
    assert (process.returncode != 0, output) == (True, "")
    assert cause in errors.splitlines()[-1]
    assert "Traceback" not in errors
