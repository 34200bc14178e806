import pytest

from app.audio.names import is_clutter


@pytest.mark.parametrize(
    "name", ["._door.wav", ".DS_Store", "__MACOSX", "__MACOSX/a/door.wav", "door.wav.asd", "Thumbs.db", "a/NOTES.TXT"]
)
def test_clutter(name):
    assert is_clutter(name)


@pytest.mark.parametrize("name", ["door.WAV", "door", ".44 magnum.wav", ".trash can.wav", "a.txt/door.wav", "a.zip"])
def test_anything_that_might_be_sound_is_kept(name):
    assert not is_clutter(name)
