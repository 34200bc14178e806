"""The public client against a real server."""

import re
from pathlib import Path

import pytest

import soundalike
from soundalike import Client, ServiceError
from tests.app.product import ADMIN, TOKEN, clip, clips, first_labels, refusal, write, zipped

MANUAL = (Path(__file__).parents[3] / "docs" / "client.md").read_text()


@pytest.fixture
def client(server):
    with Client(str(server.base_url), token=TOKEN) as client:
        yield client
        for library in client.libraries():
            if library.name in ("doors", "copy é"):
                client.delete_library(library.name)


def test_the_public_names_are_few_and_documented():
    errors = ["SoundalikeError", "ServiceError", "InvalidInputError"]
    assert {"Client", *errors} <= set(soundalike.__all__) and len(soundalike.__all__) <= 20
    assert {name for name, value in vars(soundalike).items() if name[0] != "_"} == set(soundalike.__all__)
    for name in (*soundalike.__all__, *(name for name in vars(Client) if name[0] != "_")):
        assert re.search(rf"`{name}[`(]", MANUAL), name


def test_the_example_in_the_manual(client, server, tmp_path, monkeypatch, capsys):
    example = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    assert len([line for line in example.splitlines() if line]) == 10
    files = {"doors.zip": zipped(clips(2)), "labels.csv": first_labels(1), "slam.wav": clip("ticks", 1)}
    monkeypatch.chdir(write(tmp_path, files))
    monkeypatch.setenv("SOUNDALIKE_ADMIN_TOKEN", TOKEN)
    exec(example.replace("http://127.0.0.1:8000", str(server.base_url)))
    assert capsys.readouterr().out.split()[1] == "ticks1.wav"
    assert "ticks1.wav,slam," in Path("exported.csv").read_text()


def test_restore_curate_and_export(client, server, tmp_path):
    def ranking(library):
        return [(hit.path, hit.score, hit.label) for hit in client.search(library, clip("tone", 9)).results]

    name = "copy é"
    client.backup("default", tmp_path / "backup.zip")
    assert client.wait(client.restore(name, tmp_path / "backup.zip")).added == 12
    assert ranking(name) == ranking("default")
    ids = {sound.path: sound.id for sound in client.sounds(name)}
    assert client.audio(name, ids["tone0.wav"]) == clip("tone", 0)
    with pytest.raises(ServiceError, match="never overwrites") as refused:
        client.restore(name, tmp_path / "backup.zip")
    assert refused.value.status == 409

    assert client.reject(name, ids["tone3.wav"], "tone").label is None
    assert client.rename_label(name, "hiss", "=a;b") == 2
    assert client.label(name, ids["ticks3.wav"], "NA").label_source == "given"
    assert client.undo(name).sound == ids["ticks3.wav"]
    fitted = client.wait_until_fitted(name)
    assert [(row.label, row.given) for row in fitted.labels] == [("=a;b", 2), ("ticks", 2), ("tone", 2)]
    assert fitted.accuracy is None or (0 <= fitted.accuracy <= 1 and 0 < fitted.tested <= 6)
    assert client.similar(name, ids["hiss3.wav"]).query.labels[0].label == "=a;b"
    assert client.sound(name, ids["tone3.wav"]).label != "tone"

    write(tmp_path, {"labels.json": client.export_labels(name, format="json")})
    client.label(name, ids["hiss0.wav"], "other")
    report = client.wait(client.ingest(name, labels=tmp_path / "labels.json"))
    assert [warning.path for warning in report.warnings] == ["hiss0.wav"]
    assert client.library(name).labelled == 6
    answer = server.get(f"/v1/libraries/{name}/labels?format=csv")
    assert answer.headers["content-disposition"] == "attachment; filename*=utf-8''copy%20%C3%A9-labels.csv"


def test_refusals(server):
    admin = "/v1/admin/libraries"
    assert refusal(server.get(f"{admin}/default/backup")) == (401, "unauthorised")
    assert refusal(server.get(f"{admin}/none/backup", headers=ADMIN)) == (404, "not_found")
    assert refusal(server.post(f"{admin}/default/undo", headers=ADMIN)) == (409, "conflict")
    for files in (None, {"file": clip("tone")}, {"file": zipped(clips(1))}):
        assert refusal(server.post(f"{admin}/new/restore", files=files, headers=ADMIN)) == (422, "invalid_input")
    assert refusal(server.get("/v1/libraries/new")) == (404, "not_found")
