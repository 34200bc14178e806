"""Fourth-order gammatone filters, evenly spaced on the ERB scale of Glasberg and Moore."""

from functools import cache

import numpy as np

from retrieval.spectra import RATE
from retrieval.types import Array, Hertz

ORDER = 4
CORNER = 1000 / 4.37
"""The frequency, in hertz, at which an auditory filter is twice as wide as at 0."""


def centre_frequencies(*, bands: int, low: float, high: float) -> Array:
    """Return ``bands`` frequencies in hertz, from ``low`` to ``high``."""
    return np.geomspace(low + CORNER, high + CORNER, bands) - CORNER


def bandwidths(centres: Array) -> Array:
    """Return each filter's ``b``: 1.019 times the equivalent rectangular bandwidth, in hertz."""
    return 1.019 * 24.7 * (1 + centres / CORNER)


@cache
def gammatone_filters(*, length: int, bands: int, rate: Hertz = RATE, low: float = 50, high: float = 7000) -> Array:
    """Return gains in power, ``(length // 2 + 1, bands)``, each 1 at its centre, to multiply a power spectrum by."""
    centres = centre_frequencies(bands=bands, low=low, high=high)
    detuning = (np.fft.rfftfreq(length, 1 / rate)[:, None] - centres) / bandwidths(centres)
    gains: Array = (1 + detuning**2) ** -ORDER
    return gains.astype(np.float32)


@cache
def gammatone_responses(*, bands: int, taps: int, rate: Hertz = RATE, low: float = 50, high: float = 7000) -> Array:
    """Return ``t^3 exp(-2 pi b t) cos(2 pi f t)``, ``(bands, taps)``, each with a gain of 1 at its centre.

    A little of the envelope is taken away, so that each sums to 0 and is admissible as a wavelet.
    """
    centres = centre_frequencies(bands=bands, low=low, high=high)[:, None]
    times = np.arange(taps) / rate
    envelopes = times ** (ORDER - 1) * np.exp(-2 * np.pi * bandwidths(centres) * times)
    carriers = np.exp(2j * np.pi * centres * times)
    responses = envelopes * carriers.real
    responses -= envelopes * (responses.sum(axis=1) / envelopes.sum(axis=1))[:, None]
    scaled: Array = responses / np.abs((responses * carriers).sum(axis=1, keepdims=True))
    return scaled.astype(np.float32)
