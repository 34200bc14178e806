"""A private service, for evaluations and benchmarks."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from app.client import Client
from app.errors import ServiceError

_START_SECONDS = 120
_STOP_SECONDS = 20
# Python's -P keeps the working folder, which may hold an `app` of its own, off the import path.
_COMMAND = (sys.executable, "-P", "-c", "from app.cli import main; main()")


@dataclass(frozen=True)
class Service:
    url: str
    token: str
    data_dir: Path
    pid: int


@contextmanager
def temporary_service(*, environment: Mapping[str, str] | None = None) -> Iterator[Service]:
    """Run ``soundalike serve`` on a free loopback port with an empty store, and remove both afterwards.

    The user's store, token and cluster are never touched. ``environment`` adds to the inherited settings.
    """
    with TemporaryDirectory(prefix="soundalike-service-", ignore_cleanup_errors=True) as scratch:
        data_dir, log_path = Path(scratch, "data"), Path(scratch, "service.log")
        token, port = secrets.token_urlsafe(32), _free_port()
        own = {"SOUNDALIKE_DATA_DIR": str(data_dir), "SOUNDALIKE_ADMIN_TOKEN": token, **(environment or {})}
        shadowed = {"SOUNDALIKE_DATABASE_URL", "SOUNDALIKE_SCHEDULER", *own}
        inherited = {name: value for name, value in os.environ.items() if name.upper() not in shadowed}
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [*_COMMAND, "serve", "--host", "127.0.0.1", "--port", str(port)],
                env=inherited | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            service = Service(f"http://127.0.0.1:{port}", token, data_dir, process.pid)
            _wait_until_ready(service, process, log_path)
            yield service
        finally:
            process.terminate()
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_STOP_SECONDS)
            finally:
                process.kill()
                process.wait()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _wait_until_ready(service: Service, process: "subprocess.Popen[bytes]", log_path: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with Client(service.url, timeout=5, patience=0) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(ServiceError):
                return client.check_health()
            time.sleep(0.05)
    last_words = log_path.read_text(errors="replace").strip().rpartition("\n")[2]
    raise ServiceError(f"the service did not start: {last_words or 'it printed nothing'}")
