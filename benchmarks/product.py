"""Drive the real command and the real service, on a store that is thrown away afterwards."""

import json
import os
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from app.client import Client, Report
from app.demo import write_demo
from app.evaluation.service import temporary_service
from app.settings import load_settings
from app.store.database import Store

LIBRARY = "default"
COMMAND = Path(sysconfig.get_path("scripts"), "soundalike")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="soundalike-benchmark-") as name:
        yield Path(name)


def open_store(data_dir: Path) -> Store:
    return Store(load_settings().model_copy(update={"data_dir": data_dir, "database_url": None}))


def copy_sounds(folder: Path, names: Sequence[str], target: Path) -> Path:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, target / name)
    return target


def timed(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> tuple[float, str]:
    """The seconds that a command takes from start to exit, and its output."""
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - began
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return seconds, done.stdout


@dataclass(frozen=True)
class Product:
    """Soundalike with its store in ``data_dir``. The user's own store is never touched."""

    data_dir: Path
    preset: str = "default"
    encoders: Sequence[str] = ()
    database_url: str | None = None

    @property
    def _own(self) -> dict[str, str]:
        places = {"DATA_DIR": str(self.data_dir), "DATABASE_URL": self.database_url or "", "SCHEDULER": ""}
        return {f"SOUNDALIKE_{name}": value for name, value in places.items()}

    @property
    def environment(self) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if name.upper() not in self._own} | self._own

    def run(self, *arguments: str | Path) -> tuple[float, str]:
        return timed([COMMAND, *arguments], self.environment)

    def index_command(self, folder: Path, labels: Path | None = None) -> list[str | Path]:
        labelling: list[str | Path] = ["--labels", labels] if labels else []
        encoding = [f"--encoder={encoder}" for encoder in self.encoders]
        return [COMMAND, "index", folder, *labelling, "--preset", self.preset, *encoding, "--json"]

    def index(self, folder: Path, labels: Path | None = None) -> tuple[float, Report]:
        seconds, output = timed(self.index_command(folder, labels), self.environment)
        return seconds, Report.model_validate_json(output)

    def search(self, clip: Path, limit: int = 20) -> tuple[float, list[dict[str, Any]]]:
        seconds, output = self.run("search", clip, "--limit", str(limit), "--json")
        return seconds, json.loads(output)["results"]

    @contextmanager
    def serving(self) -> Iterator[Client]:
        with (
            temporary_service(environment=self._own) as service,
            Client(service.url, token=service.token) as client,
        ):
            yield client


def warm_up(preset: str) -> None:
    """Have the encoder fetched and built before anything is measured: that is part of installing."""
    with scratch_folder() as scratch:
        Product(scratch / "store", preset).index(write_demo(scratch).sounds)
