"""Sub-framing (thesis, section 2.1): cut a signal into short pieces that lie wholly inside it."""

import numpy as np

from retrieval.types import Array

QUIET = 1e-8
"""A sub-frame 80 dB below the loudest holds nothing but the noise of its coding."""


def subframes(samples: Array, *, length: int, hop: int) -> Array:
    """Return a view ``(..., sub-frames, length)`` of the last axis. A signal shorter than one is padded with zeros."""
    if (lacking := length - samples.shape[-1]) > 0:
        samples = np.pad(samples, [(0, 0)] * (samples.ndim - 1) + [(0, lacking)])
    return np.lib.stride_tricks.sliding_window_view(samples, length, axis=-1)[..., ::hop, :]


def sounding(pieces: Array) -> Array:
    """Mark the sub-frames, ``(sub-frames, length)``, that are not silent. At least one is marked."""
    energy = np.vecdot(pieces, pieces)
    marks: Array = energy >= energy.max() * QUIET
    return marks
