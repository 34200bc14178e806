import os

import pytest

from app.api import schemas
from tests.app.product import ADMIN, clip, clips, refusal, run, samples, wav, write

SOUNDS = "/v1/libraries/default/sounds"


@pytest.mark.parametrize("kind", ["tone", "hiss", "ticks"])
def test_a_new_clip_finds_its_kind(server, kind):
    answer = server.search("default", clip(kind, 99), limit=5000).json()
    assert schemas.SearchResult(**answer).model_dump() == answer
    scores = [result["score"] for result in answer["results"]]
    assert len(scores) == 12
    assert scores == sorted(scores, reverse=True)
    assert {result["path"] for result in answer["results"][:4]} == {f"{kind}{n}.wav" for n in range(4)}


def test_similar_is_an_upload_of_the_sound(server):
    sound = server.sounds("default")["ticks3.wav"]
    for params in ({"limit": 5}, {"start": 0.2, "end": 0.9}):
        similar = server.get(f"{SOUNDS}/{sound['id']}/similar", params=params).json()
        assert similar == server.search("default", clip("ticks", 3), **params).json()
    assert server.get(f"{SOUNDS}/{sound['id']}/similar").json()["results"][0]["id"] == sound["id"]


def test_a_range_chooses_part_of_the_query(server):
    query = wav(samples("tone", 99), samples("hiss", 99))
    assert server.search("default", query, end=1).json()["results"][0]["path"].startswith("tone")
    assert server.search("default", query, start=1).json()["results"][0]["path"].startswith("hiss")


def test_every_hit_in_a_long_recording(server):
    gap, call = samples("hiss", 1, seconds=20) / 50, samples("tone", 1, seconds=4)
    server.ingest("long", {"long.wav": wav(gap, call, gap, call, gap)} | clips(1))
    best, every = (server.search("long", wav(call), hits=hits).json()["results"] for hits in ("best", "all"))
    assert [result["path"] for result in best].count("long.wav") == 1
    starts = [result["start"] for result in every if result["path"] == "long.wav"]
    assert sorted(starts[:2]) == pytest.approx([20, 44], abs=3)


@pytest.mark.parametrize(
    ("content", "params", "code", "cause"),
    [
        (b"", {}, "unusable_audio", "empty"),
        (b"<html>" * 99, {}, "unusable_audio", "not audio"),
        (wav(samples("tone", 0) * 0), {}, "unusable_audio", "silent"),
        (clip("tone"), {"start": 30}, "unusable_audio", ""),
        (clip("tone"), {"start": 0.5, "end": 0.5}, "invalid_input", "after start"),
        (clip("tone"), {"end": "inf"}, "invalid_input", "seconds"),
        (clip("tone"), {"limit": 5001}, "invalid_input", "limit"),
    ],
    ids=range(7),
)
def test_a_bad_query_names_its_cause(server, content, params, code, cause):
    answer = server.search("default", content, **params)
    assert refusal(answer) == (422, code)
    assert cause in answer.json()["error"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"content": clip("tone")},
        {"files": {"audio": ("a.wav", b"x")}},
        {"content": b"--b\r\nnonsense", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
        {"content": b"nonsense", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ],
    ids=range(5),
)
def test_a_malformed_body_is_refused(server, body):
    assert refusal(server.post("/v1/libraries/default/search", **body)) == (422, "invalid_input")


def test_what_is_not_there(server):
    assert refusal(server.search("nowhere", clip("tone"))) == (404, "not_found")
    for path in ("/v2", "/v1/libraries/%00", f"{SOUNDS}/99999", f"{SOUNDS}/99999/similar", "/v1/admin/jobs/none"):
        assert refusal(server.get(path, headers=ADMIN)) == (404, "not_found")
    assert refusal(server.delete(SOUNDS)) == (405, "method_not_allowed")
    assert refusal(server.get(f"{SOUNDS}/{2**64}")) == (422, "invalid_input")


def test_pages_cover_the_library_once(server):
    sizes, paths, cursor = [], [], ""
    while cursor is not None:
        page = server.get(SOUNDS, params={"limit": 4, "cursor": cursor}).json()
        sizes.append(len(page["items"]))
        paths += [item["path"] for item in page["items"]]
        cursor = page["next"]
    assert (sizes, sorted(paths)) == ([4, 4, 4], sorted(clips(4)))


def test_a_library_and_its_report(server):
    library = server.get("/v1/libraries/default").json()
    labels = library.pop("labels")
    assert (library.pop("accuracy"), library.pop("tested")) == (1, 6)
    assert library == {
        "name": "default",
        "preset": "offline",
        "sounds": 12,
        "labelled": 6,
        "missing": 0,
        "describable": False,
        "up_to_date": True,
    }
    assert library in server.get("/v1/libraries").json()["items"]
    predicted = [sound["label"] for sound in server.sounds("default").values() if sound["label_source"] == "predicted"]
    assert labels == [
        {"label": kind, "given": 2, "predicted": predicted.count(kind)} for kind in ("hiss", "ticks", "tone")
    ]
    assert [problem["path"] for problem in server.get("/v1/libraries/default/report").json()["skipped"]] == [
        "empty.wav"
    ]


def test_audio_whole_and_in_ranges(server):
    url, content = f"{SOUNDS}/{server.sounds('default')['tone2.wav']['id']}/audio", clip("tone", 2)
    assert server.get(url).content == content
    part = server.get(url, headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, content[10:20])
    beyond = server.get(url, headers={"Range": "bytes=9999999-"})
    assert (refusal(beyond)[0], beyond.headers["content-range"]) == (416, f"bytes */{len(content)}")


def test_a_folder_indexed_while_serving_and_only_what_was_indexed(server, tmp_path):
    folder = write(tmp_path / "own", {'"<b>\n.svg+xml': clip("tone"), "b.wav": clip("hiss")})
    command = ("index", folder, "--library", "own", "--preset", "offline")
    assert run(server.data_dir, *command).returncode == 0
    assert len(server.search("own", clip("tone")).json()["results"]) == 2
    write(folder, {"c.wav": clip("ticks")})
    assert run(server.data_dir, *command).returncode == 0
    assert server.search("own", clip("ticks")).json()["results"][0]["path"] == "c.wav"

    odd, swapped, gone = (f"/v1/libraries/own/sounds/{sound['id']}/audio" for sound in server.sounds("own").values())
    os.utime(folder / '"<b>\n.svg+xml', (1, 1))
    headers = server.get(odd).headers
    assert (headers["content-type"][:6], headers["x-content-type-options"]) == ("audio/", "nosniff")
    (folder / "b.wav").unlink()
    (folder / "b.wav").symlink_to(write(tmp_path, {"private": b"x" * len(clip("hiss"))}) / "private")
    (folder / "c.wav").unlink()
    assert refusal(server.get(swapped)) == refusal(server.get(gone)) == (404, "not_found")
    other_library = f"{SOUNDS}/{server.sounds('own')['b.wav']['id']}"
    assert refusal(server.get(other_library)) == (404, "not_found")

    assert server.delete("/v1/admin/libraries/own", headers=ADMIN).status_code == 204
    assert len(list(folder.iterdir())) == 2
