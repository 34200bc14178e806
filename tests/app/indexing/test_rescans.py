import os
import shutil
import unicodedata

import pytest
from sqlalchemy import func, select

from app.errors import ConflictError
from app.indexing import analysis, upkeep
from app.indexing.report import NoAudioError, stored_report
from app.searching import Options, indexed_file
from app.store import libraries, schema
from tests.app.product import clip, clips, counts, given, listing, run_index, searcher, write

pytestmark = pytest.mark.usefixtures("tasks")

LABELS = {"hiss0.wav": ["hiss"], "ticks0.wav": ["ticks"], "tone0.wav": ["tone"]}


@pytest.fixture
def ids(store, folder, tasks):
    """The ids of an indexed folder's sounds."""
    assert counts(run_index(store, folder, folder / "labels.csv")) == (6, 0, 0, 0)
    tasks.clear()
    return ids_of(store)


def ids_of(store, **filters):
    return {path: sound["id"] for path, sound in listing(store, **filters).items()}


def analysed(tasks):
    return [name for function, name in tasks if function == "analyse_file"]


def analyses_in(store):
    with store.read() as db:
        return db.scalar(select(func.count()).select_from(schema.analyses))


def test_unchanged_files_are_not_read_and_nothing_is_fitted(store, folder, ids, monkeypatch):
    write(folder, {"broken.wav": "no audio here"})
    first = run_index(store, folder)
    with store.read() as db:
        before = libraries.get(db, "default")
    monkeypatch.setattr(analysis, "content_hash", lambda path: pytest.fail(f"{path} was read"))
    again = run_index(store, folder, folder / "labels.csv")
    assert counts(again) == (0, 6, 0, 0)
    assert again.skipped == first.skipped
    assert [path for path, _ in again.skipped] == ["broken.wav"]
    with store.read() as db:
        assert libraries.get(db, "default") == before


def test_a_changed_file_is_analysed_again_and_a_touched_one_is_not(store, folder, ids, tasks):
    write(folder, {"tone0.wav": clip("tone", 50)})
    os.utime(folder / "hiss0.wav", (1, 1))
    assert counts(run_index(store, folder)) == (1, 5, 0, 0)
    assert analysed(tasks) == ["tone0.wav"]
    assert (ids_of(store), given(store)) == (ids, LABELS)


def test_a_renamed_folder_keeps_everything(store, folder, ids, tasks):
    moved = folder.rename(folder.with_name("elsewhere"))
    assert counts(run_index(store, moved)) == (0, 0, 6, 0)
    assert (tasks, ids_of(store), given(store)) == ([], ids, LABELS)
    assert indexed_file(store, "default", ids["tone0.wav"]).location == moved / "tone0.wav"


def test_a_renamed_folder_may_have_changed_too(store, folder, ids):
    moved = write(folder.rename(folder.with_name("elsewhere")), {"tone0.wav": clip("tone", 50)})
    (moved / "hiss0.wav").unlink()
    assert counts(run_index(store, moved)) == (1, 0, 4, 1)
    assert ids_of(store) | ids_of(store, missing=True) == ids
    assert given(store, missing=True) == {"hiss0.wav": ["hiss"]}


def test_labels_follow_content_when_names_are_swapped(store, folder, ids, tasks):
    for old, new in [("tone0.wav", "spare"), ("hiss0.wav", "tone0.wav"), ("spare", "hiss0.wav")]:
        (folder / old).rename(folder / new)
    os.utime(folder / "tone0.wav", (1, 1))
    os.utime(folder / "hiss0.wav", (2, 2))
    assert counts(run_index(store, folder)) == (0, 4, 2, 0)
    assert given(store) == LABELS | {"tone0.wav": ["hiss"], "hiss0.wav": ["tone"]}
    assert analysed(tasks) == []


def test_identical_files_are_separate_sounds_with_one_analysis(store, folder, ids, tasks):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    write(copy, {"a.wav": clip("tone", 9), "b.wav": clip("tone", 9)})
    assert counts(run_index(store, copy)) == (8, 0, 0, 0)
    assert analysed(tasks) == ["a.wav"]
    results = searcher(store).by_sound("default", ids["tone0.wav"], Options(limit=100))["results"]
    assert len({result["id"] for result in results}) == 14
    assert [(result["path"], result["id"] == ids["tone0.wav"]) for result in results[:2]] == [
        ("tone0.wav", True),
        ("tone0.wav", False),
    ]


def test_a_vanished_file_leaves_the_results_and_keeps_its_label_until_pruned(store, folder, ids):
    content = (folder / "tone0.wav").read_bytes()
    (folder / "tone0.wav").unlink()
    assert counts(run_index(store, folder, folder / "labels.csv")) == (0, 5, 0, 1)
    results = searcher(store).by_sound("default", ids["tone1.wav"], Options())["results"]
    assert {result["path"] for result in results} == ids.keys() - {"tone0.wav"}
    assert given(store, missing=True) == {"tone0.wav": ["tone"]}
    assert stored_report(store, "default")["missing"] == ["tone0.wav"]

    assert (upkeep.prune(store, "default"), analyses_in(store)) == (1, 5)
    run_index(store, write(folder, {"tone0.wav": content}))
    assert listing(store)["tone0.wav"]["labels"] == []
    assert ids_of(store)["tone0.wav"] > max(ids.values())


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_loses_nothing(store, folder, ids, tasks, mount_point_stays):
    away = folder.rename(folder.with_name("away"))
    if mount_point_stays:
        folder.mkdir()
    with pytest.raises(NoAudioError, match="6 sounds are marked missing"):
        run_index(store, folder)
    with pytest.raises(ConflictError, match="all are missing"):
        searcher(store).by_file("default", away / "tone0.wav", Options())
    away.rename(folder)
    assert counts(run_index(store, folder)) == (0, 6, 0, 0)
    assert (tasks, ids_of(store), given(store)) == ([], ids, LABELS)


def test_other_folders_are_left_alone(store, folder, ids, tmp_path):
    folder.rename(folder.with_name("unplugged"))
    assert counts(run_index(store, write(tmp_path / "sounds 2", clips(1, first_seed=7)))) == (3, 0, 0, 0)
    assert ids.items() < ids_of(store).items()


def test_nested_folders_never_index_a_file_twice(store, folder, ids):
    write(folder, {"bad.wav": ""})
    run_index(store, folder)
    assert counts(run_index(store, folder.parent)) == (0, 6, 0, 0)
    assert [problem["path"] for problem in stored_report(store, "default")["skipped"]] == ["sounds/bad.wav"]
    assert counts(run_index(store, folder)) == (0, 6, 0, 0)
    assert ids_of(store) == {f"sounds/{path}": id_ for path, id_ in ids.items()}


def test_odd_names_and_links(store, tmp_path):
    decomposed, undecodable = unicodedata.normalize("NFD", "café.WAV"), os.fsdecode(b"caf\xe9 2.wav")
    folder = write(
        tmp_path / "odd", {decomposed: clip("tone"), undecodable: clip("hiss"), "z.txt/take:1": clip("ticks")}
    )
    write(folder, {"._x.wav": "fork", "__MACOSX/y.wav": "fork", ".DS_Store": "", "notes.txt": "hello"})
    (folder / "a link").symlink_to(folder / "z.txt")
    (folder / "z.txt" / "up").symlink_to(folder)
    (folder / "self").symlink_to("self")
    os.mkfifo(folder / "pipe.wav")
    assert [path for path, _ in run_index(store, folder).skipped] == ["pipe.wav", "self"]
    found = ids_of(store)
    assert found.keys() == {decomposed, "caf\\xe9 2.wav", "z.txt/take:1"}
    assert indexed_file(store, "default", found["caf\\xe9 2.wav"]).location.read_bytes() == clip("hiss")
    assert counts(run_index(store, folder)) == (0, 3, 0, 0)


def test_a_mended_file_leaves_the_report(store, folder, ids):
    write(folder, {"tone0.wav": b"", "cut.wav": clip("hiss", 9)[:20000]})
    assert counts(run_index(store, folder)) == (1, 5, 0, 1)
    report = stored_report(store, "default")
    assert [problem["path"] for problem in report["skipped"]] == report["missing"] == ["tone0.wav"]
    run_index(store, write(folder, {"tone0.wav": clip("tone", 0), "cut.wav": clip("hiss", 9)}))
    assert stored_report(store, "default") == {"skipped": [], "warnings": [], "missing": []}
    assert given(store) == LABELS


def test_a_folder_without_audio_makes_no_library(store, tmp_path):
    with pytest.raises(NoAudioError, match=r"no usable audio \(a.wav: .*empty"):
        run_index(store, write(tmp_path / "junk", {"a.wav": b""}))
    with store.read() as db:
        assert libraries.every(db) == []


def test_libraries_share_analyses_until_the_last_is_deleted(store, folder, ids, tasks):
    run_index(store, folder, library="second")
    assert analysed(tasks) == []
    upkeep.delete_library(store, "default")
    assert analyses_in(store) == 6
    upkeep.delete_library(store, "second")
    assert analyses_in(store) == 0
    assert list((store.settings.data_dir / "libraries").iterdir()) == []
    assert len(list(folder.glob("*.wav"))) == 6
