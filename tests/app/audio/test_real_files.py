import csv

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

from app.audio.tags import read_tags
from app.errors import AudioError
from tests.audio_files import decode, pitch

#: What each refusal or warning must say.
WORDS = {
    "cut_at_80pct.flac": "cut short",
    "cut_at_80pct.m4a": "damaged or incomplete",
    "noaudio_header_only.wav": "holds no audio",
    "noaudio_zero_bytes.wav": "empty",
    "playlists/concat_named.wav": "not audio",
    "r384k_bat_45khz_only.wav": "above the analysed band",
    "silent.wav": "silent",
}
#: libsndfile cannot read these to their ends, so their lengths are sums of the packets that FFmpeg's parser finds.
LENGTHS = {"01 - changing samplerate": 18.917, "02 - increasing number of channels": 14.487}
LENGTHS |= {
    "04 - changing bitdepth": 11.230,
    "22 - 12 bit per sample": 4.958,
    "45 - no total number of samples set": 7.009,
}


def test_made_files_give_their_right_results(shared, subtests):
    folder = shared / "formats/made"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        name = row["file"]
        with subtests.test(name):
            if row["outcome"] == "refused":
                with pytest.raises(AudioError, match=WORDS[name]):
                    decode(folder / name)
                continue
            samples, audio = decode(folder / name)
            assert audio.duration == pytest.approx(float(row["seconds"]), rel=0.011)
            assert [WORDS[name] in warning for warning in audio.warnings] == [True] * ("warning" in row["outcome"])
            assert np.isfinite(samples).all()
            if "tone" in row["right result"]:
                assert pitch(samples) == pytest.approx(440, abs=2)
            assert (np.abs(samples).max() > 1) == ("not clipped" in row["right result"])


def reference(path):
    """The rate and the samples by another reader."""
    if path.parent.name != "scipy" or "ulaw" in path.name:
        samples, rate = soundfile.read(path, always_2d=True)
        return rate, samples
    rate, samples = wavfile.read(path)
    if samples.dtype.kind != "f":
        samples = samples / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    return rate, samples.reshape(len(samples), -1)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_public_files_agree_with_other_readers(shared, subtests):
    paths = sorted((shared / "formats/public").glob("*/*"))
    assert paths
    for path in paths:
        with subtests.test(path.name):
            if path.stem in LENGTHS:
                _, audio = decode(path)
                assert (audio.duration, audio.warnings) == (pytest.approx(LENGTHS[path.stem], abs=0.001), [])
                continue
            rate, expected = reference(path)
            if not expected.any():
                with pytest.raises(AudioError, match="silent"):
                    decode(path)
                continue
            samples, audio = decode(path, rate)
            assert audio.warnings == []
            assert any(np.allclose(samples, mono, atol=1e-6) for mono in (expected.mean(axis=1), *expected.T))


def test_a_real_recorders_note(shared):
    path = shared / "formats/public/wavinfo/Sr001-2C-01_01.WAV"
    assert read_tags(path, decode(path)[1]).description == "Tail Slate Cloth noise"
