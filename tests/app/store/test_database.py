"""What a store promises on either database."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest
from filelock import Timeout
from sqlalchemy import insert, select, update
from sqlalchemy.exc import IntegrityError

from app.errors import InvalidInputError, NotFoundError, StorageError
from app.settings import Settings
from app.store import catalogue, curation, files, jobs, labels, libraries, problems, schema
from app.store.database import Store

CHOICE = libraries.PresetChoice("{}", "{}", "key")
SOUND = {"content_hash": "0" * 64, "path": "a.wav", "size": 1, "mtime_ns": 1, "missing": False, "duration": 1.0}
SOUND |= {"category": "other", "media_type": "audio/wav", "keywords": []}


def library_of(db, *sounds):
    library = libraries.create(db, "default", CHOICE)
    folder = files.add_folder(db, library, "/sounds/")
    files.add_sounds(db, library, [SOUND | {"folder_id": folder} | sound for sound in sounds])
    return library


def test_a_file_that_is_no_database_is_named_as_the_cause(tmp_path):
    (tmp_path / "soundalike.db").write_text("Dear diary, " * 100)
    with pytest.raises(StorageError, match="not a database"):
        Store(Settings(data_dir=tmp_path))


@pytest.mark.parametrize(
    "url",
    [
        "secret",
        "sqlite://",
        "nosuchdb://user:secret@127.0.0.1/db",
        "postgresql://user:secret/db",
        "postgresql://user:my@secret@127.0.0.1/db",
        "postgresql://user:my@own:secret@127.0.0.1/db",
    ],
)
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


def test_a_reader_keeps_its_snapshot_and_neither_waits_for_the_other(store):
    with store.read() as reader:
        assert reader.execute(select(schema.libraries)).all() == []
        with store.write() as writer:
            libraries.create(writer, "new", CHOICE)
            with store.read() as second:
                assert libraries.find(second, "new") is None
        assert libraries.find(reader, "new") is None
    with store.read() as reader:
        assert libraries.get(reader, "new").revision == 0


def test_writers_that_read_first_lose_nothing(store):
    with store.write() as db:
        library = library_of(db, {})
    together = Barrier(4)

    def write(number):
        with Store(store.settings) as own:
            together.wait(60)
            for _ in range(10):
                with own.write() as db:
                    db.execute(update(schema.libraries).values(tested=(libraries.get(db, "default").tested or 0) + 1))
                    curation.set_label(db, library, 1, f"label {number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, range(4)))
    with store.write() as db:
        assert (libraries.get(db, "default").tested, len(labels.of_sound(db, 1))) == (40, 1)
        for _ in range(40):
            curation.undo(db, library)
        assert labels.of_sound(db, 1) == []


def test_a_lock_has_one_holder_for_each_purpose_and_name(store):
    with Store(store.settings) as other:
        with store.lock("index", "a").acquire(blocking=False), other.lock("index", "b"), other.lock("fit", "a"):
            for rival, patience in [(store, {"blocking": False}), (other, {"timeout": 0}), (other, {"timeout": 0.1})]:
                with pytest.raises(Timeout):
                    rival.lock("index", "a").acquire(**patience)
        lock = other.lock("index", "a")
        lock.acquire(timeout=0)
        lock.release()
        with store.lock("index", "a").acquire(timeout=0):
            store.check_locks()


def test_a_lock_ends_with_its_process(store):
    script = "from app.cli.options import open_store\nwith open_store().lock('fit'): input('held\\n')"
    url = store.settings.database_url
    own = {"SOUNDALIKE_DATA_DIR": str(store.settings.data_dir)}
    own["SOUNDALIKE_DATABASE_URL"] = url.get_secret_value() if url else ""
    with ExitStack() as cleanup:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = cleanup.enter_context(subprocess.Popen([sys.executable, "-c", script], env=os.environ | own, **pipes))
        assert holder.stdout.readline() == b"held\n"
        with pytest.raises(Timeout):
            store.lock("fit").acquire(blocking=False)
        holder.kill()
        cleanup.enter_context(store.lock("fit").acquire(timeout=60))


def test_text_and_paths_sort_by_code_point(store):
    names = ["b", "B2", "_z", "a b", "a-c", "ab", "Z", "é", "10", "9"]
    with store.write() as db:
        library = library_of(db, *({"path": name} for name in names))
        for id_, name in enumerate(names, 1):
            libraries.create(db, name, CHOICE)
            curation.set_label(db, library, id_, name)
        assert [library.name for library in libraries.every(db)] == sorted([*names, "default"])
        assert labels.names(db, library) == sorted(names)
        assert db.scalars(select(schema.sounds.c.path).order_by(schema.sounds.c.path)).all() == sorted(names)


@pytest.mark.parametrize(
    ("text", "kept"), [("a\0\1\1\2\0\0b\1", None), ("🐦 \\u0000 100%s '", None), ("", None), ("caf\udce9", "caf\ufffd")]
)
def test_any_text_can_be_stored_and_looked_for(store, text, kept):
    kept = kept or text
    with store.write() as db:
        library = library_of(db, {"description": text, "keywords": [text], "path": os.fsdecode(b"caf\xe9\\x")})
        problems.replace_unused_rows(db, library, text, [("old", "old")])
        problems.replace_unused_rows(db, library, text, [(text, text)])
        jobs.add(db, "job", "default", {text: [text, 1 << 62, 0.1]})
    with store.read() as db:
        row = db.execute(select(schema.sounds)).one()
        assert (row.description, row.keywords, os.fsencode(row.path)) == (kept, [text], b"caf\xe9\\x")
        assert problems.unused_rows(db, library) == [(kept, kept)]
        assert jobs.get(db, "job").request == {text: [text, 1 << 62, 0.1]}
        assert libraries.find(db, text) is None


def test_numbers_keep_all_64_bits(store):
    numbers = {"id": 1 << 40, "size": 1 << 33, "mtime_ns": schema.MAX_ID, "duration": 0.1 + 0.2}
    with store.write() as db:
        library = library_of(db, numbers)
        assert curation.set_label(db, library, 1 << 40, "far")["label"] == "far"
        assert curation.undo(db, library)["sound"] == 1 << 40
        assert db.execute(select(*schema.sounds.c[tuple(numbers)])).one()._asdict() == numbers
        assert list(catalogue.present(db, [1, 1 << 40, schema.MAX_ID])) == [1 << 40]
        with pytest.raises(NotFoundError):
            catalogue.sound(db, library, schema.MAX_ID)
