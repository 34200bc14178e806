import io
import json
import os
import zipfile
from functools import partial

import pytest
from sqlalchemy import select

from app.backup import restoring
from app.backup.restoring import Restore, restore
from app.backup.writing import backup
from app.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from app.indexing.indexer import Order, index
from app.indexing.report import stored_report
from app.jobs import uploads
from app.searching import Options, indexed_file
from app.settings import Settings
from app.store import libraries, schema
from app.store.curation import reject, rename, set_label
from app.store.database import Store
from tests.app.product import clip, counts, given, listing, run_index, samples, searcher, wav, write, zipped


@pytest.fixture
def other(store, tmp_path):
    with Store(Settings(data_dir=tmp_path / "other")) as other:
        yield other


def saved(store, tmp_path):
    return write(tmp_path, {"backup.zip": b"".join(backup(store, "default"))}) / "backup.zip"


def upload(store, tmp_path, name, content):
    (tmp_path / "sent").unlink(missing_ok=True)
    sent = [uploads.Upload(name, write(tmp_path, {"sent": content}) / "sent")]
    index(store, Order("default", deliver=partial(uploads.deliver, sent, scratch=tmp_path / "scratch", replace=True)))


def edited(archive, entry, change):
    """A copy of a backup with one entry changed: its bytes, or else its first record."""
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(archive.with_name("edited.zip"), "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == entry and callable(change):
                content = change(content)
            elif name == entry:
                first, _, rest = content.partition(b"\n")
                content = json.dumps(json.loads(first) | change).encode() + b"\n" + rest
            target.writestr(name, content)
    return archive.with_name("edited.zip")


def ranking(store):
    return searcher(store).by_sound("default", 1, Options(limit=100))


@pytest.mark.parametrize("batch_bytes", [1, 25_000])
def test_a_long_recording_may_span_the_batches_of_a_restore(curate, store, other, tmp_path, monkeypatch, batch_bytes):
    monkeypatch.setattr(restoring, "_BATCH_BYTES", batch_bytes)
    write(curate.folder, {"long.wav": wav(samples("hiss", 9, 20), samples("tone", 9, 20))})
    curate.index()
    restore(other, Restore(saved(store, tmp_path)))
    with store.read() as one, other.read() as two:
        data = [
            db.scalars(select(schema.windows.c.data).order_by("analysis_id", "position")).all() for db in (one, two)
        ]
    assert data[0] == data[1]
    assert len(data[0]) > len(listing(store)) + 3


def test_a_restored_library_is_the_same_and_nothing_is_analysed_again(curate, store, other, tasks, tmp_path):
    write(curate.folder, {os.fsdecode(b"caf\xe9 100%41.wav"): clip("tone", 7), "empty.wav": b""})
    (curate.folder / "ticks0.wav").unlink()
    curate.index()
    curate(reject, "tone3.wav", "tone")
    curate(rename, "hiss", "noise")
    curate(set_label, "tone0.wav", "hum")
    upload(store, tmp_path, "sent/é.wav", clip("hiss", 7))
    tasks.clear()

    name, report = restore(other, Restore(saved(store, tmp_path)))
    assert (name, counts(report), report.warnings) == ("default", (13, 0, 0, 1), [])
    assert listing(other) == listing(store)
    assert given(other, missing=True) == {"ticks0.wav": ["ticks"]}
    assert stored_report(other, "default") == stored_report(store, "default") | {"warnings": []}
    assert ranking(other) == ranking(store)
    sent = indexed_file(other, "default", listing(other)["sent/é.wav"]["id"]).location
    assert sent.is_relative_to(other.settings.data_dir) and sent.read_bytes() == clip("hiss", 7)
    assert counts(run_index(other, curate.folder, curate.folder / "labels.csv")) == (0, 12, 0, 1)
    assert given(other) == given(store)
    assert [call for call in tasks if call[1] != "empty.wav"] == []

    with pytest.raises(ConflictError, match="never overwrites"):
        restore(other, Restore(tmp_path / "backup.zip"))
    assert given(other) == given(store)


def test_a_backup_holds_the_library_as_it_was_when_it_began(curate, store, other, tmp_path):
    upload(store, tmp_path, "sent.wav", clip("hiss", 7))
    before, pieces = listing(store), backup(store, "default")
    next(pieces)
    curate(rename, "tone", "beep")
    upload(store, tmp_path, "sent.wav", clip("tone", 7))
    restore(other, Restore(write(tmp_path, {"backup.zip": b"".join(pieces)}) / "backup.zip"))
    assert listing(other) == before
    assert indexed_file(other, "default", before["sent.wav"]["id"]).location.read_bytes() == clip("hiss", 7)
    assert list((store.settings.data_dir / "jobs").iterdir()) == []


def test_a_large_upload_goes_out_in_small_pieces(curate, store, tmp_path):
    upload(store, tmp_path, "large.wav", clip("hiss", 7) + bytes(8 << 20))
    pieces = list(backup(store, "default"))
    assert max(map(len, pieces)) < 3 << 20
    assert len(zipfile.ZipFile(io.BytesIO(b"".join(pieces))).read("audio/large.wav")) > 8 << 20


def test_folders_outside_the_roots_are_searched_but_not_read_until_indexed(curate, store, other, tasks, tmp_path):
    _, report = restore(other, Restore(saved(store, tmp_path), confine=[tmp_path / "roots"]))
    assert "12 files lie outside" in report.warnings[0][1]
    assert ranking(other) == ranking(store)
    with pytest.raises(NotFoundError, match="without access to its folder"):
        indexed_file(other, "default", 1)
    with zipfile.ZipFile(io.BytesIO(b"".join(backup(other, "default")))) as again:
        assert json.loads(again.read("manifest.json"))["folders"] == [f"{curate.folder}/"]
    tasks.clear()
    assert counts(run_index(other, curate.folder)) == (0, 0, 12, 0)
    assert (listing(other), tasks) == (listing(store), [])
    assert indexed_file(other, "default", 1).location == curate.folder / "hiss0.wav"


def test_only_the_indexed_content_inside_the_roots_is_served(curate, store, other, tmp_path):
    archive = saved(store, tmp_path)
    (curate.folder / "hiss0.wav").rename(tmp_path / "outside.wav")
    (curate.folder / "hiss0.wav").symlink_to(tmp_path / "outside.wav")
    write(curate.folder, {"hiss1.wav": b"x" * len(clip("hiss", 1))})
    restore(other, Restore(archive, confine=[curate.folder]))
    for sound_id in (1, 2):
        with pytest.raises(NotFoundError):
            indexed_file(other, "default", sound_id)
    assert indexed_file(other, "default", 3).location == curate.folder / "hiss2.wav"


def test_a_spoilt_backup_is_refused_and_leaves_nothing(curate, store, other, tmp_path):
    archive = saved(store, tmp_path)

    def preset(**options):
        return {"preset": json.dumps({"name": "x", "features": [{"name": "onnx", "options": options}]})}

    for entry, change, message in [
        ("manifest.json", {"version": 2}, "format 2; upgrade"),
        ("manifest.json", {"library": "../x"}, "cannot name a library"),
        ("manifest.json", {"folders": ["/a/../b/"]}, "leads outside"),
        ("manifest.json", {"sounds": 13}, "12 of its 13"),
        ("manifest.json", {"preset": "[]"}, "preset cannot be read"),
        ("manifest.json", preset(version="../x"), "preset cannot be read"),
        ("sounds.jsonl", {"path": "%2E%2E/x.wav"}, "leads outside"),
        ("sounds.jsonl", {"path": "/x.wav"}, "leads outside"),
        ("sounds.jsonl", {"folder": 5}, "no folder 5"),
        ("sounds.jsonl", {"media_type": "audio/wav, text/html"}, "line 1 of sounds.jsonl: media_type"),
        ("sounds.jsonl", {"content_hash": "0" * 64}, "no analysis"),
        ("windows.bin", lambda data: data[:-9], "window cannot be read"),
        ("windows.bin", lambda data: data + data, "belong to no analysis"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            restore(other, Restore(edited(archive, entry, change)))
    with pytest.raises(ForbiddenError, match="encoder of its own"):
        restore(other, Restore(edited(archive, "manifest.json", preset(source=f"{tmp_path}/x.onnx")), confine=[]))
    whole = archive.read_bytes()
    for content, message in [
        (whole[:-40], "damaged or incomplete"),
        (whole.replace(b"hiss0.wav", b"hiss9.wav"), "damaged or incomplete"),
        (zipped({"a.wav": "x"}), "not a Soundalike backup"),
        (zipped({"manifest.json": "x"}), "packed again"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            restore(other, Restore(write(tmp_path, {"bad.zip": content}) / "bad.zip"))
    with other.read() as db:
        assert libraries.every(db) == []
        assert db.exec_driver_sql("SELECT count(*) FROM analyses").scalar() == 0


def test_a_job_that_was_interrupted_after_its_commit_knows_its_own_library(curate, store, other, tmp_path):
    order = Restore(saved(store, tmp_path), uid="1" * 32)
    assert [restore(other, order)[1].added for _ in range(2)] == [12, 12]
    assert listing(other) == listing(store)
