"""A small library of synthesised, partly labelled sounds, for trying the product without any audio of one's own."""

import io
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from retrieval.types import Array, Hertz, Seconds

RATE: Hertz = 16000
PER_CLASS = 8
LABELLED_PER_CLASS = 3
QUERY_CLASS = "bell"


@dataclass(frozen=True)
class Demo:
    """The folder of sounds, their label file, and a clip to search with that is not among them."""

    sounds: Path
    labels: Path
    query: Path


def _noise(random: Generator, time: Array, centre: float, octaves: float) -> Array:
    """Noise of unit power in a bell-shaped band."""
    distance = np.log2(np.maximum(np.fft.rfftfreq(len(time), 1 / RATE), 1) / centre) / octaves
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=len(time))) * np.exp(-(distance**2)), len(time))
    return np.asarray(noise / noise.std())


def _harmonics(frequency: Array, levels: list[float]) -> Array:
    """A tone that follows ``frequency``, with the given level for each harmonic."""
    phase = (2 * np.pi / RATE * np.cumsum(frequency) % (2 * np.pi)).astype(np.float32)
    return np.asarray(sum(level * np.sin(number * phase) for number, level in enumerate(levels, 1)))


def _struck(time: Array, frequencies: Array, ring: Seconds) -> Array:
    """Partials that die away, the higher ones sooner."""
    partials = enumerate(frequencies)
    return np.asarray(sum(np.sin(2 * np.pi * f * time) * np.exp(-time * (1 + n / 2) / ring) for n, f in partials))


def _repeated(random: Generator, time: Array, period: Seconds) -> Array:
    """The time since the latest of a run of events that are about ``period`` apart."""
    onsets = np.cumsum([0, *period * random.uniform(0.85, 1.15, int(time[-1] / period))])
    return np.asarray(time - onsets[np.searchsorted(onsets, time, side="right") - 1])


def _arch(time: Array, length: Seconds) -> Array:
    return np.asarray(np.sin(np.pi * np.minimum(time / length, 1)) ** 2)


def _bell(random: Generator, time: Array) -> Array:
    partials = random.uniform(450, 900) * np.array([0.5, 1, 1.19, 1.5, 2, 2.66, 3.01, 4.17])
    return _struck(time, partials, random.uniform(0.7, 1.4))


def _knock(random: Generator, time: Array) -> Array:
    since = _repeated(random, time, random.uniform(0.2, 0.4))
    wood = _struck(since, random.uniform(130, 240) * np.array([1, 1.7, 2.9, 4.4]), random.uniform(0.02, 0.04))
    return np.asarray(wood + _noise(random, time, 1200, 1.5) * np.exp(-since / 0.004))


def _siren(random: Generator, time: Array) -> Array:
    sweep = np.sin(2 * np.pi * random.uniform(0.5, 1.5) * time + random.uniform(0, 6))
    return _harmonics(random.uniform(750, 1050) * (1 + 0.3 * sweep), [1, 0.2, 0.4, 0.1, 0.15])


def _rain(random: Generator, time: Array) -> Array:
    drops = random.exponential(size=len(time)) * (random.random(len(time)) < random.uniform(40, 150) / RATE)
    patter = np.convolve(drops, np.exp(-np.arange(120) / 25), "same")
    return np.asarray(_noise(random, time, random.uniform(2500, 4500), 2) * (0.4 + patter))


def _bird(random: Generator, time: Array) -> Array:
    length = random.uniform(0.06, 0.14)
    since = _repeated(random, time, length * random.uniform(1.6, 3))
    glide = random.choice([-1, 1]) * random.uniform(600, 1400) * np.minimum(since / length, 1)
    return np.asarray(_harmonics(random.uniform(3200, 4600) + glide, [1]) * _arch(since, length))


def _engine(random: Generator, time: Array) -> Array:
    firing = random.uniform(25, 45) * (1 + random.uniform(0, 0.15) * time)
    exhaust = _noise(random, time, 350, 1.5) * (1 + _harmonics(firing, [1])) ** 2
    return np.asarray(_harmonics(firing, [random.uniform(0.4, 1) / n**0.6 for n in range(1, 17)]) + 0.2 * exhaust)


def _wind(random: Generator, time: Array) -> Array:
    gusts = 1 + 0.7 * np.sin(2 * np.pi * random.uniform(0.3, 0.7) * time + random.uniform(0, 6))
    centre = random.uniform(300, 600)
    return np.asarray(_noise(random, time, centre, 1) * gusts + _noise(random, time, 1.8 * centre, 0.1) * gusts**2 / 3)


def _alarm(random: Generator, time: Array) -> Array:
    gate = np.clip(20 * np.sin(2 * np.pi * random.uniform(3, 6) * time), 0, 1)
    return np.asarray(_harmonics(np.full(len(time), random.uniform(1700, 2500)), [1, 0, 0.3]) * gate)


def _clock(random: Generator, time: Array) -> Array:
    period = random.uniform(0.25, 0.5)
    tock = 1 - 0.2 * (time // period % 2)
    return _struck(time % period * tock, random.uniform(1800, 2800) * np.array([1, 1.6, 2.3]), 0.006)


def _explosion(random: Generator, time: Array) -> Array:
    rumble = _noise(random, time, random.uniform(70, 140), 1.5) * np.exp(-time / random.uniform(0.4, 0.8))
    return np.asarray(np.tanh(rumble + _noise(random, time, 900, 2.5) * np.exp(-time / random.uniform(0.06, 0.15))))


CLASSES: dict[str, Callable[[Generator, Array], Array]] = {
    "alarm": _alarm,
    "bell": _bell,
    "bird chirp": _bird,
    "clock": _clock,
    "engine": _engine,
    "explosion": _explosion,
    "knock": _knock,
    "rain": _rain,
    "siren": _siren,
    "wind": _wind,
}


def synthesise(label: str, variant: int) -> Array:
    """One of endlessly many sounds of a class, two to three seconds long, at ``RATE``."""
    random = np.random.default_rng([variant, *label.encode()])
    time = np.arange(random.integers(8, 13) * RATE // 4) / RATE
    signal = CLASSES[label](random, time)
    signal = signal / np.abs(signal).max() + random.normal(scale=0.001, size=len(time))
    return np.asarray(signal * np.minimum(1, time[::-1] / 0.05) * random.uniform(0.4, 0.8))


def write_demo(folder: Path) -> Demo:
    """Write the demo into ``folder``. Files that are already right are left untouched, so a re-scan skips them."""
    demo = Demo(folder / "sounds", folder / "labels.csv", folder / "query.wav")
    demo.sounds.mkdir(parents=True, exist_ok=True)
    sounds = [(label, variant) for label in CLASSES for variant in range(PER_CLASS)]
    numbers = np.random.default_rng(0).permutation(len(sounds)) + 1
    rows = []
    for number, (label, variant) in zip(numbers, sounds, strict=True):
        name = f"sound-{number:02}.wav"
        _write(demo.sounds / name, _wav(synthesise(label, variant)))
        if variant < LABELLED_PER_CLASS:
            rows.append(f"{name},{label}\n")
    _write(demo.labels, "".join(["filename,label\n", *sorted(rows)]).encode())
    _write(demo.query, _wav(synthesise(QUERY_CLASS, PER_CLASS)))
    return demo


def _wav(signal: Array) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, RATE, 0, "NONE", ""))
        writer.writeframes(np.round(signal * 32767).astype(np.int16).tobytes())
    return file.getvalue()


def _write(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        path.write_bytes(data)
