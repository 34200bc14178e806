import struct

import numpy as np
import pytest

from app.audio.riff import Chunk, read_riff
from app.audio.span import Span
from tests.audio_files import chunk, decode, encode, tone, wav

SAMPLES = np.round(tone() * 2**15).astype("<i2")
DATA = SAMPLES.tobytes()
INFO = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"For\xeat " * 300))


@pytest.mark.parametrize("magic", [b"RIFF", b"RIFX"])
@pytest.mark.parametrize("bits", [8, 16, 24, 32, 64])
def test_integers_of_every_width_and_order(magic, bits):
    top = 2 ** (bits - 1)
    values = [0, 1, -1, top // 2, -top, top - 1]
    order = "big" if magic == b"RIFX" else "little"
    data = b"".join((value + 128 * (bits == 8)).to_bytes(bits // 8, order, signed=bits > 8) for value in values)
    assert decode(wav(data, bits=bits, magic=magic))[0] == pytest.approx([value / top for value in values], rel=1e-6)


@pytest.mark.parametrize(("magic", "sample_type"), [(b"RIFF", "<f8"), (b"RIFX", ">f4"), (b"RIFX", ">f8")])
def test_floats(magic, sample_type):
    data = tone().astype(sample_type)
    assert np.array_equal(decode(wav(data.tobytes(), bits=8 * data.itemsize, coding=3, magic=magic))[0], tone())


def sixty_four(magic):
    sizes = chunk(b"ds64", struct.pack("<QQQI", 0, len(DATA), len(SAMPLES), 0))
    return wav(DATA, magic=magic, before=sizes, after=INFO, size=2**32 - 1)


LAYOUTS = {
    "no sizes": b"RIFF" + bytes(4) + wav(DATA, size=0)[8:],
    "stale size": wav(DATA, size=1000),
    "size too large": wav(DATA, size=10 * len(DATA)),
    "streamed": wav(DATA, size=2**32 - 1),
    "chunk after": wav(DATA, after=INFO),
    "cut chunk after": wav(DATA, after=INFO)[:-100],
    "tag after": wav(DATA) + b"ID3\4\0\0\0\0\x10\0" + b"x" * 2048,
    "tag before": b"ID3\3\0\0\0\0\x10\0" + bytes(2048) + wav(DATA),
    "litter after": wav(DATA) + b"\x7f" * 30,
    "odd chunk before": wav(DATA, before=chunk(b"note", b"abc")),
    "unpadded chunk before": wav(DATA, before=chunk(b"note", b"abc")[:-1]),
    "RF64": sixty_four(b"RF64"),
    "BW64": sixty_four(b"BW64"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_exactly_the_samples_are_read(layout):
    samples, audio = decode(LAYOUTS[layout])
    assert np.array_equal(samples * 2**15, SAMPLES)
    assert (audio.duration, audio.warnings) == (1, [])


def test_sizes_are_mended_in_compressed_files_too():
    data = bytes(range(256)) * 125
    for file in wav(data, bits=8, coding=6, size=1000), wav(data, bits=8, coding=6, after=INFO):
        assert decode(file)[1].duration == 2


def test_extensible_header():
    data = encode(np.stack([tone()] * 4, axis=1), kind="wav24")
    assert data[20:22] == b"\xfe\xff"
    assert decode(data)[0] == pytest.approx(tone(), abs=1e-6)


def test_a_size_that_wrapped_at_4_gib():
    head, size = wav(b"", size=1000), 2**32 + 1000

    class Huge:
        def seek(self, offset):
            self.position = offset

        def read(self, count):
            beyond = self.position - len(head) - size
            return INFO[beyond:][:count] if beyond >= 0 else head[self.position :][:count].ljust(count, b"\0")

    riff = read_riff(Span(Huge(), 0, len(head) + size + len(INFO)))
    assert riff.chunks[b"data"] == Chunk(len(head), size)


@pytest.mark.parametrize("frames", [0, 1000])
def test_an_aiff_whose_recorder_died(frames):
    data = bytearray(encode(SAMPLES / 2**15, kind="aiff"))
    sound = data.index(b"SSND")
    struct.pack_into(">I", data, 4, sound + 8 + 2 * frames)
    struct.pack_into(">I", data, data.index(b"COMM") + 10, frames)
    struct.pack_into(">I", data, sound + 4, 8 + 2 * frames)
    samples, audio = decode(bytes(data))
    assert np.array_equal(samples * 2**15, SAMPLES)
    assert audio.warnings == []


def test_tags_after_an_aiffs_samples_are_not_sound():
    data = encode(tone(), kind="aiff", tags={"album": "x" * 5000}, options={"write_id3v2": "1"})
    assert decode(data)[1].duration == 1
