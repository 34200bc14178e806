"""Signals with known content, and files that hold them. Signals have shape (samples,) or (samples, channels)."""

import io
import struct
from pathlib import Path

import av
import numpy as np

from app.audio.decode import open_audio

#: Each kind's container and codec. A kind is also the file extension that selects it.
KINDS = {
    "wav": ("wav", "pcm_s16le"),
    "wav24": ("wav", "pcm_s24le"),
    "float": ("wav", "pcm_f32le"),
    "alaw": ("wav", "pcm_alaw"),
    "adpcm": ("wav", "adpcm_ima_wav"),
    "w64": ("w64", "pcm_s16le"),
    "aiff": ("aiff", "pcm_s16be"),
    "caf": ("caf", "pcm_s24be"),
    "au": ("au", "pcm_s16be"),
    "flac": ("flac", "flac"),
    "wv": ("wv", "wavpack"),
    "alac": ("ipod", "alac"),
    "mp3": ("mp3", "libmp3lame"),
    "aac": ("adts", "aac"),
    "m4a": ("ipod", "aac"),
    "ogg": ("ogg", "vorbis"),
    "opus": ("ogg", "libopus"),
    "webm": ("webm", "libopus"),
    "wma": ("asf", "wmav2"),
    "mp4": ("mp4", "aac"),
    "mkv": ("matroska", "flac"),
    "avi": ("avi", "pcm_s16le"),
    "ts": ("mpegts", "mp2"),
}
_VIDEOS = {"mp4", "mkv", "avi", "ts"}


def tone(seconds=1.0, *, frequency=440.0, rate=16000, level=0.5):
    return (level * np.sin(2 * np.pi * frequency * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def encode(signal, rate=16000, kind="wav", *, tags=None, options=None):
    """The bytes of a file. Opus needs a rate of 8, 12, 16, 24 or 48 kHz; Vorbis is always written as stereo."""
    container, codec = KINDS[kind]
    planes = np.asarray(signal, np.float32).reshape(len(signal), -1).T
    if codec == "vorbis" and len(planes) == 1:
        planes = np.repeat(planes, 2, axis=0)
    layout = {1: "mono", 2: "stereo"}.get(len(planes), f"{len(planes)}c")
    file = io.BytesIO()
    with av.open(file, "w", container, container_options={"fflags": "+bitexact", **(options or {})}) as output:
        output.metadata.update(tags or {})
        picture = output.add_stream("mpeg4", rate=25, width=16, height=16) if kind in _VIDEOS else None
        stream = output.add_stream(codec, rate=rate, layout=layout, options={"strict": "experimental"})
        stream.codec_context.bit_rate = min(64000, 3 * rate) * len(planes)
        if picture:
            black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            output.mux([*picture.encode(black), *picture.encode(None)])
        for first in range(0, planes.shape[1], 4096):
            frame = av.AudioFrame.from_ndarray(planes[:, first : first + 4096].copy(), "fltp", layout)
            frame.rate, frame.pts = rate, first
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()


def write_audio(path, signal, rate=16000, kind=None, **details):
    """Write a file, making its folders, and return its path. The kind defaults to the path's extension."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(signal, rate, kind or path.suffix[1:].lower(), **details))
    return path


def chunk(name, body, order="<", size=None):
    """A RIFF chunk, with a false ``size`` if one is given."""
    return name + struct.pack(order + "I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def wav(data, *, rate=16000, channels=1, bits=16, coding=1, magic=b"RIFF", before=b"", after=b"", size=None):
    """A WAV file put together byte by byte, for the forms that no encoder writes."""
    order, frame = ">" if magic == b"RIFX" else "<", channels * bits // 8
    header = chunk(b"fmt ", struct.pack(order + "HHIIHH", coding, channels, rate, rate * frame, frame, bits), order)
    return chunk(magic, b"WAVE" + before + header + chunk(b"data", data, order, size) + after, order)


def decode(source, rate=16000, **limits):
    """All the samples of a path, a file object or bytes, and the exhausted ``Audio``."""
    with open_audio(io.BytesIO(source) if isinstance(source, bytes) else source, rate=rate, **limits) as audio:
        return np.concatenate(list(audio.blocks())), audio


def pitch(signal, rate=16000):
    """The strongest frequency."""
    return np.abs(np.fft.rfft(signal, max(rate, len(signal)))).argmax() * rate / max(rate, len(signal))
