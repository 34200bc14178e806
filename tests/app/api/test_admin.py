import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.product import ADMIN, clip, clips, eventually, first_labels, refusal, run, serving, table, write, zipped


def given(server, library):
    return {path: sound["label"] for path, sound in server.sounds(library).items() if sound["label_source"] == "given"}


def uploads_in(server):
    return set(server.data_dir.glob("libraries/*/audio"))


def test_an_ingest_reports_what_index_would(server, tmp_path):
    files = {"a/b/tone.wav": clip("tone"), "a/notes.wav": b"text", "hiss.wav": clip("hiss")}
    labels = table({"tone.wav": "tone", "absent.wav": "x"})
    job = server.ingest("reported", {"set.zip": zipped(files)}, labels)
    folder = write(tmp_path / "same", files | {"labels.csv": labels})
    printed = run(
        tmp_path / "data", "index", folder, "--labels", folder / "labels.csv", "--preset", "offline", "--json"
    )
    assert (job["state"], job["error"], job["report"]) == ("done", None, json.loads(printed.stdout))
    assert given(server, "reported") == {"a/b/tone.wav": "tone"}


def test_batches_add_up_and_deleting_removes_them(server):
    before = uploads_in(server)
    server.ingest("batches", {"take.wav": clip("tone"), "dir/old.wav": clip("ticks")}, table({"take.wav": "tone"}))
    files = {"take.wav": clip("hiss"), "rain/new.wav": clip("hiss", 1)}
    second = server.ingest("batches", files, table({"take.wav": "hiss"}), labels_from_folders=True)
    assert (second["report"]["added"], second["report"]["unchanged"]) == (2, 0)
    expected = {"take.wav": "tone", "take (2).wav": "hiss", "rain/new.wav": "rain"}
    assert given(server, "batches") == expected

    assert server.ingest("batches", {}, "a;b\nold.wav;clock\n", columns="file=a,label=b")["state"] == "done"
    assert given(server, "batches") == expected | {"dir/old.wav": "clock"}

    assert len(uploads_in(server) - before) == 1
    assert server.delete("/v1/admin/libraries/batches", headers=ADMIN).status_code == 204
    assert uploads_in(server) == before
    assert refusal(server.search("batches", clip("tone"))) == (404, "not_found")
    assert refusal(server.delete("/v1/admin/libraries/batches", headers=ADMIN)) == (404, "not_found")


def test_more_files_than_the_framework_would_take(server):
    files = [(f"._{n}.wav", b"fork") for n in range(1500)] + [("tone.wav", clip("tone"))]
    assert server.ingest("many", files)["report"]["added"] == 1


def test_an_ingest_without_usable_audio_fails_with_its_report(server):
    job = server.ingest("junk", {"a.wav": b"", "b.wav": b"text"})
    assert (job["state"], job["error"]["code"], len(job["report"]["skipped"])) == ("failed", "unusable_audio", 2)
    assert refusal(server.get("/v1/libraries/junk")) == (404, "not_found")


@pytest.mark.parametrize(
    ("library", "files", "labels", "params", "expected"),
    [
        ("new", {"a.wav": b"x"}, None, {"preset": "/tmp/preset.json"}, (422, "invalid_input")),
        ("new", {"a.wav": b"x"}, b"\x00\x01\x02", {}, (422, "unreadable_labels")),
        ("new", {"a.zip": b"PK\x03\x04 and no more"}, None, {}, (422, "invalid_input")),
        ("-odd", {"a.wav": b"x"}, None, {}, (422, "invalid_input")),
        ("new", {}, first_labels(1), {}, (404, "not_found")),
    ],
    ids=range(5),
)
def test_a_doomed_ingest_is_refused_at_once(server, library, files, labels, params, expected):
    assert refusal(server.submit(library, files, labels, **params)) == expected
    eventually(lambda: not list(server.data_dir.glob("jobs/*")))


def test_server_folders_only_under_the_roots(server, tmp_path):
    outside = write(tmp_path, {"private.wav": clip("hiss", 7)})
    inside = write(server.folder.parent / "inside", {"tone.wav": clip("tone")})
    (inside / "out").symlink_to(outside)
    (inside / "out.wav").symlink_to(outside / "private.wav")
    for folder in (outside, inside / "out", inside / ".." / "..", f"{inside.parent}-other", "inside"):
        assert refusal(server.submit("rooted", {}, folder=str(folder))) == (403, "forbidden")
    report = server.ingest("rooted", {}, folder=str(inside))["report"]
    assert [problem["path"] for problem in report["skipped"]] == ["out", "out.wav"]
    assert server.sounds("rooted").keys() == {"tone.wav"}


def test_labels_that_are_set_teach_the_library(server):
    server.ingest("taught", clips(8))
    sounds = server.sounds("taught")
    assert {(s["label"], s["label_source"], s["confidence"]) for s in sounds.values()} == {(None, None, None)}
    labels = {f"{kind}{n}.wav": kind for kind in ("tone", "hiss", "ticks") for n in range(7)} | {"tone0.wav": "hiss"}
    for path, label in labels.items():
        url = f"/v1/admin/libraries/taught/sounds/{sounds[path]['id']}/label"
        sound = server.put(url, json={"label": f" {label} "}, headers=ADMIN).json()
        assert (sound["path"], sound["label"], sound["label_source"]) == (path, label, "given")
    eventually(lambda: server.get("/v1/libraries/taught").json()["up_to_date"])
    guessed = server.sounds("taught")["ticks7.wav"]
    assert (guessed["label"], guessed["label_source"]) == ("ticks", "predicted")
    assert server.search("taught", clip("ticks", 99)).json()["query"]["labels"][0]["label"] == "ticks"
    suspects = server.sounds("taught", suspect=True)
    assert {path: (sound["label"], sound["suggestion"]) for path, sound in suspects.items()} == {
        "tone0.wav": ("hiss", "tone")
    }


def test_a_label_sent_as_a_form_is_told_how_to_send_it(server):
    answer = server.put("/v1/admin/libraries/default/sounds/1/label", data={"label": "x"}, headers=ADMIN)
    assert refusal(answer) == (422, "invalid_input")
    assert "application/json" in answer.json()["error"]["message"]


def test_deleting_a_library_ends_its_jobs(server):
    uids = [server.submit("doomed", clips(10, first_seed=seed)).json()["id"] for seed in (100, 200)]
    eventually(lambda: server.job(uids[0])["state"] != "queued")
    assert server.delete("/v1/admin/libraries/doomed", headers=ADMIN).status_code == 204
    assert server.job(uids[1])["error"]["message"] == "the library was deleted"
    assert server.ingest("after", clips(1))["state"] == "done"
    assert refusal(server.get("/v1/libraries/doomed")) == (404, "not_found")


def test_a_crowd_during_an_ingest_gets_right_answers_or_busy(tmp_path):
    files = clips(11)
    with serving(tmp_path, max_queued_searches=8) as server:
        server.ingest("default", files, first_labels(3))
        uid = server.submit("default", clips(20, first_seed=50)).json()["id"]

        def client(path):
            statuses = set()
            while 200 not in statuses or server.job(uid)["state"] in ("queued", "running"):
                answer = server.search("default", files[path], limit=30)
                statuses.add(answer.status_code)
                if answer.status_code == 200:
                    results = answer.json()["results"]
                    assert (results[0]["path"], len(results)) == (path, 30)
                else:
                    assert (refusal(answer), answer.headers["retry-after"]) == ((503, "busy"), "1")
                time.sleep(0.3)
            return statuses

        with ThreadPoolExecutor(32) as crowd:
            assert all(200 in statuses for statuses in crowd.map(client, list(files)[:32]))
        assert (server.job(uid)["state"], len(server.sounds("default"))) == ("done", 93)
