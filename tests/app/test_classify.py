import json

import numpy as np
import pytest

from app.classifying import Classifier
from app.cli.searcher import call_here
from app.client import Client
from app.errors import ConflictError, InvalidInputError
from app.labels.read import read_labels
from app.labels.write import WRITERS, Stretch
from retrieval.types import Label
from tests.app.product import RATE, clip, refusal, run, run_index, samples, searcher, wav, write


def scene(seconds, **starts):
    """Faint noise, with a third of a second of each named kind at each of its starts."""
    signal = samples("hiss", 99, seconds) / 200
    for kind, times in starts.items():
        for at in times:
            signal[round(at * RATE) :][: RATE // 3] += samples(kind, 0, 1)[: RATE // 3] / 2
    return wav(signal)


def classifier(store):
    return Classifier(store, searcher(store), run=call_here)


def starts(answer):
    return [(it["label"], pytest.approx(it["start"], abs=0.07)) for it in answer["timeline"]]


@pytest.fixture
def annotated(store, tmp_path, tasks):
    labels = "1.0\t1.33\tbeep\n3.0\t3.33\trasp\n5.0\t5.33\tbeep\n7.0\t7.33\trasp\n"
    folder = write(tmp_path / "field", {"a.wav": scene(9, tone=[1, 5], hiss=[3, 7]), "a.txt": labels})
    run_index(store, folder, folder / "a.txt")
    return write(tmp_path, {"b.wav": scene(12, tone=[2.2, 9.1], hiss=[6])}) / "b.wav"


def test_labelled_ranges_teach_short_calls(store, annotated):
    assert starts(classifier(store).classify("default", annotated)) == [("beep", 2.2), ("rasp", 6), ("beep", 9.1)]
    part = classifier(store).classify("default", annotated, start=5, end=8)
    assert (starts(part), part["duration"], part["warnings"]) == ([("rasp", 6)], 3, [])


def test_a_class_is_one_of_short_calls_only_if_most_of_its_labels_are(store, annotated, tmp_path):
    (tmp_path / "field" / "a.wav").unlink()  # So a warning shows that calls were to be learnt from it.

    def learns_calls(*names):
        files = {f"{name}/{number}.wav": clip("tone", number) for number, name in enumerate(names)}
        rows = "".join(f"{path},{path.partition('/')[0]}\n" for path in files)
        folder = write(tmp_path / "whole", files | {"labels.csv": f"filename,label\n{rows}"})
        run_index(store, folder, folder / "labels.csv")
        return bool(classifier(store).classify("default", annotated)["warnings"])

    assert learns_calls("beep", "beep", "rasp")
    assert not learns_calls("beep", "beep", "rasp", "rasp")


def test_annotated_audio_that_has_gone_is_reported(store, annotated, tmp_path):
    (tmp_path / "field" / "a.wav").unlink()
    (warning,) = classifier(store).classify("default", annotated)["warnings"]
    assert "a.wav cannot be read" in warning


def test_what_cannot_be_classified_is_refused(store, folder, tasks):
    run_index(store, folder)
    with pytest.raises(ConflictError, match="no labels"):
        classifier(store).classify("default", folder / "tone0.wav")
    for options in ({"threshold": 0}, {"threshold": np.nan}, {"start": 2, "end": 1}):
        with pytest.raises(InvalidInputError):
            classifier(store).classify("default", folder / "tone0.wav", **options)


def test_the_command_prints_labels_that_import_again(store, annotated, tmp_path):
    printed = run(store.settings.data_dir, "classify", annotated, "--format", "raven")
    entries = read_labels(write(tmp_path, {"b.txt": printed.stdout}) / "b.txt").entries
    found = [{"label": label.name, "start": label.start} for entry in entries for label in entry.labels]
    assert starts({"timeline": found}) == [("beep", 2.2), ("rasp", 6), ("beep", 9.1)]


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("text", ["Warbler, Marsh", "=1+1", "7", '"chip" call', "cri d'été", "two\twords\n"])
def test_any_label_imports_again(tmp_path, form, text):
    written = WRITERS[form]([Stretch(1234.5, 1236.25, "last"), Stretch(0, 0.3, text)])
    entries = read_labels(write(tmp_path, {"a.txt": written}) / "a.txt").entries
    assert [entry.labels for entry in entries] == [
        (Label(" ".join(text.split()), 0, 0.3),),
        (Label("last", 1234.5, 1236.25),),
    ]
    assert "\t=" not in written


def test_over_http(server):
    long = wav(np.zeros(3 * RATE), samples("tone", 9), np.zeros(3 * RATE), samples("hiss", 9), np.zeros(3 * RATE))
    with Client(str(server.base_url)) as client:
        assert client.classify("default", clip("ticks", 9)).labels[0].label == "ticks"
        assert starts(client.classify("default", long).model_dump()) == [("tone", 3), ("hiss", 7)]

    def post(content, **params):
        return server.post("/v1/libraries/default/classify", files={"file": ("query", content)}, params=params)

    assert [line.split("\t")[2] for line in post(long, format="audacity").text.splitlines()] == ["tone", "hiss"]
    assert refusal(post(b"not audio"))[0] == refusal(post(long, threshold=2))[0] == 422


def test_a_library_keeps_a_preset_file_that_http_would_refuse(tmp_path, folder, server):
    preset = write(tmp_path, {"mine.toml": "features = ['cepstrum']\nchannels = ['euclidean']"}) / "mine.toml"
    assert refusal(server.submit("new", {"a.wav": clip("tone")}, preset=str(preset)))[0] == 422
    assert run(tmp_path / "data", "index", folder, "--preset", preset, workers=1).returncode == 0
    preset.unlink()
    answer = json.loads(run(tmp_path / "data", "search", folder / "tone0.wav", "--json").stdout)
    assert answer["results"][1]["path"] == "tone1.wav"
    assert answer["results"][1]["channels"].keys() == {"euclidean", "identity"}
