import io

import numpy as np
import pytest
from scipy.signal import correlate, lfilter

from app.audio.decode import open_audio
from app.errors import AudioError, TooLargeError
from tests.audio_files import KINDS, decode, encode, pitch, tone, wav, write_audio

RATE = 16000


@pytest.fixture(scope="module")
def bursts():
    """Thirty seconds of noise whose level jumps, so that any shift in time shows."""
    random = np.random.default_rng(0)
    return lfilter([0.05], [1, -0.9], random.normal(size=30 * RATE)) * np.repeat(random.random(600) ** 3, RATE // 20)


def lag(reference, signal):
    return (correlate(reference, signal).argmax() - len(signal) + 1) / RATE


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_recognised_by_content(kind, tmp_path):
    path = write_audio(tmp_path / "take:1.txt", tone(2, rate=48000), 48000, kind)
    samples, audio = decode(path)
    assert samples.dtype == np.float32
    assert pitch(samples) == pytest.approx(440, abs=1)
    assert samples[4000:-4000].std() == pytest.approx(0.5 / np.sqrt(2), rel=0.1)
    assert audio.duration == pytest.approx(2, abs=0.06)
    assert len(samples) == pytest.approx(audio.duration * RATE, abs=1)
    assert audio.warnings == []


@pytest.mark.parametrize(
    ("kind", "media_type"),
    [("wav", "audio/wav"), ("mp3", "audio/mpeg"), ("opus", "audio/ogg"), ("m4a", "audio/mp4"), ("webm", "audio/webm")],
)
def test_media_type(kind, media_type):
    assert decode(encode(tone(), kind=kind))[1].media_type == media_type


@pytest.mark.parametrize("rate", [1000, 8000, 22050, 44100, 384000])
def test_resampling_gives_the_same_wave(rate):
    samples, _ = decode(encode(tone(frequency=220, rate=rate), rate, "float"))
    assert samples[2000:-2000] == pytest.approx(tone(frequency=220)[2000:-2000], abs=1e-3)


@pytest.mark.parametrize("kind", ["wav", "adpcm", "aiff", "flac", "mp3", "aac", "m4a", "ogg", "opus", "webm", "mkv"])
@pytest.mark.parametrize("start", [3.21, 26.5])
def test_a_range_agrees_with_the_whole(kind, start, bursts):
    data = encode(bursts, kind=kind)
    part, audio = decode(data, start=start, end=start + 2)
    expected = decode(data)[0][round(start * RATE) :][: 2 * RATE]
    assert (len(part), audio.duration, audio.warnings) == (2 * RATE, pytest.approx(2), [])
    assert abs(lag(expected, part)) <= 0.001  # Matroska counts in milliseconds.
    if kind not in ("aac", "m4a", "webm"):  # AAC fills bands with fresh noise.
        assert part == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", ["wav", "flac", "m4a"])
def test_a_late_range_reads_little_of_the_file(kind, bursts):
    class Counting(io.BytesIO):
        total = 0

        def read(self, count):
            data = super().read(count)
            self.total += len(data)
            return data

    file = Counting(encode(np.tile(bursts, 6), kind=kind))
    decode(file, start=170, end=171)
    assert file.total < len(file.getvalue()) / 3


@pytest.mark.parametrize("kind", ["flac", "mp3", "aac", "m4a", "ogg", "opus", "webm"])
@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(1).bytes], ids=["zeros", "noise"])
def test_damage_is_reported_and_shifts_nothing(kind, filler, bursts):
    data = encode(bursts, kind=kind)
    middle = len(data) // 3
    damaged = data[:middle] + filler(6000) + data[middle + 6000 :]
    samples, audio = decode(damaged)
    (warning,) = audio.warnings
    assert "damaged" in warning
    late = slice(25 * RATE, 28 * RATE)
    # ADTS has a variable bit rate and no clock, so there the loss is an estimate.
    assert abs(lag(decode(data)[0][late], samples[late])) <= (0.2 if kind == "aac" else 0.001)
    assert abs(lag(samples[late], decode(damaged, start=25, end=28)[0])) <= 0.001


@pytest.mark.parametrize("kind", ["flac", "mp3", "aiff", "ogg", "opus", "webm"])
def test_a_cut_file_gives_its_intact_part(kind, bursts):
    data = encode(bursts[: 10 * RATE], kind=kind)
    _, audio = decode(data[: len(data) * 4 // 5 + 1])
    assert audio.duration == pytest.approx(8, abs=1.1)
    assert ["cut short" in warning for warning in audio.warnings] == [True]


@pytest.mark.parametrize("kind", ["mp3", "aac", "ogg", "opus"])
def test_joined_files_are_read_through(kind):
    stereo = np.stack([tone(2, rate=48000)] * 2, axis=1)
    second = encode(tone(2, frequency=880, rate=24000), 24000, kind, tags={"comment": "long " * 2000})
    data = encode(stereo, 48000, kind) + second
    samples, audio = decode(data)
    assert (audio.duration, audio.warnings) == (pytest.approx(4, abs=0.15), [])
    assert [pitch(samples[:RATE]), pitch(samples[-RATE:])] == [440, 880]
    assert pitch(decode(data, start=2.5, end=3.5)[0]) == 880


@pytest.mark.parametrize("kind", ["mp3", "aac", "flac", "ogg"])
@pytest.mark.parametrize("trailer", [b"TAG" + b"title".ljust(125), bytes(3000)], ids=["tag", "zeros"])
def test_bytes_after_the_sound_are_not_taken_for_damage(kind, trailer):
    data = encode(tone(2), kind=kind)
    samples, audio = decode(data + trailer)
    expected = decode(data)[0]
    assert (audio.duration, audio.warnings) == (pytest.approx(len(expected) / RATE, abs=0.03), [])
    assert np.array_equal(samples[: len(expected)], expected)


@pytest.mark.parametrize("kind", ["float", "caf"])
@pytest.mark.parametrize("channels", [2, 6, 16])
def test_no_channel_is_dropped(kind, channels):
    signal = np.zeros((RATE, channels))
    signal[:, -1] = tone()
    assert decode(encode(signal, kind=kind))[0] == pytest.approx(tone() / channels, abs=1e-5)


def test_channels_that_cancel_give_one_of_them():
    signal = tone(20)
    wobble = np.linspace(0.98, 1.02, len(signal))
    assert decode(encode(np.stack([signal, -signal * wobble], axis=1), kind="float"))[0] == pytest.approx(signal)


def test_floats_are_made_finite_but_not_clipped():
    signal = tone(rate=48000, level=4)
    signal[[100, 200, 300]] = np.nan, np.inf, -3e38
    samples, _ = decode(wav(signal.tobytes(), rate=48000, bits=32, coding=3))
    assert np.isfinite(samples).all()
    assert samples[1000:-1000] == pytest.approx(tone(level=4)[1000:-1000], abs=1e-2)


def test_ultrasound_is_read_with_a_warning():
    _, audio = decode(encode(0.2 + tone(frequency=45000, rate=384000), 384000))
    assert audio.warnings == ["nearly all of its energy lies above the analysed band, which ends at 8 kHz"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"file,label\n" * 50, "not audio"),
        (np.random.default_rng(2).bytes(200_000), "not audio"),
        (wav(b""), "holds no audio"),
        (wav(b"\1\2" * 50)[:30], "damaged or incomplete"),
        (encode(tone(), kind="m4a")[:3000], "damaged or incomplete"),
        (encode(np.zeros(RATE), kind="flac"), "silent"),
        (encode(np.zeros(RATE), kind="alaw"), "silent"),
        (wav(b"\1\2\3\4" * 50, rate=1), "sample rate"),
        (wav(b"\1\2\3\4", rate=384000), "too short"),
        (wav(b"\1\2\3\4" * 50, coding=0x7777), "encoding that cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, reason):
    with pytest.raises(AudioError, match=reason):
        decode(data)


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "opus", "m4a"])
@pytest.mark.parametrize(
    ("limits", "reason"),
    [
        ({"start": 5}, r"ends at 4\.0"),
        ({"start": 500}, r"ends at 4\.0"),
        ({"start": float("inf")}, r"ends at 4\.0"),
        ({"start": -1}, "zero or more"),
        ({"start": float("nan")}, "zero or more"),
        ({"start": 1, "end": 1}, "after its start"),
        ({"start": 0.2, "end": 0.6}, "silent in that range"),
    ],
)
def test_impossible_ranges(kind, limits, reason):
    with pytest.raises(AudioError, match=reason):
        decode(encode(np.concatenate([np.zeros(2 * RATE), tone(2)]), kind=kind), **limits)


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3"])
def test_the_limit_applies_to_the_range_and_before_any_block(kind, bursts):
    data = encode(bursts.repeat(2), 2 * RATE, kind)  # Below 32 kHz, FFmpeg 9.1 writes an MP3 529 samples too long.
    with open_audio(io.BytesIO(data), rate=RATE, max_seconds=25) as audio, pytest.raises(TooLargeError, match="25 s"):
        next(audio.blocks())
    assert decode(data, max_seconds=30)[1].duration == pytest.approx(30)
    assert decode(data, start=28, end=99, max_seconds=3)[1].duration == pytest.approx(2)


def test_the_limit_is_kept_whatever_the_header_claims(bursts):
    with pytest.raises(TooLargeError):
        decode(encode(bursts, kind="webm", options={"live": "1"}), max_seconds=25)
    data = encode(bursts, kind="flac")
    assert decode(data[: len(data) // 2], max_seconds=25)[1].duration < 25


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_blocks_stay_small(kind):
    with open_audio(io.BytesIO(encode(tone(300, frequency=100, rate=1000), 1000, kind)), rate=RATE) as audio:
        sizes = [len(block) for block in audio.blocks()]
    assert sum(sizes) == 300 * RATE
    assert max(sizes) < 10 * RATE


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile neighbour.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/neighbour.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
def test_a_playlist_never_opens_its_neighbour(text, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "neighbour.wav", tone())
    (tmp_path / name).write_text(text.format(folder=tmp_path))
    with pytest.raises(AudioError, match="not audio"):
        decode(tmp_path / name)


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "aac", "m4a"])
@pytest.mark.parametrize("good_bytes", [100, 100_000])
def test_a_failing_disk_is_not_mistaken_for_damage(kind, good_bytes, bursts):
    class Failing(io.BytesIO):
        def read(self, count):
            if self.tell() + count > good_bytes:
                raise OSError(5, "Input/output error")
            return super().read(count)

    with pytest.raises(OSError, match="Input/output error"):
        decode(Failing(encode(bursts, kind=kind)))


@pytest.mark.parametrize("kind", KINDS)
def test_scrambled_files_are_read_or_refused(kind):
    random, original = np.random.default_rng(3), np.frombuffer(encode(tone(0.5), kind=kind), np.uint8)
    for reach in [64, 512, len(original)] * 8:
        data = original.copy()
        data[random.integers(min(reach, len(data)), size=4)] = random.integers(256, size=4)
        try:
            samples, _ = decode(data.tobytes(), max_seconds=100)
        except (AudioError, TooLargeError):
            continue
        assert np.isfinite(samples).all()
