import json

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.errors import ConflictError, InvalidInputError, NotFoundError
from tests.app.product import given


@pytest.fixture
def run(curate, store, database_url):
    def run(*args):
        environment = {"SOUNDALIKE_DATA_DIR": str(store.settings.data_dir), "SOUNDALIKE_DATABASE_URL": database_url}
        result = CliRunner().invoke(cli, list(map(str, args)), env=environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_labelling(run, curate):
    assert run("label", "tone3.wav") == "tone3.wav: tone?\n"
    assert run("label", "tone3.wav", "--reject", "--no-fit") == "tone3.wav: no label\n  rejected: tone\n"
    assert run("label", curate.folder / "hiss3.wav", "--confirm", "--no-fit") == "hiss3.wav: hiss\n"
    assert run("label", 1, "[b]air[/b]", "--no-fit") == "hiss0.wav: [b]air[/b]\n"
    assert json.loads(run("label", "ticks0.wav", "--remove", "--no-fit", "--json"))["labels"] == []
    assert run("rename", "hiss", "tone", "--no-fit") == "3 changed\n"
    assert not json.loads(run("labels", "--json"))["up_to_date"]
    assert run("undo") == "undone: merged 'hiss' into 'tone'\n"
    assert json.loads(run("labels", "--json"))["up_to_date"]
    assert [line.split()[:2] for line in run("labels").splitlines()[1:3]] == [["[b]air[/b]", "1"], ["hiss", "3"]]
    with pytest.raises(NotFoundError, match=r"no sound 3\.wav"):
        run("label", "3.wav", "x")
    with pytest.raises(InvalidInputError, match="only one"):
        run("label", 1, "x", "--remove")


def test_export_backup_and_restore(run, store, tmp_path):
    assert run("export").startswith("\ufefffilename,label,")
    run("export", tmp_path / "labels.json")
    assert len(json.loads((tmp_path / "labels.json").read_text())["sounds"]) == 12
    with pytest.raises(ConflictError, match="--overwrite"):
        run("backup", tmp_path / "labels.json")
    run("backup", tmp_path / "backup.zip")
    assert run("restore", tmp_path / "backup.zip", "--library", "copy") == "restored 'copy': 12 sounds, 0 missing\n"
    assert given(store, "copy") == given(store)
