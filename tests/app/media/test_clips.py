import io
import wave

import av
import numpy as np
import pytest

from app.errors import AudioError, TooLargeError
from app.media import landmarks
from app.media.clips import write_cut, write_playable
from app.media.part import Part
from tests.audio_files import encode, pitch, tone, wav, write_audio


def made(write, source, start, end, **limits):
    write(source, target := source.with_name("out.wav"), start, end, **limits)
    return target.read_bytes()


def read(data):
    """The codec, the rate and the samples, according to FFmpeg."""
    with av.open(io.BytesIO(data)) as file:
        codec = file.streams.audio[0].codec_context
        samples = np.concatenate([frame.to_ndarray().reshape(-1, codec.channels) for frame in file.decode(audio=0)])
        return codec.name, codec.rate, samples


@pytest.mark.parametrize("kind", ["wav24", "aiff", "caf", "flac", "wv", "alac", "mp3", "wma", "mkv", "adpcm"])
def test_any_format_becomes_plain_wav_of_the_right_part(tmp_path, kind):
    signal = np.concatenate([tone(1, frequency=hertz, rate=44100) for hertz in (300, 1000, 2000)])
    with wave.open(
        io.BytesIO(made(write_playable, write_audio(tmp_path / "in", signal, 44100, kind), 1.2, 1.7))
    ) as file:
        assert file.getparams()[:4] == (1, 2, 48000, 24000)
        assert pitch(np.frombuffer(file.readframes(24000), "<i2"), 48000) == pytest.approx(1000, abs=3)


def test_neighbouring_clips_join_into_the_whole(tmp_path):
    source = write_audio(tmp_path / "in.flac", np.column_stack([tone(3, rate=44100)] * 2), 44100)
    first, second, whole = (read(made(write_playable, source, *part))[2] for part in ((0, 1.5), (1.5, 9), (0, 9)))
    assert whole.shape == (144000, 2)
    assert np.abs(np.concatenate([first, second]) - whole).max() <= 1


@pytest.mark.parametrize(("kind", "codec"), [("wav", "pcm_s16le"), ("caf", "pcm_s24le"), ("float", "pcm_f32le")])
@pytest.mark.parametrize("channels", [1, 2, 4])
def test_a_cut_keeps_every_sample_of_every_channel(tmp_path, kind, codec, channels):
    signal = np.random.default_rng(1).uniform(-1, 1, (96000, channels)) * (3 if kind == "float" else 0.9)
    source = write_audio(tmp_path / "in", signal, 96000, kind)
    name, rate, samples = read(made(write_cut, source, 0.25, 0.5 + 1 / 96000))
    assert (name, rate) == (codec, 96000)
    assert np.array_equal(samples, read(source.read_bytes())[2][24000:48001])


def test_silence_plays_and_samples_that_are_not_numbers_are_silent(tmp_path):
    (source := tmp_path / "in").write_bytes(
        wav(np.array([0, np.nan, np.inf] * 800, "<f4").tobytes(), bits=32, coding=3)
    )
    assert not read(made(write_playable, source, 0, 1))[2].any()


@pytest.mark.parametrize("write", [write_playable, write_cut])
def test_refusals_name_the_cause(tmp_path, write):
    source = write_audio(tmp_path / "in.wav", tone(2))
    with pytest.raises(AudioError, match=r"the audio ends at 2\.00 s"):
        made(write, source, 2.5, 3)
    with pytest.raises(AudioError, match="the range starts at 50 s"):
        made(write, source, 50, 51)
    with pytest.raises(TooLargeError, match="shorter part"):
        made(write, source, 0, 2, max_bytes=10_000)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_long_mp3_is_entered_at_the_same_sample_as_by_decoding_it_all(tmp_path, monkeypatch, damaged):
    data = bytearray(encode(np.random.default_rng(1).uniform(-0.3, 0.3, 16000 * 50), kind="mp3"))
    if damaged:
        data[30_000:36_000] = bytes(6000)
    (source := tmp_path / "in.mp3").write_bytes(data)
    expected = read(made(write_cut, source, 0, 49))[2][16000 * 40 : 16000 * 41]
    monkeypatch.setattr(landmarks, "_NEAR", 0)
    assert 30 <= next(landmarks.stretches_near(source, 40)).start <= 38
    assert np.allclose(read(made(write_cut, source, 40, 41))[2], expected, atol=1e-5)


def test_a_cut_is_named_by_its_sound_and_times():
    assert Part.checked(1.5, None).file_name("doors/slam.v2.flac", 4) == "slam.v2 1.50-4.00.wav"
    assert len(Part.checked(0, 1).file_name("é" * 125 + ".wav", 4).encode()) < 240
