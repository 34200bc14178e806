"""An upload looks only at its own files, and still leaves the library as a look at all of them would."""

import pytest

from app.indexing import indexer
from app.indexing.indexer import Order, index
from app.indexing.labelling import FOLDER_NAMES, label_file
from app.indexing.report import NoAudioError, stored_report
from tests.app.product import clip, clips, counts, given, listing, run_index, table, write

pytestmark = pytest.mark.usefixtures("tasks")


@pytest.fixture
def upload(store, monkeypatch):
    monkeypatch.setattr(indexer, "refit", lambda *_, **__: None)

    def upload(files, *labels, fail=False):
        def deliver(into, report):
            write(into, files)
            if fail:
                raise KeyboardInterrupt
            return {name: name for name in files}

        return index(store, Order("default", deliver=deliver, labels=labels, preset="offline"))

    return upload


def test_earlier_uploads_are_not_looked_at_and_keep_their_state(store, upload, monkeypatch, tmp_path):
    upload(clips(1) | {"bad.wav": "text", "mended.wav": "text"})
    monkeypatch.setattr(indexer, "scan", None)
    sent = {
        "tone0.wav": clip("tone"),
        "hiss0.wav": clip("hiss", 5),
        "mended.wav": clip("ticks"),
        "x/a.wav": clip("hiss"),
    }
    before = listing(store)
    assert counts(upload(sent, FOLDER_NAMES)) == (2, 1, 1, 0)
    assert listing(store).keys() == {*before, *sent}
    assert listing(store)["x/a.wav"]["id"] == before["hiss0.wav"]["id"]
    assert [skip["path"] for skip in stored_report(store, "default")["skipped"]] == ["bad.wav"]

    labels = write(tmp_path, {"l.csv": table({"ticks0.wav": "old", "b.wav": "new"})}) / "l.csv"
    upload({"b.wav": clip("tone", 7)}, label_file(labels, None, uploaded_as="l.csv"))
    assert given(store) == {"x/a.wav": ["x"], "ticks0.wav": ["old"], "b.wav": ["new"]}


def test_an_upload_of_nothing_usable_leaves_the_library(store, upload):
    upload(clips(1))
    with pytest.raises(NoAudioError):
        upload({"bad.wav": "text"})
    assert listing(store).keys() == clips(1).keys()


def test_the_next_upload_records_what_an_interrupted_one_left(store, upload):
    upload(clips(1))
    with pytest.raises(KeyboardInterrupt):
        upload({"left.wav": clip("tone", 5)}, fail=True)
    upload({"next.wav": clip("tone", 6)})
    assert listing(store).keys() == {*clips(1), "left.wav", "next.wav"}


def test_an_upload_continues_a_sound_whose_file_is_gone(store, upload, folder):
    run_index(store, folder, folder / "labels.csv")
    before = listing(store)["tone0.wav"]
    (folder / "tone0.wav").unlink()
    assert counts(upload({"back.wav": clip("tone"), "copy.wav": clip("hiss")})) == (1, 0, 1, 0)
    assert listing(store)["back.wav"] == before | {"path": "back.wav"}
