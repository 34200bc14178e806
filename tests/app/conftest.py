import os
from concurrent.futures import Future

import pytest

from app.indexing import analysis
from app.settings import Settings
from app.store.database import Store
from tests.app.databases import URLS, new_database
from tests.app.product import clips, first_labels, serving, write

ON_BOTH_DATABASES = ("store", "indexing", "curation")


def pytest_generate_tests(metafunc):
    if "database_url" in metafunc.fixturenames and metafunc.definition.path.parent.name in ON_BOTH_DATABASES:
        kinds = ["postgresql"] if "postgres_url" in metafunc.fixturenames else ["sqlite", "postgresql"]
        metafunc.parametrize("database_url", kinds, indirect=True)


@pytest.fixture
def postgres_url():
    with new_database() as url:
        yield url


@pytest.fixture
def database_url(request):
    """None stands for SQLite in the data folder."""
    return request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgresql" else None


@pytest.fixture
def settings(tmp_path, monkeypatch, database_url):
    for name in [name for name in os.environ if name.startswith("SOUNDALIKE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(URLS, tmp_path / "data", database_url)
    return Settings(data_dir=tmp_path / "data", database_url=database_url, workers=2)


@pytest.fixture
def store(settings):
    with Store(settings) as store:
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
