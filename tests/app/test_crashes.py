"""Real processes, really killed. ``SOUNDALIKE_TEST_KILLS`` sets how many times."""

import json
import os
import random
import resource
import signal
import time

import pytest

from app.settings import Settings
from tests.app.product import clips, eventually, everything, first_labels, refusal, run, serving, start, write, zipped

KILLS = int(os.environ.get("SOUNDALIKE_TEST_KILLS", 2))
FILES = clips(25)
LABELS = first_labels(5)


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("sounds"), FILES | {"labels.csv": LABELS})
    return "index", folder, "--labels", folder / "labels.csv", "--preset", "offline", "--json"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, arguments):
    """What a run leaves behind, and how long it takes: the span in which kills fall."""
    data_dir, began = tmp_path_factory.mktemp("data"), time.monotonic()
    assert run(data_dir, *arguments).returncode == 0
    seconds = time.monotonic() - began
    return everything(Settings(data_dir=data_dir)), seconds


def moment(seed, seconds):
    """A random time within the seed's own share of the run, so that a few kills cover all of it."""
    return seconds * (seed + random.Random(seed).random()) / KILLS


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_index_carries_on(tmp_path, arguments, undisturbed, seed):
    process = start(tmp_path, *arguments)
    time.sleep(moment(seed, undisturbed[1]))
    process.kill()
    process.communicate(timeout=60)  # Workers share its standard error, so this also waits for them to die.
    assert run(tmp_path, *arguments).returncode == 0
    assert everything(Settings(data_dir=tmp_path)) == undisturbed[0]
    assert len(list(tmp_path.glob("libraries/*/*"))) == 1


@pytest.mark.parametrize("seed", range(KILLS))
def test_an_accepted_ingest_survives_a_kill(tmp_path, undisturbed, seed):
    with serving(tmp_path) as server:
        uid = server.submit("default", {"all.zip": zipped(FILES)}, LABELS).json()["id"]
        time.sleep(moment(seed, undisturbed[1]))
        server.process.kill()
    with serving(tmp_path) as server:
        assert server.finish(uid)["state"] == "done"
    assert everything(Settings(data_dir=tmp_path)) == undisturbed[0]


def test_a_server_that_is_stopped_leaves_its_jobs_for_the_next(tmp_path):
    with serving(tmp_path) as server:
        uids = [server.submit(name, FILES).json()["id"] for name in ("first", "second")]
        eventually(lambda: server.job(uids[0])["state"] != "queued")
    with serving(tmp_path) as server:
        assert [server.finish(uid)["state"] for uid in uids] == ["done", "done"]
        assert server.sounds("first").keys() == server.sounds("second").keys() == FILES.keys()
        eventually(lambda: not list(tmp_path.glob("jobs/*")))


def test_ctrl_c_ends_quietly_and_the_next_run_carries_on(tmp_path, arguments, undisturbed):
    process = start(tmp_path, *arguments)
    assert process.stderr.readline().startswith("analysing")
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert run(tmp_path, *arguments).returncode == 0
    assert everything(Settings(data_dir=tmp_path)) == undisturbed[0]


def test_two_indexers_at_once_do_the_work_once(tmp_path, arguments, undisturbed):
    processes = [start(tmp_path, *arguments) for _ in range(2)]
    reports = [json.loads(process.communicate(timeout=300)[0]) for process in processes]
    assert sorted((report["added"], report["unchanged"]) for report in reports) == [(0, len(FILES)), (len(FILES), 0)]
    assert everything(Settings(data_dir=tmp_path)) == undisturbed[0]


@pytest.mark.parametrize("room", [20_000, 250_000])
def test_a_full_disk_stops_an_index_cleanly(tmp_path, arguments, undisturbed, room):
    failed = run(tmp_path, *arguments, preexec_fn=files_up_to(room))
    assert failed.returncode == 1
    assert "Traceback" not in failed.stderr
    assert "full" in failed.stderr.splitlines()[-1]
    assert run(tmp_path, *arguments).returncode == 0
    assert everything(Settings(data_dir=tmp_path)) == undisturbed[0]


def test_a_full_disk_refuses_an_upload_and_keeps_none_of_it(tmp_path):
    with serving(tmp_path, preexec_fn=files_up_to(1_000_000)) as server:
        assert refusal(server.submit("default", {"all.zip": zipped(FILES)})) == (507, "storage")
        assert list(tmp_path.glob("jobs/*")) == []
        assert server.ingest("default", clips(1))["state"] == "done"
