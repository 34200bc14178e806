from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, insert, select, text

from app.errors import StorageError
from app.store import schema
from app.store.database import Store
from tests.app.product import start

SCRIPTS = str(Path(__file__).parents[3] / "migrations")

FACTS = {"content_hash": "0" * 64, "duration": 1.5, "category": "other", "media_type": "audio/wav"}
FIRST_ROWS = {
    "libraries": {"name": "é", "uid": "u", "preset": "{}", "requested_preset": "", "analysis_key": "k", "revision": 3},
    "folders": {"library_id": 1, "path": "/sounds/"},
    "sounds": {"library_id": 1, "folder_id": 1, "path": "a.wav", "size": 1, "mtime_ns": 2, "keywords": ["door"]}
    | {"missing": False, "curated": True, "confirmed": False, **FACTS},
    "analyses": {"analysis_key": "k", "held_by": 1, **FACTS},
    "windows": {"analysis_id": 1, "position": 0, "start": 0, "end": 1.5, "category": "other", "data": bytes(9000)},
    "labels": {"sound_id": 1, "name": "door", "origin": "manual", "subject": ""},
    "rejections": {"sound_id": 1, "name": "bell"},
    "edits": {"library_id": 1, "sound_id": 1, "kind": "label", "summary": "labelled", "before": {"labels": []}},
    "predictions": {"sound_id": 1, "label": "door", "confidence": 0.5, "suspect": False},
    "skips": {"folder_id": 1, "path": "b.wav", "reason": "empty"},
    "label_warnings": {"library_id": 1, "origin": "file:x", "path": "c.wav", "reason": "no such file"},
    "jobs": {"state": "queued", "uid": "j", "library": "é", "request": {}, "stage": "waiting", "done": 0, "total": 0},
}


def test_the_migrations_build_the_declared_schema(store):
    assert ScriptDirectory(SCRIPTS).get_current_head() == schema.HEAD
    with store.read() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
        if db.dialect.name == "postgresql":
            query = "SELECT DISTINCT collation_name FROM information_schema.columns WHERE table_schema = 'public'"
            assert db.scalars(text(f"{query} AND data_type = 'text'")).all() == ["C"]


def test_a_store_of_the_first_schema_opens_whole(settings, database_url):
    settings.data_dir.mkdir()
    engine = create_engine(database_url or f"sqlite:///{settings.data_dir}/soundalike.db")
    with engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", SCRIPTS)
        upgrade(config, "0001")
        for name, row in FIRST_ROWS.items():
            db.execute(insert(schema.metadata.tables[name]).values(row))
    engine.dispose()
    with Store(settings) as store, store.read() as db:
        assert db.scalar(text("SELECT version_num FROM alembic_version")) == schema.HEAD
        for name, row in FIRST_ROWS.items():
            assert db.execute(select(*schema.metadata.tables[name].c[tuple(row)])).one()._asdict() == row


def test_processes_that_find_a_new_store_together_all_open_it(settings):
    processes = [start(settings.data_dir, "libraries") for _ in range(3)]
    errors = [process.communicate(timeout=120)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], errors


def test_a_store_from_a_newer_release_is_refused(store):
    with store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StorageError, match="newer Soundalike"):
        Store(store.settings)
