"""Richer searches, and the views of a whole library, through a real server and the command line."""

import csv
import io
import json

import pytest

from app.labels.read import read_labels
from app.roster.lexicon import words
from tests.app.product import ADMIN, clip, clips, refusal, run, samples, table, wav, write

URL = "/v1/libraries/queries"
LONG = "field/Café_RainOnRoof.wav"


@pytest.fixture(scope="module")
def ids(server):
    files = {f"{name[:4]}/{name}": content for name, content in clips(4).items()}
    files |= {
        LONG: wav(samples("hiss", 9, 4)),
        "field/=copy.wav": clip("ticks", 0),
        "field/quiet.wav": wav(samples("hiss", 1) / 3),
    }
    labels = table({"tone0.wav": "Whistle", "tone1.wav": "whistle", "ticks1.wav": "clock", "ticks2.wav": "clock"})
    assert server.ingest("queries", files, labels)["state"] == "done"
    yield {path: sound["id"] for path, sound in server.sounds("queries").items()}
    server.delete("/v1/admin/libraries/queries", headers=ADMIN)


def paths(answer):
    assert answer.status_code == 200, answer.text
    return [result["path"] for result in answer.json()["results"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DoorSlam_03b.WAV", ["door", "slam", "03", "b", "wav"]),
        ("Cafe\u0301 CAFÉ Straße", ["cafe", "cafe", "strasse"]),
        ("雨の音", ["雨", "の", "音"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("keywords", ["rain", "CAFE roof", "roo", "rainonroof"])
def test_keywords_find_names(server, ids, keywords):
    answer = server.get(f"{URL}/search", params={"keywords": keywords})
    assert paths(answer) == [LONG]
    assert answer.json()["query"] == {"category": None, "labels": []}


def test_keywords_rank_given_labels_above_predicted_ones(server, ids):
    found = paths(server.get(f"{URL}/search", params={"keywords": "whistle"}))
    assert (found[:2], sorted(found[2:])) == (
        ["tone/tone0.wav", "tone/tone1.wav"],
        ["tone/tone2.wav", "tone/tone3.wav"],
    )


def test_keywords_fuse_with_an_example(server, ids):
    assert paths(server.search("queries", clip("hiss", 20), limit=1, keywords="rain")) == [LONG]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"label": " WHISTLE"}, {f"tone/tone{number}.wav" for number in range(4)}),
        ({"folder": "Field\\"}, {LONG, "field/=copy.wav", "field/quiet.wav"}),
        ({"folder": "fiel"}, set()),
        ({"min_duration": 2}, {LONG}),
        ({"folder": "field", "max_duration": 2}, {"field/=copy.wav", "field/quiet.wav"}),
        ({"category": "frequency-localised"}, {f"tone/tone{number}.wav" for number in range(4)}),
    ],
)
def test_filters_come_before_the_limit(server, ids, wanted, expected):
    assert set(paths(server.search("queries", clip("ticks", 20), limit=4, **wanted))) == expected


def test_several_clips_and_feedback(server, ids):
    files = [("file", ("a", clip("tone", 2))), ("file", ("b", clip("ticks", 3)))]
    assert set(paths(server.post(f"{URL}/search?limit=2", files=files))) == {"tone/tone2.wav", "tick/ticks3.wav"}
    found = paths(server.get(f"{URL}/search", params={"like": ids["tone/tone0.wav"], "unlike": ids["tone/tone1.wav"]}))
    assert (found[0], found[-1]) == ("tone/tone0.wav", "tone/tone1.wav")


@pytest.mark.parametrize(
    ("params", "status"),
    [({}, 422), ({"keywords": "?!"}, 422), ({"unlike": 1}, 422), ({"like": 10**9}, 404), ({"like": [1] * 101}, 422)],
)
def test_searches_that_make_no_sense(server, ids, params, status):
    assert refusal(server.get(f"{URL}/search", params=params))[0] == status


def test_results_as_csv_stay_text(server, ids):
    server.ingest("formula", {"=1+1.wav": clip("tone")})
    rows = list(
        csv.DictReader(io.StringIO(server.search("formula", clip("tone"), format="csv").content.decode("utf-8-sig")))
    )
    server.delete("/v1/admin/libraries/formula", headers=ADMIN)
    assert [row["path"] for row in rows] == ["'=1+1.wav"]


def test_hits_as_raven_and_audacity_files_read_back(server, ids, tmp_path):
    def read(form, **params):
        (tmp_path / "hits.txt").write_bytes(server.search("queries", clip("tone", 20), format=form, **params).content)
        return [(entry.file, *entry.labels) for entry in read_labels(tmp_path / "hits.txt").entries]

    hits = server.search("queries", clip("tone", 20), limit=3).json()["results"]
    assert [(file, label.name, label.start, label.end) for file, label in read("raven", limit=3)] == [
        (hit["path"], "Whistle", pytest.approx(hit["start"]), pytest.approx(hit["end"])) for hit in hits
    ]
    assert [label.name for _, label in read("audacity", limit=1)] == [f"Whistle {hits[0]['score']:.3f}"]


def test_review_offers_the_unlabelled_kind_first(server, ids):
    items = server.get(f"{URL}/review?limit=100").json()["items"]
    assert (items[0]["path"][:4] in ("hiss", "fiel"), items[0]["reason"]) == (True, "new")
    assert len(items) == len(ids) - 4


def test_the_map_has_every_sound_and_its_label(server, ids):
    drawn = server.get(f"{URL}/map").json()
    labels = {
        id_: drawn["labels"][label] if label >= 0 else None
        for id_, label in zip(drawn["ids"], drawn["label"], strict=True)
    }
    assert labels == {sound["id"]: sound["label"] for sound in server.sounds("queries").values()}
    assert (len(drawn["x"]), len(drawn["y"]), sum(drawn["given"])) == (len(ids), len(ids), 4)


def test_duplicates(server, ids):
    groups = server.get(f"{URL}/duplicates").json()["groups"]
    assert [(group["kind"], [sound["path"] for sound in group["sounds"]]) for group in groups] == [
        ("identical", ["field/=copy.wav", "tick/ticks0.wav"]),
        ("same recording", ["field/quiet.wav", "hiss/hiss1.wav"]),
    ]


def test_the_commands_agree_with_the_api(server, ids):
    for command, url in [
        ("review", "review"),
        ("duplicates", "duplicates"),
        ("search --keywords tone", "search?keywords=tone"),
    ]:
        done = run(server.data_dir, *command.split(), "--library", "queries", "--json")
        assert json.loads(done.stdout) == server.get(f"{URL}/{url}").json()


def test_a_batch_searches_with_each_clip_and_reports_the_unusable(server, ids, tmp_path):
    write(tmp_path, {"a.wav": clip("tone", 3), "b.wav": b"", "c.wav": clip("ticks", 2)})
    answer = json.loads(run(server.data_dir, "search", tmp_path, "--batch", "--library", "queries", "--json").stdout)
    assert [query["results"][0]["path"] for query in answer["queries"]] == ["tone/tone3.wav", "tick/ticks2.wav"]
    assert answer["skipped"] == [{"path": str(tmp_path / "b.wav"), "reason": "the file is empty"}]
