import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from app.errors import AudioError, WorkerError
from app.workers.pool import LocalPool
from tests.app.product import eventually, is_alive
from tests.app.workers import antics


def test_each_task_gets_its_own_answer():
    with LocalPool(2) as pool:
        futures = [pool.submit(pow, n, 2, brief=n % 7 > 0) for n in range(200)]
        assert [future.result() for future in futures] == [n * n for n in range(200)]


def test_errors_and_stray_output_leave_the_worker_usable():
    with LocalPool(1) as pool:
        pid = pool.submit(os.getpid).result()
        assert pool.submit(os.write, 1, b"noise\n").result() == 6
        with pytest.raises(AudioError, match="not audio"):
            pool.submit(antics.refuse).result()
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            pool.submit(divmod, 1, 0).result()
        assert pool.submit(os.getpid).result() == pid != os.getpid()
        assert pool.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"


@pytest.mark.parametrize(("task", "cause"), [((antics.die,), "signal 9"), ((time.sleep, 600), "no progress for 2 s")])
def test_a_crash_or_a_hang_costs_only_its_task(task, cause):
    with LocalPool(1, stall_seconds=2) as pool:
        before, bad, after = (pool.submit(*call, brief=True) for call in [(abs, -1), task, (abs, -2)])
        assert (before.result(), after.result()) == (1, 2)
        with pytest.raises(WorkerError, match=cause):
            bad.result()


def test_a_task_survives_one_death_of_its_worker(tmp_path):
    with LocalPool(1) as pool:
        assert pool.submit(antics.die_once, tmp_path / "marker").result() == "survived"


def test_a_long_task_that_makes_progress_is_no_hang():
    with LocalPool(1, stall_seconds=2) as pool:
        assert pool.submit(antics.plod, 3).result() == "arrived"


def test_nothing_waits_behind_a_long_task_and_closing_ends_it():
    with LocalPool(2) as pool:
        long = pool.submit(time.sleep, 600)
        assert [pool.submit(abs, -n, brief=True).result() for n in range(20)] == list(range(20))
    with pytest.raises(WorkerError, match="stopped"):
        long.result()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end a process that holds the interpreter lock")
def test_workers_die_with_their_parent(tmp_path):
    marker = tmp_path / "pid"
    script = (
        "import sys, pathlib; from app.workers.pool import LocalPool; from tests.app.workers import antics;"
        "LocalPool(1).submit(antics.spin_holding_the_interpreter, pathlib.Path(sys.argv[1])).result()"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    with subprocess.Popen([sys.executable, "-c", script, marker], env=environment) as parent:
        try:
            eventually(marker.exists)
            assert is_alive(marker.read_text())
        finally:
            parent.kill()
    eventually(lambda: not is_alive(marker.read_text()))
