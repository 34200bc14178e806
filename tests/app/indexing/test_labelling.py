import pytest

from app.indexing.labelling import FOLDER_NAMES
from app.indexing.report import stored_report
from app.store import labels, libraries
from tests.app.product import clip, given, listing, run_index, table, write

pytestmark = pytest.mark.usefixtures("tasks")


def relabel(store, folder, rows, name="labels.csv"):
    return run_index(store, write(folder, {name: table(rows)}), folder / name)


def set_label(store, path, name):
    sound_id = listing(store)[path]["id"]
    with store.write() as db:
        labels.set_manual(db, libraries.get(db, "default"), sound_id, name)


def test_predictions_are_kept_apart_from_given_labels(store, folder):
    run_index(store, folder, folder / "labels.csv")
    sounds = listing(store)
    assert {path: sound["label_source"] for path, sound in sounds.items() if "0" in path} == dict.fromkeys(
        ["hiss0.wav", "ticks0.wav", "tone0.wav"], "given"
    )
    assert all(sound["label_source"] != "given" for path, sound in sounds.items() if "1" in path)
    assert given(store).keys() == {"hiss0.wav", "ticks0.wav", "tone0.wav"}


def test_a_label_file_updates_only_what_came_from_it(store, folder):
    relabel(store, folder, {"tone0.wav": "a", "tone1.wav": "b", "hiss0.wav": "c", "hiss1.wav": "d"})
    relabel(store, folder, {"tone0.wav": "loud", "ticks0.wav": "loud"}, name="more.csv")
    relabel(store, folder, {"tone0.wav": "changed", "tone1.wav": "", "hiss1.wav": "d"})
    expected = {"tone0.wav": ["changed", "loud"], "ticks0.wav": ["loud"], "hiss1.wav": ["d"]}
    assert given(store) == expected
    run_index(store, folder)
    assert given(store) == expected


def test_a_set_label_outlasts_every_import(store, folder):
    relabel(store, folder, {"tone0.wav": "a", "tone1.wav": "b"})
    set_label(store, "tone0.wav", "mine")
    set_label(store, "tone1.wav", None)
    report = relabel(store, folder, {"tone0.wav": "theirs", "tone1.wav": "b"})
    assert given(store) == {"tone0.wav": ["mine"]}
    assert [path for path, _ in report.warnings] == ["tone0.wav", "tone1.wav"]


def test_ranges_are_kept_beside_a_set_label(store, folder):
    write(folder, {"tone0.txt": "0.1\t0.4\tbeep\n0.5\t0.9\tboop\n"})
    run_index(store, folder, folder / "tone0.txt")
    set_label(store, "tone0.wav", "alarm")
    sound = listing(store)["tone0.wav"]
    assert sound["label"] == "alarm"
    assert [tuple(label.values()) for label in sound["labels"]] == [
        ("alarm", None, None),
        ("beep", 0.1, 0.4),
        ("boop", 0.5, 0.9),
    ]


def test_a_stale_or_ambiguous_row_is_reported_and_costs_no_label(store, tmp_path):
    folder = write(tmp_path / "sounds", {"a/x.wav": clip("tone"), "y.wav": clip("hiss")})
    rows = {"x.wav": "tone", "y.wav": "hiss"}
    assert relabel(store, folder, rows).warnings == []
    (folder / "y.wav").rename(folder / "renamed.wav")
    report = relabel(store, write(folder, {"b/x.wav": clip("ticks")}), rows)
    assert given(store) == {"a/x.wav": ["tone"], "renamed.wav": ["hiss"]}
    assert [path for path, _ in report.warnings] == ["x.wav", "y.wav"]
    assert stored_report(store, "default")["warnings"] == report.as_json()["warnings"]


def test_a_label_file_that_moves_with_its_folder_is_the_same_file(store, folder):
    relabel(store, folder, {"tone0.wav": "old", "gone.wav": "x"})
    relabel(store, folder.rename(folder.with_name("moved")), {"tone0.wav": "new"})
    assert given(store) == {"tone0.wav": ["new"]}
    assert stored_report(store, "default")["warnings"] == []


def test_spellings_of_one_label_become_one(store, folder):
    relabel(store, folder, {"tone0.wav": "Door Slam"})
    relabel(store, folder, {"tone1.wav": " door  slam"}, name="more.csv")
    set_label(store, "hiss0.wav", "DOOR SLAM")
    assert list(given(store).values()) == [["Door Slam"]] * 3


def test_folder_names_follow_a_move(store, tmp_path):
    folder = write(tmp_path / "sounds", {"dog/1.wav": clip("tone"), "cat/2.wav": clip("hiss"), "3.wav": clip("ticks")})
    run_index(store, folder, sources=[FOLDER_NAMES])
    (folder / "dog/1.wav").rename(folder / "cat/1.wav")
    run_index(store, folder, sources=[FOLDER_NAMES])
    assert given(store) == {"cat/1.wav": ["cat"], "cat/2.wav": ["cat"]}


def test_text_from_a_file_name_follows_a_rename(store, tmp_path):
    folder = write(tmp_path / "sounds", {"x.wav": clip("ticks")})
    run_index(store, folder)
    (folder / "x.wav").rename(folder / "DOORWood_Heavy slam_AB_Set.wav")
    run_index(store, folder)
    [sound] = listing(store).values()
    assert (sound["id"], sound["description"], sound["keywords"]) == (1, "Heavy slam", ["DOORWood"])
