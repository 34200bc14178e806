import shutil

import pytest
from sqlalchemy import func, insert, select, update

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
    """Where the first test left a copy of its fresh library, which spares the others the analysis and the fit."""
    return []


@pytest.fixture
def curate(store, tasks, tmp_path, tmp_path_factory, indexed):
    """Four each of three kinds of sound, three of them labelled."""
    curator = Curator(store, write(tmp_path / "sounds", clips(4) | {"labels.csv": first_labels(3)}))
    if indexed:
        put_back(store, *indexed)
        with store.write() as db:
            db.execute(update(schema.folders).values(path=f"{curator.folder}/"))
            db.execute(update(schema.labels).values(origin=f"file:{curator.folder}/labels.csv"))
    curator.index()
    if not indexed:
        models = shutil.copytree(store.settings.data_dir / "libraries", tmp_path_factory.mktemp("indexed") / "models")
        with store.read() as db:
            tables = [table for table in schema.metadata.sorted_tables if table is not schema.pairing]
            indexed += models, {table: [row._asdict() for row in db.execute(select(table))] for table in tables}
    return curator


def put_back(store, models, tables):
    shutil.copytree(models, store.settings.data_dir / "libraries")
    with store.write() as db:
        for table, rows in tables.items():
            if rows:
                db.execute(insert(table), rows)
            if rows and "id" in table.c and db.dialect.name == "postgresql":
                db.execute(select(func.setval(f"{table.name}_id_seq", func.max(table.c.id))))
