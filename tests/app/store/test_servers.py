"""Real servers that share a store. A job is kept running for as long as a test holds its library."""

import os
import time
from collections import Counter
from contextlib import closing

import pytest
from sqlalchemy import text

from app.jobs.runner import JobRunner
from app.store import jobs
from tests.app.databases import outage
from tests.app.product import ADMIN, clip, clips, eventually, refusal, serving, write

_TRIGGER = "CREATE TRIGGER note AFTER UPDATE ON jobs FOR EACH ROW WHEN (new.stage = 'starting')"
_NOTE = "INSERT INTO starts VALUES (new.uid);"
_STATEMENTS = {
    "sqlite": [f"{_TRIGGER} BEGIN {_NOTE} END"],
    "postgresql": [
        f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {_NOTE} RETURN new; END'",
        f"{_TRIGGER} EXECUTE FUNCTION note()",
    ],
}


@pytest.fixture
def starts(store):
    """How often each job has been started, as the database itself saw it."""
    with store.write() as db:
        for statement in ["CREATE TABLE starts (uid text)", *_STATEMENTS[db.dialect.name]]:
            db.execute(text(statement))

    def count():
        with store.read() as db:
            return Counter(db.scalars(text("SELECT uid FROM starts")))

    return count


def held_up(server, library, files):
    uid = server.submit(library, files).json()["id"]
    eventually(lambda: server.job(uid)["progress"]["stage"].startswith("waiting for"))
    return uid


def ended(store, uid):
    with store.read() as db:
        return uid not in jobs.unfinished(db) and jobs.get(db, uid)


def best(server, content):
    return server.search("default", content).json()["results"][0]["path"]


@pytest.mark.usefixtures("postgres_url")
def test_servers_share_jobs_and_models(store, starts):
    data_dir = store.settings.data_dir
    with serving(data_dir, workers=1) as first, store.lock("index", "doomed"):
        doomed = held_up(first, "doomed", clips(1))
        with serving(data_dir, workers=1) as second:
            assert (second.job(doomed)["state"], starts()) == ("running", {doomed: 1})
            assert len(list(data_dir.glob(f"jobs/{doomed}/*"))) == 3

            # The next jobs can run only if the first server stops a job that the second has ended.
            assert second.delete("/v1/admin/libraries/doomed", headers=ADMIN).status_code == 204
            assert first.job(doomed)["error"]["message"] == "the library was deleted"
            for number, server in enumerate([first, second]):
                job = server.ingest("default", clips(1, number))
                assert (job["report"]["added"], starts()[job["id"]]) == (3, 1)
                assert [best(each, clip("tone", number)) for each in (first, second)] == [f"tone{number}.wav"] * 2
            assert [library["name"] for library in first.get("/v1/libraries").json()["items"]] == ["default"]
            eventually(lambda: not list(data_dir.glob("jobs/*")))


def test_the_job_of_a_killed_server_is_taken_over(store, starts):
    held = store.lock("index", "default")
    with serving(store.settings.data_dir, workers=1) as first, held.acquire():
        uid = held_up(first, "default", clips(1))
        with closing(JobRunner(store)), closing(JobRunner(store)):
            assert starts() == {uid: 1}
            first.process.kill()
            eventually(lambda: starts()[uid] > 1)
            held.release()
            job = eventually(lambda: ended(store, uid))
    assert (job.state, job.report["added"], starts()) == ("done", 3, {uid: 2})


def test_a_job_and_its_server_outlast_an_outage(store, starts, postgres_url):
    with serving(store.settings.data_dir, workers=1) as server:
        with store.lock("index", "default"):
            uid = held_up(server, "default", clips(1))
            with outage(postgres_url):
                assert refusal(server.get("/v1/libraries")) == (503, "busy")
        job = eventually(lambda: ended(store, uid))
        assert (job.error, starts()) == (None, {uid: 2})
        assert best(server, clip("tone")) == "tone0.wav"


def test_a_starting_server_removes_only_what_was_abandoned(store):
    folder = store.settings.data_dir / "jobs"
    for name, hours in {"abandoned": 25, "queued": 25, "slow": 2, "arriving": 0}.items():
        for path in (write(folder / name, {"0": "x"}) / "0", folder / name):
            os.utime(path, (time.time() - hours * 3600,) * 2)
    with store.write() as db:
        jobs.add(db, "queued", "default", {})
    with store.lock("claim", "default"), closing(JobRunner(store)):
        eventually(lambda: not (folder / "abandoned").exists())
    assert sorted(path.parent.name for path in folder.glob("*/0")) == ["arriving", "queued", "slow"]
