import json
import socket
import time
from pathlib import Path

import pytest

from app.errors import AudioError, ClusterError, WorkerError
from app.paths import content_hash
from app.settings import Settings
from app.store.database import Store
from app.workers import node
from app.workers.cluster import ClusterPool
from app.workers.node import SharedFile, analyse_shared_file
from app.workers.tasks import Recipe
from benchmarks.cluster import local_cluster
from retrieval.preset import Part, Preset, load_preset
from tests.app.product import clip, clips, counts, everything, listing, run, run_index, start, write
from tests.app.workers import antics

ROOT = str(Path(__file__).parents[3])
# Dask gives up on a task at the first death, not the fourth, which spares the tests some restarts.
ENVIRONMENT = {"PYTHONPATH": ROOT, "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One worker, which Dask restarts when it dies."""
    folder = tmp_path_factory.mktemp("cluster")
    own = {"SOUNDALIKE_CACHE_DIR": str(folder / "cache")}
    with local_cluster(folder, ENVIRONMENT | own) as running:
        running.add_workers("steady", restarted=True)
        running.cache_dir = folder / "cache"
        yield running


@pytest.fixture
def recipe(tmp_path):
    return Recipe(load_preset("offline").to_json(), tmp_path / "the indexer's cache")


@pytest.fixture
def pool(cluster, recipe):
    with ClusterPool(cluster.address, recipe, wait_seconds=120) as pool:
        yield pool


def test_a_worker_killed_midway_loses_no_file(tmp_path, store):
    folder = write(tmp_path / "sounds", clips(70) | {"junk.wav": b"junk" * 99})
    with local_cluster(tmp_path / "cluster") as cluster:
        (doomed,) = cluster.add_workers("doomed")
        options = ("--preset", "offline", "--scheduler", cluster.address, "--json")
        indexer = start(tmp_path / "spread", "index", folder, *options, scheduler_wait_seconds=120)
        cluster.kill_when_busy(doomed, "doomed", after=2, while_running=indexer)
        cluster.add_workers("heir")
        output, log = indexer.communicate(timeout=300)
        assert cluster.tasks()["heir"][0] > 0
    assert indexer.returncode == 0, log
    assert json.loads(output) == run_index(store, folder).as_json()
    assert everything(Settings(data_dir=tmp_path / "spread")) == everything(store.settings)


def test_workers_use_their_own_cache_and_one_thread(cluster, pool, recipe):
    assert pool.submit(antics.surroundings, recipe).result() == (cluster.cache_dir, {1})


def test_brief_calls_travel_together_and_others_alone(cluster, pool):
    def tasks_for(calls, brief):
        before = cluster.tasks()["steady"][0]
        futures = [pool.submit(abs, -n, brief=brief) for n in range(calls)]
        assert [future.result() for future in futures] == list(range(calls))
        return cluster.tasks()["steady"][0] - before

    pool.submit(abs, 0).result()
    assert tasks_for(5, brief=False) == 5
    assert tasks_for(160, brief=True) <= 40


@pytest.mark.parametrize(
    ("antic", "verdict"), [(antics.die, "signal 9"), (antics.kill_the_dask_worker, "every Dask worker")]
)
def test_a_deadly_call_fails_alone(pool, antic, verdict):
    pool.submit(time.sleep, 0.2)  # Meanwhile the rest gather into one batch.
    before, deadly, refused, after = (
        pool.submit(*call, brief=True) for call in [(abs, -1), (antic,), (antics.refuse,), (abs, -2)]
    )
    assert (before.result(), after.result()) == (1, 2)
    assert isinstance(refused.exception(), AudioError)
    with pytest.raises(WorkerError, match=verdict):
        deadly.result()


@pytest.mark.parametrize("seen", [clip("hiss"), b"junk", None], ids=["a sound", "junk", "nothing"])
def test_what_a_worker_makes_of_other_content_does_not_count(pool, recipe, tmp_path, seen):
    path = write(tmp_path, {"a.wav": clip("tone")}) / "a.wav"
    file = SharedFile(str(path), content_hash(path))
    assert pool.submit(analyse_shared_file, recipe, file, 10).result().duration == 1
    path.unlink() if seen is None else path.write_bytes(seen)
    with pytest.raises(ClusterError, match=r"worker tcp://127\.0\.0\.1.*(other content|cannot read).*a\.wav"):
        pool.submit(analyse_shared_file, recipe, file, 10).result()


def test_a_crash_is_not_blamed_on_a_file_that_the_worker_cannot_read(pool, tmp_path):
    with pytest.raises(ClusterError, match="cannot read"):
        pool.submit(antics.die_over, SharedFile(str(tmp_path / "absent.wav"), "0")).result()


def test_a_worker_without_the_encoder_is_named(cluster, tmp_path):
    preset = Preset("own", (Part("whisper", {"source": str(tmp_path), "version": "0"}),))
    with (
        ClusterPool(cluster.address, Recipe(preset.to_json(), tmp_path), wait_seconds=120) as pool,
        pytest.raises(ClusterError, match=r"worker tcp://.* cannot analyse: .* holds no model\.safetensors"),
    ):
        pool.submit(abs, 0).result()


def test_a_faulty_cluster_changes_nothing_in_the_library(cluster, store, folder, tmp_path, tasks, monkeypatch):
    run_index(store, folder)
    before = listing(store)
    write(folder, {"tone0.wav": clip("tone", 7), "new.wav": clip("hiss", 7)})

    def fails(address, message, wait=120):
        settings = store.settings.model_copy(update={"scheduler": address, "scheduler_wait_seconds": wait})
        with Store(settings) as spread, pytest.raises(ClusterError, match=message):
            run_index(spread, folder)
        assert listing(store) == before

    with monkeypatch.context() as patch:
        patch.setattr(node, "RELEASE", "0.0.1")
        fails(cluster.address, r"runs Soundalike .*, not 0\.0\.1")
    with monkeypatch.context() as patch:
        submit = ClusterPool.submit

        def unmounted(pool, function, recipe, file, *rest, **options):
            return submit(pool, function, recipe, file._replace(path=f"{tmp_path}/no{file.path}"), *rest, **options)

        patch.setattr(ClusterPool, "submit", unmounted)
        fails(cluster.address, "cannot read .* same paths")
    with local_cluster(tmp_path / "deserted") as deserted:
        fails(deserted.address, "has had no workers", wait=2)
    assert counts(run_index(store, folder)) == (2, 5, 0, 0)


def test_an_unreachable_scheduler_is_one_line(tmp_path, folder):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        done = run(
            tmp_path / "data", "index", folder, "--preset=offline", scheduler=address, scheduler_wait_seconds=0.3
        )
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, f"error: no Dask scheduler answers at {address}")
    assert "Traceback" not in done.stderr


def test_closing_fails_what_is_unfinished(pool):
    pool.submit(abs, 0).result()
    waiting = [pool.submit(time.sleep, 0.3) for _ in range(20)]
    pool.close()
    assert isinstance(waiting[-1].exception(timeout=0), WorkerError)
    with pytest.raises(WorkerError):
        pool.submit(abs, 0)
