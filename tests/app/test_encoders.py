"""Encoders and search by description, through the real command and a real server."""

import json
import shutil

import pytest

from app.client import Client
from app.errors import ServiceError
from app.settings import Settings
from app.store.database import Store
from tests.app.product import ADMIN, clips, given, refusal, run, serving, table, wav, write
from tests.retrieval.encoders.exports import WORDS, birdnet, toy_clap, yamnet
from tests.retrieval.signals import example

EACH = 4


def sounds(home):
    """Nothing in a name says what the sound is. The first of each kind is labelled."""
    files = {f"{column}{n}.wav": wav(example(kind, n)) for column, kind in enumerate(WORDS) for n in range(EACH)}
    labels = table({f"{column}0.wav": kind.upper() for column, kind in enumerate(WORDS)})
    return write(home / "sounds", files), write(home, {"labels.csv": labels}) / "labels.csv"


def named(kind):
    return {f"{list(WORDS).index(kind)}{n}.wav" for n in range(EACH)}


def command(home, *args):
    return run(home / "data", *args, cwd=home, cache_dir=home / "cache", workers=1)


def answer(home, *args):
    outcome = command(home, *args, "--json")
    assert outcome.returncode == 0, outcome.stderr
    return json.loads(outcome.stdout)


def paths(result):
    return {sound["path"] for sound in result["results"]}


def labels_of(home):
    with Store(Settings(data_dir=home / "data")) as store:
        return given(store)


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    home = tmp_path_factory.mktemp("described")
    folder, labels = sounds(home)
    answer(home, "index", folder, "--labels", labels, "--encoder", toy_clap(home / "export"))
    return home


def test_changing_encoders_keeps_every_label_and_mixes_no_vectors(tmp_path):
    folder, labels = sounds(tmp_path)
    yamnet(tmp_path / "a.onnx")
    answer(tmp_path, "index", folder, "--labels", labels, "--encoder", "a.onnx")
    labels.unlink()
    with serving(tmp_path / "data", cache_dir=tmp_path / "cache") as server:
        url = f"/v1/admin/libraries/default/sounds/{server.sounds('default')['11.wav']['id']}/label"
        assert server.put(url, json={"label": "By hand"}, headers=ADMIN).is_success
    expected = {"00.wav": "RUMBLE", "10.wav": "SIREN", "20.wav": "HISS", "11.wav": "By hand"}

    def search(*options):
        found = answer(tmp_path, "search", "query.wav", *options)["results"]
        return [(sound["path"], sound["label"], sound["score"]) for sound in found]

    write(tmp_path, {"query.wav": wav(example("siren", 9)), "all.csv": table(expected)})
    birdnet(tmp_path / "a.onnx")
    several = ["--encoder", yamnet(tmp_path / "b.onnx"), "--encoder", toy_clap(tmp_path / "export")]
    rankings = [search()]
    for fresh, encoders in {"new version": ["--encoder", "a.onnx"], "several": several}.items():
        answer(tmp_path, "index", folder, *encoders)
        assert labels_of(tmp_path) == {path: [label] for path, label in expected.items()}
        answer(tmp_path, "index", folder, *encoders, "--labels", "all.csv", "--library", fresh)
        ranking = search()
        assert ranking == search("--library", fresh)
        assert ranking not in rankings
        rankings.append(ranking)


def test_a_moved_export_is_refused_until_it_is_named_again(tmp_path):
    folder, _ = sounds(tmp_path)
    answer(tmp_path, "index", folder, "--encoder", toy_clap(tmp_path / "export"))
    (tmp_path / "export").rename(tmp_path / "moved")
    assert "export holds no" in command(tmp_path, "search", "--text", "hiss").stderr
    assert answer(tmp_path, "index", folder, "--encoder", "moved")["unchanged"] == 3 * EACH
    assert paths(answer(tmp_path, "search", "--text", "hiss", "--limit", EACH)) == named("hiss")


def test_a_faulty_encoder_leaves_the_library_as_it_was(described):
    yamnet(described / "bare.onnx").with_suffix(".json").unlink()
    outcome = command(described, "index", "sounds", "--encoder", "bare.onnx")
    assert outcome.returncode == 1
    assert "bare.json" in outcome.stderr and "Traceback" not in outcome.stderr
    assert paths(answer(described, "search", "--text", "a siren", "--limit", EACH)) == named("siren")


@pytest.mark.parametrize("args", [(), ("sounds/00.wav", "--text", "hiss"), ("--text", "hiss", "--start", 0)])
def test_a_search_takes_a_clip_or_a_description(described, args):
    outcome = command(described, "search", *args)
    assert outcome.returncode == 2
    assert "--text" in outcome.stderr


def test_search_by_description_over_http(described, tmp_path):
    data = shutil.copytree(described / "data", tmp_path / "data")
    with serving(data, cache_dir=described / "cache") as server, Client(str(server.base_url)) as client:
        for word in WORDS:
            found = client.search_text("default", f"{word} & more?", limit=EACH)
            assert {result.path for result in found.results} == named(word)
            assert found.results[0].channels["description"] > 0.4
        over_http = server.get("/v1/libraries/default/search", params={"text": "hiss"}).json()
        assert over_http == answer(described, "search", "--text", "hiss")
        for params in ({}, {"text": " "}, {"text": "hiss " * 600}):
            assert refusal(server.get("/v1/libraries/default/search", params=params)) == (422, "invalid_input")

        server.ingest("plain", clips(1))
        with pytest.raises(ServiceError, match="--encoder clap") as refused:
            client.search_text("plain", "hiss")
        assert refused.value.status == 422
