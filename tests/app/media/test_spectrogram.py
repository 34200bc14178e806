import io

import av
import numpy as np
import pytest

from app.media.spectrogram import draw
from tests.audio_files import tone, write_audio


def brightness(picture):
    with av.open(io.BytesIO(picture.png)) as file:
        return next(file.decode(video=0)).to_ndarray(format="rgb24").sum(axis=2, dtype=int)


def test_tones_are_drawn_at_their_time_and_their_place_on_the_mel_scale(tmp_path):
    source = write_audio(tmp_path / "in.flac", np.concatenate([tone(2, frequency=500), tone(2, frequency=4000)]))
    picture = draw(source, 1, 60, 90, 64, None)
    assert picture[1:] == (4, 8000, 4)
    shades = brightness(picture)
    assert shades.shape == (64, 90)
    for column, hertz in ((25, 500), (35, 4000)):
        height = np.log1p(hertz / 700) / np.log1p(8000 / 700)
        assert shades[:, column].argmax() == pytest.approx(64 * (1 - height), abs=1.5)


def test_one_click_in_a_minute_shows(tmp_path):
    signal = np.zeros(16000 * 60)
    signal[16000 * 45 + 4000] = 0.5
    shades = brightness(draw(write_audio(tmp_path / "in.wav", signal), 0, 60, 60, 16, 60))
    assert np.flatnonzero(shades.max(axis=0) > shades.min()).tolist() == [45]


@pytest.mark.parametrize(("kind", "options"), [("wav", {}), ("mp3", {"write_xing": "0"}), ("webm", {"live": "1"})])
def test_the_length_is_found_even_if_no_header_states_it(tmp_path, kind, options):
    source = write_audio(tmp_path / "in", tone(5), kind=kind, options=options)
    assert draw(source, 0, 1, 16, 16, None).duration == pytest.approx(5, abs=0.15)
