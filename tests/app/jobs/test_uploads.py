import io
import stat
import zipfile

import pytest

from app.errors import InvalidInputError, TooLargeError
from app.indexing.indexer import Order, index
from app.indexing.report import Report
from app.jobs import uploads
from app.settings import Settings
from tests.app.product import clip, counts, listing, run_index, write, zipped


@pytest.fixture
def staged(tmp_path):
    def stage(*files):
        folder = write(tmp_path / f"job{len(list(tmp_path.iterdir()))}", {str(n): c for n, (_, c) in enumerate(files)})
        return [uploads.Upload(name, folder / str(n)) for n, (name, _) in enumerate(files)]

    return stage


@pytest.fixture
def deliver(tmp_path, staged):
    """Deliver files, and give all that the library's folder then holds with the report."""

    def deliver(*files, replace=False):
        folder, report = tmp_path / "deep" / "audio", Report()
        uploads.deliver(staged(*files), folder, report, scratch=tmp_path / "scratch", replace=replace)
        assert list(folder.parent.glob("*")) in ([folder], [])
        return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}, report

    return deliver


@pytest.mark.parametrize("name", ["../x.wav", "a/../../x.wav", "..\\x.wav", "x" * 300 + ".wav", "d/" * 100 + "x.wav"])
@pytest.mark.parametrize("in_archive", [False, True])
def test_a_name_that_cannot_be_kept_is_reported(deliver, name, in_archive):
    files = {name: "bad", "good.wav": "good"}
    found, report = deliver(*([("a.zip", zipped(files))] if in_archive else files.items()))
    assert found == {"good.wav": "good"}
    assert [path for path, _ in report.skipped] == [name]


def test_paths_are_kept_relative_and_clutter_is_dropped(deliver):
    files = {"/top/a.wav": "a", "C:\\win\\b.wav": "b", "./x//y/c.wav": "c", "x/": "", "__MACOSX/._c.wav": "fork"}
    found, report = deliver(("no extension", zipped(files)))
    assert (found, report.skipped) == ({"top/a.wav": "a", "win/b.wav": "b", "x/y/c.wav": "c"}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_without_the_unicode_flag(deliver, encoding):
    name = "café.wav".encode(encoding)
    placeholder = "#" * len(name)
    assert deliver(("a.zip", zipped({placeholder: "x"}).replace(placeholder.encode(), name)))[0] == {"café.wav": "x"}


def test_links_and_damaged_entries_cost_only_themselves(deliver):
    buffer, link = io.BytesIO(), zipfile.ZipInfo("link.wav")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in [(link, "../other"), ("bad.wav", "intact"), ("a", "file"), ("a/b.wav", "below a file")]:
            archive.writestr(name, content)
    found, report = deliver(("a.zip", buffer.getvalue().replace(b"intact", b"broken")))
    assert found == {"a": "file"}
    assert [path for path, _ in report.skipped] == ["link.wav", "bad.wav", "a/b.wav"]


def test_a_taken_name_never_loses_a_file_and_repeating_changes_nothing(deliver):
    files = [("x.wav", "one"), ("x.wav", "two"), ("x.wav", "one")]
    for _ in range(2):
        found, report = deliver(*files)
        assert found == {"x.wav": "one", "x (2).wav": "two"}
        assert [path for path, _ in report.warnings] == ["x (2).wav"]
    assert deliver(("x.wav", "new"), replace=True)[0] == {"x.wav": "new", "x (2).wav": "two"}


@pytest.mark.parametrize(
    ("limit", "files"),
    [
        ({"max_upload_files": 2}, dict.fromkeys("abc", "")),
        ({"max_upload_files": 100}, {f"{n}{'x' * 60000}": "" for n in range(30)}),
        ({"max_unpacked_bytes": 999}, {"a": "x" * 500, "b": "x" * 500}),
    ],
)
def test_archives_past_a_limit_are_refused_unopened(tmp_path, staged, limit, files):
    archive = staged(("a.zip", zipped(files)))
    uploads.check(archive, Settings(data_dir=tmp_path))
    with pytest.raises(TooLargeError):
        uploads.check(archive, Settings(data_dir=tmp_path, **limit))


def test_an_archive_that_claims_to_swell_hugely_is_refused(tmp_path, staged):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.wav", "x")
        archive.infolist()[0].file_size = 2_000_000_000
    with pytest.raises(TooLargeError, match="times its size"):
        uploads.check(staged(("a.zip", buffer.getvalue())), Settings(data_dir=tmp_path))


def test_half_an_archive_is_refused(tmp_path, staged):
    with pytest.raises(InvalidInputError, match=r"a\.zip is a damaged"):
        uploads.check(staged(("a.zip", zipped({"a": "x"})[:40])), Settings(data_dir=tmp_path))


@pytest.mark.usefixtures("tasks")
def test_uploads_are_not_confused_with_a_folder_that_holds_the_data_folder(store, folder, staged, tmp_path):
    def deliver(into, report):
        return uploads.deliver(staged(("up.wav", clip("tone", 9))), into, report, scratch=folder / "s", replace=False)

    run_index(store, tmp_path)
    index(store, Order("default", deliver=deliver))
    for job in tmp_path.glob("job*/0"):
        job.unlink()
    assert counts(run_index(store, tmp_path))[::3] == (0, 0)
    assert "up.wav" in listing(store)
