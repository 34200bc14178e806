import csv

import pytest

from app.labels.match import labels_from_folders, match_labels
from app.labels.read import read_labels
from retrieval.types import Label

DOG = [Label("dog")]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("a.wav", "audio/fold1/a.wav"),
        ("a", "audio/a.WAV"),
        ("take.2", "take.2.flac"),
        ("A.WAV", "a.wav"),
        ("./x/a.wav", "audio/x/a.wav"),
        ("D:\\Sounds\\x\\a.wav", "x/a.wav"),
        ("/home/me/a.wav", "a.wav"),
        ("café.wav", "cafe\u0301.wav"),
        ("# 1.wav", "# 1.wav"),
    ],
)
def test_a_name_finds_its_file(load, name, path):
    matched = match_labels(load(f"file,label\n{name},dog\n"), ["other/aa.wav", path])
    assert (matched.labels, matched.warnings) == ({path: DOG}, [])


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("a.wav", ["a.wav", "x/a.wav", "A.wav"]),
        ("a.wav", ["x/a.wav", "x/A.wav", "x/a.wav.flac"]),
        ("C:/X/a.wav", ["x/a.wav", "a.wav"]),
    ],
)
def test_the_closest_fit_wins(load, name, paths):
    assert match_labels(load(f"file,label\n{name},dog\n"), paths).labels == {paths[0]: DOG}


@pytest.mark.parametrize(
    ("name", "paths", "reason"),
    [
        ("a.wav", ["b.wav"], "no file has this name"),
        ("a.wav", [], "no file has this name"),
        ("a.wav", ["a.ogg"], "a.ogg differs in folder or extension"),
        ("dog/1.wav", ["cat/1.wav"], "cat/1.wav differs"),
        ("dog/1.wav", ["hotdog/1.wav"], "no file has this name"),
        ("a.wav", ["x/a.wav", "y/a.wav"], "2 files fit, such as x/a.wav and y/a.wav"),
        ("a", ["a.wav", "a.mp3"], "2 files fit"),
        ("", ["a.wav"], "names no file"),
    ],
)
def test_a_doubtful_row_is_reported_not_guessed(load, name, paths, reason):
    matched = match_labels(load(f"file,label\n{name},dog\n"), paths)
    ((reported, why),) = matched.warnings
    assert (matched.labels, reported) == ({}, name or "table.csv")
    assert reason in why
    assert "line 2 of table.csv" in why


def test_rows_of_different_folders_do_not_share_one_file(load):
    matched = match_labels(load("file,label\ndog/1.wav,dog\ncat/1.wav,cat\n"), ["1.wav"])
    assert matched.labels == {}
    assert [name for name, _ in matched.warnings] == ["dog/1.wav", "cat/1.wav"]


def test_a_blank_row_differs_from_no_row(load):
    assert match_labels(load("file,label\na.wav,\n"), ["a.wav", "b.wav"]).labels == {"a.wav": []}


def test_raven_views_give_one_label(load):
    text = (
        "Selection\tView\tBegin Time (s)\tEnd Time (s)\tCall\n1\tWaveform 1\t1\t2\towl\n1\tSpectrogram 1\t1\t2\towl\n"
    )
    matched = match_labels(load(text, name="night.Table.1.selections.txt"), ["x/night.wav", "x/day.wav"])
    assert matched.labels == {"x/night.wav": [Label("owl", 1, 2)]}


def test_an_unnamed_track_needs_a_lone_recording(load):
    assert match_labels(load("1\t2\towl\n", name="Labels.txt"), ["a.wav"]).labels == {"a.wav": [Label("owl", 1, 2)]}
    for name, paths in [("Labels.txt", ["a.wav", "b.wav"]), ("b.txt", ["a.wav"])]:
        matched = match_labels(load("1\t2\towl\n", name=name), paths)
        assert matched.labels == {}
        assert "no recording has this label file's name" in matched.warnings[0][1]


def test_many_files_of_one_name(load):
    paths = [f"audio/{n}/take.wav" for n in range(5000)]
    text = "file,label\n" + "".join(f"{n}\\TAKE,class {n}\ntake.wav,x\n" for n in range(5000))
    matched = match_labels(load(text), paths)
    assert matched.labels == {path: [Label(f"class {n}")] for n, path in enumerate(paths)}
    assert len(matched.warnings) == 1


def test_folder_names():
    paths = ["top.wav", "dog/a.wav", "test/train/b.wav", "dog/audio/c.wav", "audio/fold3/d.wav"]
    expected = {"dog/a.wav": DOG, "test/train/b.wav": [Label("train")], "dog/audio/c.wav": DOG}
    assert labels_from_folders(paths) == expected


def sounds_in(folder):
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.suffix in (".ogg", ".wav")]


@pytest.mark.parametrize("below", ["", "audio"])
def test_real_label_files_agree(shared, below):
    paths = sounds_in(shared / "data/esc50" / below)
    for file in (shared / "formats/labels").iterdir():
        matched = match_labels(read_labels(file), paths)
        found = [[label.name for label in labels] for _, labels in sorted(matched.labels.items())]
        assert (found, matched.warnings) == ([["dog"], ["rain"], ["réveil"], []], []), file.name


@pytest.mark.parametrize("below", ["", "audio"])
@pytest.mark.parametrize(("name", "column"), [("esc50", "category"), ("birds", "label"), ("instruments", "label")])
def test_real_sets(shared, name, column, below):
    table = shared / "data" / name / "labels.csv"
    prefix = "" if below else "audio/"
    lines = table.read_text(encoding="utf-8").splitlines()
    expected = {prefix + row["filename"]: [Label(row[column])] for row in csv.DictReader(lines)}
    assert match_labels(read_labels(table), sounds_in(table.parent / below)).labels == expected


def test_a_real_audacity_track(shared):
    labels = match_labels(read_labels(shared / "data/field/spinetail.txt"), sounds_in(shared / "data")).labels
    assert list(labels) == ["field/spinetail.wav"]
    assert sorted(label.name for label in labels["field/spinetail.wav"]) == ["CRER"] * 4 + ["SP"] * 14
