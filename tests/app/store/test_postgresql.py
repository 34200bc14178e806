"""What can go wrong only with a database server, and that it gives the same answers as SQLite."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import make_url, text

from app.backup.restoring import Restore, restore
from app.backup.writing import backup
from app.errors import InvalidInputError, StorageError, UnavailableError
from app.indexing.fitting import refit
from app.indexing.upkeep import discard
from app.settings import Settings
from app.store import curation, libraries
from app.store.database import Store
from app.store.postgresql import MOST_READERS
from tests.app.databases import administer, new_database, outage
from tests.app.product import clips, everything, first_labels, run, run_index, samples, wav, write

CHOICE = libraries.PresetChoice("{}", "{}", "key")


@pytest.fixture
def opened(tmp_path, postgres_url):
    with ExitStack() as cleanup:
        yield lambda name="data", url=postgres_url: cleanup.enter_context(
            Store(Settings(data_dir=tmp_path / name, database_url=url))
        )


def test_both_databases_rank_alike_and_a_backup_moves_a_library_between_them(opened, tasks, tmp_path):
    long = wav(samples("hiss", 9, 8), samples("tone", 9, 8))
    folder = write(tmp_path / "sounds", clips(5) | {"Long.wav": long, "_twin.wav": long, "l.csv": first_labels(2)})
    local, remote = opened("local", None), opened()
    for store in (local, remote):
        run_index(store, folder, folder / "l.csv")
        with store.write() as db:
            curation.rename(db, libraries.get(db, "default"), "tone", "Tone")
            curation.reject(db, libraries.get(db, "default"), 7, "hiss")
        refit(store, "default")
    sounds, rankings = expected = everything(local.settings)
    assert len(sounds) == len(rankings[0]["results"]) == 17
    assert everything(remote.settings) == expected

    archive = write(tmp_path, {"backup.zip": b"".join(backup(local, "default"))}) / "backup.zip"
    with new_database() as url:
        moved = opened("moved", url)
        restore(moved, Restore(archive))
        assert everything(moved.settings) == expected


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg"])
def test_other_spellings_of_the_url_name_the_same_database(opened, postgres_url, scheme):
    with opened().write() as db:
        libraries.create(db, "shared", CHOICE)
    with opened(url=postgres_url.replace("postgresql", scheme, 1)).read() as db:
        assert libraries.find(db, "shared")


def test_a_wrong_password_is_one_line_that_does_not_show_it(tmp_path, postgres_url):
    url = make_url(postgres_url).set(password="se/cr@et").render_as_string(hide_password=False)
    failed = run(tmp_path, "libraries", database_url=url)
    (line,) = failed.stderr.splitlines()
    assert failed.returncode == 1 and "password authentication failed" in line and "cr@et" not in line


def test_a_server_that_is_not_there_is_named(tmp_path):
    url = f"postgresql://user:secret@/db?host={tmp_path}"
    with pytest.raises(UnavailableError, match=r"^cannot connect to the database: .*$") as caught:
        Store(Settings(data_dir=tmp_path, database_url=url))
    assert str(tmp_path) in str(caught.value) and "secret" not in str(caught.value)


def test_a_missing_driver_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InvalidInputError, match="pip install"):
        Store(Settings(data_dir=tmp_path, database_url=f"postgresql:///db?host={tmp_path}"))


def test_a_database_that_cannot_hold_every_character_is_refused(opened):
    options = "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C' LOCALE_PROVIDER libc"
    with new_database(options) as url, pytest.raises(StorageError, match="LATIN1"):
        opened(url=url)


def test_a_database_that_is_not_ours_to_fill_is_refused_in_one_line(opened, postgres_url):
    with pytest.raises(StorageError, match=r"^the store cannot be used: no schema .*$"):
        opened(url=f"{postgres_url}?options=-csearch_path%3Dabsent")


def test_connections_come_back_after_an_outage(opened, postgres_url):
    store = opened()
    with outage(postgres_url):
        pass
    with store.write() as db:
        libraries.create(db, "kept", CHOICE)
    with pytest.raises(UnavailableError, match="was lost"), store.write() as db, outage(postgres_url):
        libraries.create(db, "lost", CHOICE)
    with outage(postgres_url), pytest.raises(UnavailableError, match=r"connect to the database$"), store.read():
        pass
    with store.read() as db:
        assert [library.name for library in libraries.every(db)] == ["kept"]


def test_whoever_loses_a_lock_changes_nothing_more(opened, postgres_url):
    store = opened()
    with store.write() as db:
        library = libraries.create(db, "kept", CHOICE)
    upload = write(store.uploads_dir(library.uid), {"a.wav": "x"}) / "a.wav"
    with store.lock("index", "kept"):
        with outage(postgres_url):
            pass
        with opened().lock("index", "kept").acquire(timeout=0):
            with pytest.raises(UnavailableError), store.write():
                pass
            with pytest.raises(UnavailableError):
                discard(store, library)
    with store.write() as db:
        assert libraries.find(db, "kept") and upload.exists()


def test_a_crowd_of_threads_queues_for_a_few_connections(opened, postgres_url):
    store = opened()

    def read(_):
        with store.read() as db:
            db.execute(text("SELECT pg_sleep(0.02)"))
            return db.scalar(text("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"))

    with ThreadPoolExecutor(104) as threads:
        assert max(threads.map(read, range(104))) < 2 * MOST_READERS


def test_the_servers_own_defaults_do_not_weaken_the_store(opened, postgres_url):
    for default in ("default_transaction_isolation = 'serializable'", "extra_float_digits = 0"):
        administer(f"ALTER DATABASE {make_url(postgres_url).database} SET {default}")
    with opened().write() as db:
        assert db.scalar(text("SHOW transaction_isolation")) == "read committed"
        assert db.scalar(text("SELECT 0.1::float8 + 0.2")) == 0.1 + 0.2


def test_another_data_folder_is_refused_until_it_is_adopted(opened, tmp_path):
    first = opened()
    with pytest.raises(StorageError, match="another data folder") as caught:
        opened("other")
    (marker,) = tmp_path.glob("data/database-*")
    assert f"make {tmp_path / 'other' / marker.name} an empty file" in str(caught.value)
    write(tmp_path / "other", {marker.name: ""})
    opened("other")
    with pytest.raises(StorageError, match="another data folder"), first.write():
        pass


def test_a_copy_of_the_data_folder_is_refused_once_the_two_differ(opened, tasks, folder, tmp_path):
    first = opened()
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    copy = opened("copy")
    run_index(first, folder)
    with pytest.raises(StorageError, match="another data folder"):
        refit(copy, "default")
    with pytest.raises(StorageError, match="another data folder"):
        opened("copy")
    (tmp_path / "data").rename(tmp_path / "moved")
    assert len(everything(opened("moved").settings)[0]) == 6
