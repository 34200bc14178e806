"""What happens to a sound between a library and a query. Signals are mono."""

import io
from typing import NamedTuple, cast

import av
import numpy as np
import soxr
from scipy.io import wavfile
from scipy.signal import butter, sosfilt

from app.audio.decode import open_audio
from retrieval.types import Array, Hertz


class Encoding(NamedTuple):
    container: str
    codec: str
    rate: Hertz
    bit_rate: int = 0


MP3 = Encoding("mp3", "mp3", 44100, 128_000)


def as_wav(signal: Array, rate: Hertz) -> bytes:
    """A float WAV file, which neither clips nor adds noise."""
    file = io.BytesIO()
    wavfile.write(file, rate, signal.astype(np.float32))
    return file.getvalue()


def encode(signal: Array, rate: Hertz, encoding: Encoding) -> bytes:
    samples = soxr.resample(signal, rate, encoding.rate).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.rate, frame.pts = encoding.rate, 0
    file = io.BytesIO()
    with av.open(file, "w", encoding.container) as output:
        stream = cast(av.AudioStream, output.add_stream(encoding.codec, rate=encoding.rate, layout="mono"))
        stream.codec_context.bit_rate = encoding.bit_rate
        if encoding.codec == "mp3":  # With a bit reservoir, LAME holds back more than FFmpeg 9.1 has room to flush.
            stream.codec_context.options = {"reservoir": "0"}
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def as_quiet_mp3(signal: Array, rate: Hertz) -> bytes:
    """An MP3 file at 44.1 kHz and 128 kbit/s, 12 dB quieter."""
    return encode(signal * 10 ** (-12 / 20), rate, MP3)


def quiet_mp3(signal: Array, rate: Hertz) -> Array:
    """The signal after a trip through ``as_quiet_mp3``."""
    with open_audio(io.BytesIO(as_quiet_mp3(signal, rate)), rate=rate) as audio:
        return np.concatenate(list(audio.blocks()))


def loudest_second(signal: Array, rate: Hertz) -> Array:
    """The second with the most energy, or all of a shorter signal."""
    energy = np.concatenate([[0], np.cumsum(np.square(signal, dtype=np.float64))])
    first = int(np.argmax(energy[rate:] - energy[:-rate])) if len(signal) > rate else 0
    return signal[first : first + rate]


def telephone_band(signal: Array, rate: Hertz) -> Array:
    """A Butterworth band-pass from 300 to 3,400 Hz, falling by 24 dB an octave on each side."""
    return np.asarray(sosfilt(butter(4, [300, 3400], "bandpass", fs=rate, output="sos"), signal), np.float32)


def pink_noise(count: int, rate: Hertz, seed: int = 0) -> Array:
    """Noise of unit power, with the same energy in each octave from 20 Hz up."""
    length = max(count, rate)
    frequencies = np.fft.rfftfreq(length, 1 / rate)
    gain = (frequencies >= 20) / np.sqrt(np.maximum(frequencies, 20))
    noise = np.fft.irfft(np.fft.rfft(np.random.default_rng(seed).normal(size=length)) * gain, length)[:count]
    return np.asarray(noise / rms(noise), np.float32)


def with_pink_noise(signal: Array, rate: Hertz, *, snr: float = 10, seed: int = 0) -> Array:
    """Add noise ``snr`` dB below the mean power of the whole signal."""
    return np.asarray(signal + pink_noise(len(signal), rate, seed) * rms(signal) * 10 ** (-snr / 20), np.float32)


def overlapped(signal: Array, other: Array) -> Array:
    """Add ``other``, repeated or cut to the signal's length, at the same mean power."""
    fitted = np.resize(other, len(signal))
    return np.asarray(signal + fitted * rms(signal) / (rms(fitted) or 1), np.float32)


def rms(signal: Array) -> float:
    return float(np.sqrt(np.mean(np.square(signal, dtype=np.float64))))
