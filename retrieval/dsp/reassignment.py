"""The reassigned spectrogram of Auger and Flandrin: each cell's energy is moved to its centre of gravity."""

import numpy as np
import scipy.fft

from retrieval.spectra import frames, hann
from retrieval.types import Array


def reassigned_spectrogram(samples: Array, *, length: int = 256, hop: int = 64) -> Array:
    """Return power, ``(frames, length // 2 + 1)``, on the grid of the Hann spectrogram and with the same sum.

    With ``X`` the transform under the window ``h``, ``Xt`` under ``t h`` and ``Xd`` under ``dh/dt``, a cell moves by
    ``Re(Xt / X)`` samples and ``-Im(Xd / X)`` radians a sample. Energy that would leave the picture stays at its edge.
    """
    framed = frames(samples, length=length, hop=hop)
    time = np.arange(length, dtype=np.float32)
    slope = np.float32(np.pi / length) * np.sin(np.float32(2 * np.pi / length) * time)
    plain, timed, sloped = (
        scipy.fft.rfft(framed * window) for window in (hann(length), hann(length) * (time - length // 2), slope)
    )
    power = plain.real**2 + plain.imag**2
    inverse = plain.conj() / (power + np.float32(1e-20))
    count, bins = power.shape
    rows = np.rint(np.arange(count)[:, None] + (timed * inverse).real / hop).clip(0, count - 1)
    columns = np.rint(np.arange(bins) - (sloped * inverse).imag * (length / (2 * np.pi))).clip(0, bins - 1)
    moved = np.bincount((rows * bins + columns).astype(np.intp).ravel(), power.ravel(), power.size)
    return moved.reshape(count, bins).astype(np.float32)
