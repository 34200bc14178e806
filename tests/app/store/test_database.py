import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_mock_engine, insert, select
from sqlalchemy.exc import IntegrityError

from app.errors import InvalidInputError, StorageError
from app.settings import Settings
from app.store import libraries, schema
from app.store.database import Store

CHOICE = libraries.PresetChoice("{}", "{}", "key")


def test_the_migrations_build_the_declared_schema(store):
    assert ScriptDirectory(str(Path(__file__).parents[3] / "migrations")).get_current_head() == schema.HEAD
    with store.read() as db:
        assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []


def test_the_schema_can_be_written_for_postgresql():
    statements = []
    engine = create_mock_engine(
        "postgresql://", lambda sql, _: statements.append(str(sql.compile(dialect=engine.dialect)))
    )
    schema.metadata.create_all(engine, checkfirst=False)
    assert sum("CREATE TABLE" in statement for statement in statements) == len(schema.metadata.tables)


def test_a_store_from_a_newer_release_is_refused(store):
    with closing(sqlite3.connect(store.settings.data_dir / "soundalike.db")) as raw, raw:
        raw.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer Soundalike"):
        Store(store.settings)


def test_a_file_that_is_no_database_is_named_as_the_cause(tmp_path):
    (tmp_path / "soundalike.db").write_text("Dear diary, " * 100)
    with pytest.raises(StorageError, match="not a database"):
        Store(Settings(data_dir=tmp_path))


@pytest.mark.parametrize("url", ["nonsense", "sqlite://", "nosuchdb://user:secret@host/db"])
def test_an_unusable_url_is_refused_without_showing_it(tmp_path, url):
    with pytest.raises(InvalidInputError, match="SOUNDALIKE_DATABASE_URL") as caught:
        Store(Settings(data_dir=tmp_path, database_url=url))
    assert "secret" not in str(caught.value)


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(IntegrityError), store.write() as db:
        libraries.create(db, "half", CHOICE)
        db.execute(insert(schema.folders).values(library_id=999, path="/nowhere/"))
    with store.read() as db:
        assert libraries.every(db) == []


def test_a_reader_keeps_its_snapshot_and_does_not_hold_up_a_writer(store):
    with store.read() as reader:
        assert reader.execute(select(schema.libraries)).all() == []
        with store.write() as writer:
            libraries.create(writer, "new", CHOICE)
        assert libraries.find(reader, "new") is None
    with store.read() as reader:
        assert libraries.get(reader, "new").revision == 0
