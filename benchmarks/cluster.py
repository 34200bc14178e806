"""A Dask cluster on this machine, started with the commands that users run. It listens on loopback only."""

import json
import os
import signal
import subprocess
import sysconfig
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_DASK = Path(sysconfig.get_path("scripts"), "dask")
# Without a dashboard, Dask still serves a few pages at the dashboard's address.
_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_START_SECONDS = 120


class Death(NamedTuple):
    """How many tasks a killed worker had finished, and how many the scheduler had to give to others."""

    finished: int
    held: int


class Cluster:
    """A scheduler at ``address``, and a ``client`` with which to watch it."""

    def __init__(self, folder: Path, cleanup: ExitStack, environment: Mapping[str, str]) -> None:
        from distributed import Client

        self._folder, self._cleanup, self._environment = folder, cleanup, environment
        note = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(note))
        self.address = ""
        deadline = time.monotonic() + _START_SECONDS
        while not self.address:
            if self.scheduler.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"the scheduler did not start:\n{(folder / 'dask.log').read_text()}")
            time.sleep(0.05)
            with suppress(FileNotFoundError, ValueError):
                self.address = json.loads(note.read_text())["address"]
        self.client: Any = cleanup.enter_context(Client(self.address, set_as_default=False))  # type: ignore[no-untyped-call]

    def add_workers(self, *names: str, restarted: bool = False) -> list["subprocess.Popen[bytes]"]:
        """Start a worker of one thread for each name. Unless it is ``restarted``, one that dies stays dead."""
        wanted = len(self.client.nthreads()) + len(names)
        options = ("--nthreads", "1", "--nanny" if restarted else "--no-nanny", "--local-directory", str(self._folder))
        workers = [self._start("worker", self.address, "--name", name, *options) for name in names]
        self.client.wait_for_workers(wanted, timeout=_START_SECONDS)
        return workers

    def tasks(self) -> dict[str, tuple[int, int]]:
        """By name, how many tasks each living worker has finished, and how many it is running."""

        def counts(dask_worker: Any) -> tuple[str, tuple[int, int]]:
            return dask_worker.name, (dask_worker.state.executed_count, dask_worker.state.executing_count)

        return dict(self.client.run(counts, on_error="ignore").values())

    def kill_when_busy(
        self, worker: "subprocess.Popen[bytes]", name: str, *, after: int, while_running: "subprocess.Popen[Any]"
    ) -> Death:
        """SIGKILL a worker while it runs a task, once it has finished ``after`` others."""
        while while_running.poll() is None:
            finished, running = self.tasks()[name]
            if finished >= after and running:
                worker.kill()
                worker.wait()
                break
            time.sleep(0.01)
        else:
            raise SystemExit(f"the run ended before the worker {name} could be killed; it needs more sounds")
        while name in (each["name"] for each in self.client.scheduler_info()["workers"].values()):
            time.sleep(0.01)
        removals = [event for _, event in self.client.get_events("all") if event.get("action") == "remove-worker"]
        if not (held := len(removals[-1]["processing-tasks"])):
            raise SystemExit(f"the worker {name} held no task when it died")
        return Death(finished, held)

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        with (self._folder / "dask.log").open("ab") as log:
            process = subprocess.Popen(
                [_DASK, *arguments, *_PRIVATE],
                env={**os.environ, **self._environment},
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

        @self._cleanup.callback
        def stop() -> None:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

        return process


@contextmanager
def local_cluster(folder: Path, environment: Mapping[str, str] | None = None) -> Iterator[Cluster]:
    """A cluster with no workers yet. Its log and scratch files go in ``folder``."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        yield Cluster(folder, cleanup, environment or {})
