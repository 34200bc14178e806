import shutil
from contextlib import closing
from sqlite3 import connect

import pytest
from sqlalchemy import update

from app.indexing.fitting import refit
from app.store import libraries, schema
from tests.app.product import clips, first_labels, listing, run_index, write


class Curator:
    """Changes the default library as the API does, but naming sounds by path and refitting only when told to."""

    def __init__(self, store, folder):
        self.store, self.folder = store, folder

    def __call__(self, change, *args):
        ids = {path: sound["id"] for path, sound in listing(self.store).items()}
        with self.store.write() as db:
            return change(db, libraries.get(db, "default"), *(ids.get(arg, arg) for arg in args))

    def index(self, *more):
        return run_index(self.store, self.folder, self.folder / "labels.csv", *more)

    def refit(self):
        refit(self.store, "default")
        return listing(self.store)


@pytest.fixture(scope="session")
def indexed():
    """Where the first test on SQLite left a copy of its fresh library, which spares the others the analysis and the fit."""
    return []


@pytest.fixture
def curate(store, tasks, tmp_path, tmp_path_factory, indexed):
    """Four each of three kinds of sound, three of them labelled."""
    curator = Curator(store, write(tmp_path / "sounds", clips(4) | {"labels.csv": first_labels(3)}))
    if store.settings.database_url:
        curator.index()
        return curator
    if indexed:
        copy_store(indexed[0], store.settings.data_dir)
        with store.write() as db:
            db.execute(update(schema.folders).values(path=f"{curator.folder}/"))
            db.execute(update(schema.labels).values(origin=f"file:{curator.folder}/labels.csv"))
    curator.index()
    if not indexed:
        indexed.append(copy_store(store.settings.data_dir, tmp_path_factory.mktemp("indexed")))
    return curator


def copy_store(source, target):
    shutil.copytree(source / "libraries", target / "libraries")
    with closing(connect(source / "soundalike.db")) as old, closing(connect(target / "soundalike.db")) as new:
        old.backup(new)
    return target
