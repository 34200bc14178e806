"""Finding the syllables of birdsong: a band-pass filter, then a threshold on short-time energy."""

from functools import cache

import numpy as np
from scipy.signal import firwin, oaconvolve

from retrieval.spectra import RATE, frames
from retrieval.types import Array

BAND = (500, 4500)
"""Hertz."""

LENGTH, HOP = 320, 160
"""Energy is measured over 20 ms, every 10 ms."""

SHORTEST_GAP, SHORTEST, LONGEST = 3, 4, 200
"""In frames. A shorter gap is bridged, a shorter burst is a click, and a longer one is cut into equal parts."""

RANGE = 60
"""Decibels. The background is taken to be no further below the peak, or digital silence would set the threshold."""


def band_pass(samples: Array) -> Array:
    """Keep 500 to 4,500 Hz of samples at 16 kHz, with a linear-phase FIR filter whose delay is undone."""
    filtered: Array = oaconvolve(samples, _taps(), mode="same")
    return filtered


def find_syllables(samples: Array, *, threshold: float, most: int) -> Array:
    """Return the first and last sample of the ``most`` loudest syllables, ``(syllables, 2)``, in order of time.

    ``threshold`` is a share of the way, in dB, from the background (the lowest fifth of the frames) to the loudest
    frame. A sound in which nothing stands out is all syllable, so there is always one.
    """
    framed = frames(samples, length=LENGTH, hop=HOP)
    level = 10 * np.log10(np.vecdot(framed, framed) + 1e-20)
    background = max(np.percentile(level, 20), level.max() - RANGE)
    active = level >= background + threshold * (level.max() - background)
    starts, ends = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2).T
    apart = starts[1:] - ends[:-1] >= SHORTEST_GAP
    bursts = np.column_stack([starts[np.append(True, apart)], ends[np.append(apart, True)]])
    spans = []
    for start, end in [burst for burst in bursts if burst[1] - burst[0] >= SHORTEST] or [(0, len(level))]:
        cuts = np.linspace(start, end, -(-(end - start) // LONGEST) + 1).astype(int)
        spans.append(np.column_stack([cuts[:-1], cuts[1:]]))
    found = np.concatenate(spans)
    loudest = np.argsort([-level[start:end].max() for start, end in found], kind="stable")[:most]
    kept: Array = found[np.sort(loudest)] * HOP - HOP // 2
    return kept.clip(0)


@cache
def _taps() -> Array:
    taps: Array = firwin(257, BAND, pass_zero=False, fs=RATE)
    return taps.astype(np.float32)
