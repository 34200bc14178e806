"""Bring any channels at any rate to one channel at the analysis rate."""

import math

import numpy as np
import soxr

from retrieval.types import Array, Hertz

#: The energy of the channels' sum, over the sum of their energies, is 1 for unrelated channels. Below the first
#: figure they are taken to cancel, until it rises past the second.
_CANCELLING, _RECOVERED = 0.1, 0.3
#: Float files may be scaled like 32-bit integers; anything far beyond that is a corrupt value.
_LARGEST_SAMPLE = 1e12


class Mixer:
    """Averages channels, or takes a loud one where the average would cancel."""

    def __init__(self) -> None:
        self._cancelling = False

    def mix(self, samples: Array) -> Array:
        """From shape (channels, samples) to (samples,). Values that are not numbers become zero."""
        energy = _energy(samples)
        if not energy < _LARGEST_SAMPLE**2:
            with np.errstate(invalid="ignore"):
                samples = np.where(np.abs(samples) < _LARGEST_SAMPLE, samples, np.float32(0))
            energy = _energy(samples)
        channels = len(samples)
        if channels == 1:
            return np.ascontiguousarray(samples[0])
        total: Array = samples[0] + samples[1] if channels == 2 else np.einsum("ij->j", samples)
        self._cancelling = _energy(total) < energy * (_RECOVERED if self._cancelling else _CANCELLING)
        if self._cancelling:
            # The first loud channel rather than the loudest, which would swap between near equals and click.
            energies = np.einsum("ij,ij->i", samples, samples)
            return np.ascontiguousarray(samples[np.argmax(energies >= energies.max() / 2)])
        total *= 1 / channels
        return total


class Resampler:
    """Streams to one rate from a rate that may change, and measures how much of the signal survives."""

    def __init__(self, rate: Hertz) -> None:
        self._rate = self._source_rate = rate
        self._stream: soxr.ResampleStream | None = None
        self._given = self._kept = 0.0

    @property
    def share_kept(self) -> float:
        """The share of the energy, apart from any constant offset, that lay below half the new rate."""
        return self._kept / self._given if self._given > 0 else 1.0

    def resample(self, samples: Array, rate: Hertz) -> Array:
        if rate != self._source_rate:
            tail = self.flush()
            self._source_rate = rate
            self._stream = None if rate == self._rate else soxr.ResampleStream(rate, self._rate, 1, quality="HQ")
            return np.concatenate([tail, self.resample(samples, rate)]) if len(tail) else self.resample(samples, rate)
        return self._through(samples, last=False)

    def flush(self) -> Array:
        """What the filter still holds."""
        return self._through(np.zeros(0, np.float32), last=True)

    def _through(self, samples: Array, *, last: bool) -> Array:
        if self._stream is None:
            return samples
        result: Array = self._stream.resample_chunk(samples, last=last)
        self._given += _varying_energy(samples) / self._source_rate
        self._kept += _varying_energy(result) / self._rate
        return result


def _energy(samples: Array) -> float:
    flat = samples.ravel(order="K")
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.dot(flat, flat))


def _varying_energy(samples: Array) -> float:
    return max(0.0, _energy(samples) - math.pow(np.einsum("i->", samples), 2) / max(1, len(samples)))
