"""Banks of filters with finite impulse responses, applied by FFT."""

from functools import cache

import numpy as np
import scipy.fft

from retrieval.dsp.framing import subframes
from retrieval.spectra import hann, mel_filters
from retrieval.types import Array


def apply_bank(samples: Array, responses: Array, *, delay: int = 0) -> Array:
    """Convolve with each of ``responses``, ``(bands, taps)``, and return ``(bands, samples)`` from ``delay`` on."""
    overlap = responses.shape[1] - 1
    size = 1 << (4 * overlap + 1).bit_length()
    hop = size - overlap
    blocks = scipy.fft.rfft(subframes(np.pad(samples, (overlap, delay + hop)), length=size, hop=hop))
    filtered = scipy.fft.irfft(scipy.fft.rfft(responses, size)[:, None] * blocks, overwrite_x=True)
    bands: Array = filtered[..., overlap:].reshape(len(responses), -1)[:, delay : delay + len(samples)]
    return bands


@cache
def mel_responses(bands: int, taps: int = 256) -> Array:
    """Return linear-phase filters whose gains are the mel triangles, with peaks of 1. They delay by ``taps // 2``."""
    gains = mel_filters(length=taps, bands=bands).T
    responses: Array = np.roll(scipy.fft.irfft(gains / gains.max(axis=1, keepdims=True)), taps // 2, axis=1)
    return (responses * hann(taps)).astype(np.float32)
