"""Synthetic sounds of known classes, and libraries made of them."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import butter, chirp, sosfilt

from retrieval.analysis import Analyser
from retrieval.fit import fit
from retrieval.preset import load_preset
from retrieval.types import Label, Sound

RATE = 16_000
PRESET = load_preset("offline")


def clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def tone(hertz, seconds=2.0):
    return np.sin(2 * np.pi * hertz * clock(seconds)).astype(np.float32)


def noise(seconds=2.0, *, seed=0, band=None):
    white = np.random.default_rng(seed).normal(size=round(seconds * RATE))
    shaped = white if band is None else sosfilt(butter(4, band, "bandpass", fs=RATE, output="sos"), white)
    return (shaped / np.abs(shaped).max()).astype(np.float32)


def _hum(random, time):
    pitch = random.uniform(100, 160)
    return sum(np.sin(2 * np.pi * pitch * number * time) / number for number in range(1, 9))


def _hiss(random, time):
    return noise(len(time) / RATE, seed=random.integers(2**31), band=(random.uniform(2000, 3000), 7000))


def _knocks(random, time):
    thud = noise(len(time) / RATE, seed=random.integers(2**31), band=(100, random.uniform(600, 900)))
    return thud * np.exp(-60 * (time % random.uniform(0.3, 0.45)))


def _chirps(random, time):
    period = random.uniform(0.15, 0.25)
    sweep = chirp(time % period, random.uniform(2000, 2600), period, random.uniform(3500, 4500))
    return sweep * np.sin(np.pi * (time % period) / period) ** 4


def _siren(random, time):
    hertz = random.uniform(700, 1000) + 200 * np.sin(2 * np.pi * random.uniform(1, 2) * time)
    return np.sin(2 * np.pi * hertz.cumsum() / RATE)


def _rumble(random, time):
    return noise(len(time) / RATE, seed=random.integers(2**31), band=(40, random.uniform(150, 250)))


MAKERS = {"hum": _hum, "hiss": _hiss, "knocks": _knocks, "chirps": _chirps, "siren": _siren, "rumble": _rumble}
KINDS = list(MAKERS)


def example(kind, number, seconds=2.0):
    signal = MAKERS[kind](np.random.default_rng([KINDS.index(kind), number]), clock(seconds))
    floor = noise(seconds, seed=[KINDS.index(kind), number, 1])
    return (0.5 * signal / np.abs(signal).max() + 0.005 * floor).astype(np.float32)


def analyse(signal):
    return list(Analyser(PRESET, Path()).analyse([signal.astype(np.float32)]))


@cache
def analysed(kind, number):
    return analyse(example(kind, number))


def key(kind, number):
    return 100 * KINDS.index(kind) + number


def kind_of(key):
    return KINDS[key // 100]


def sounds(*, each=12, labelled=0, kinds=KINDS, known=KINDS):
    """The first ``labelled`` sounds of each kind in ``known`` have their label."""
    return [
        Sound(key(kind, number), analysed(kind, number), [Label(kind)] if number < labelled and kind in known else [])
        for number in range(each)
        for kind in kinds
    ]


def library(*extra, **options):
    return fit(PRESET, [*sounds(**options), *extra])


def recording(seconds, events):
    """A quiet background with ``events``, a signal for each start in seconds."""
    signal = 0.03 * noise(seconds, seed=99, band=(200, 1500))
    for start, event in events.items():
        signal[round(start * RATE) :][: len(event)] += event
    return signal
