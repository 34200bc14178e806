import os
from concurrent.futures import Future

import pytest

from app.indexing import analysis
from app.settings import Settings
from app.store.database import Store
from tests.app.product import clips, first_labels, serving, write


@pytest.fixture
def store(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SOUNDALIKE_")]:
        monkeypatch.delenv(name)
    with Store(Settings(data_dir=tmp_path / "data", workers=2)) as store:
        yield store


@pytest.fixture
def tasks(monkeypatch):
    """Runs the indexer's tasks in this process, which is quick, and lists them by function and file name."""
    calls = []

    class InlinePool:
        def __init__(self, size, **_):
            self.size = size

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

        def submit(self, function, *args, brief):
            calls.append((function.__name__, next(arg for arg in args if isinstance(arg, str)).rpartition("/")[2]))
            future = Future()
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)
            return future

    monkeypatch.setattr(analysis, "LocalPool", InlinePool)
    return calls


@pytest.fixture
def folder(tmp_path):
    """Two each of three kinds of sound, and a label file for one of each."""
    return write(tmp_path / "sounds", clips(2) | {"labels.csv": first_labels(1)})


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real server whose default library has four of each kind of sound, two of them labelled. Leave that as it is."""
    root = tmp_path_factory.mktemp("served")
    sounds = write(root / "roots" / "sounds", clips(4) | {"labels.csv": first_labels(2), "empty.wav": b""})
    options = (sounds, "--labels", sounds / "labels.csv", "--preset", "offline")
    with serving(root / "data", *options, ingest_roots=root / "roots") as running:
        running.folder = sounds
        yield running
