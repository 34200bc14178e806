import io
import wave

import pytest

from tests.app.product import clip, refusal, run


@pytest.fixture
def sound(server):
    return f"/v1/libraries/default/sounds/{server.sounds('default')['tone0.wav']['id']}"


def frames(data):
    with wave.open(io.BytesIO(data)) as file:
        return file.getframerate(), file.readframes(file.getnframes())


def test_the_route_and_the_command_cut_the_same_samples(server, sound, tmp_path):
    answer = server.get(f"{sound}/clip", params={"start": 0.25, "end": 0.5, "download": True})
    assert answer.headers["content-disposition"] == "attachment; filename*=utf-8''tone0%200.25-0.50.wav"
    assert frames(answer.content) == (16000, frames(clip("tone"))[1][8000:16000])
    command = ("cut", "tone0.wav", "--start", 0.25, "--end", 0.5)
    assert run(server.data_dir, *command, cwd=tmp_path).stdout == "tone0 0.25-0.50.wav\n"
    assert (tmp_path / "tone0 0.25-0.50.wav").read_bytes() == answer.content
    assert "--overwrite" in run(server.data_dir, *command, cwd=tmp_path).stderr


@pytest.mark.parametrize("what", ["clip", "spectrogram"])
def test_an_upload_gives_what_the_same_library_sound_gives(server, sound, what):
    stored = server.get(f"{sound}/{what}", params={"start": 0.5})
    uploaded = server.post(f"/v1/{what}", params={"start": 0.5}, files={"file": ("x", clip("tone"))})
    assert stored.status_code == 200
    assert uploaded.content == stored.content


@pytest.mark.parametrize("what", ["clip", "spectrogram"])
def test_refusals(server, sound, what):
    for params in ({"start": 2, "end": 1}, {"end": "inf"}, {"start": "nan"}):
        assert refusal(server.get(f"{sound}/{what}", params=params)) == (422, "invalid_input")
    assert refusal(server.get(f"{sound}/{what}", params={"start": 1e300})) == (422, "unusable_audio")
    assert refusal(server.post(f"/v1/{what}", files={"file": ("x", b"words" * 99_999)})) == (422, "unusable_audio")
    assert refusal(server.get(f"{sound}/{what}", headers={"X-Forwarded-For": "127.0.0.1"})) == (401, "unauthorised")


def test_a_spectrogram_has_a_longest_range(server):
    answer = server.post("/v1/spectrogram", params={"end": 121}, files={"file": ("x", clip("tone"))})
    assert refusal(answer) == (413, "too_large")


def test_the_list_of_sounds_takes_filters_and_pages(server):
    tones = [sound["id"] for sound in server.sounds("default").values() if sound["label"] == "tone"]
    first = server.get("/v1/libraries/default/sounds", params={"label": "tone", "limit": 1}).json()
    rest = server.sounds("default", label="tone", cursor=first["next"])
    assert [sound["id"] for sound in (*first["items"], *rest.values())] == tones
    assert not server.sounds("default", min_duration=5)
