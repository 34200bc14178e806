"""A bank of two-dimensional log-Gabor filters (thesis, equations 2.16 to 2.18), for spectrograms seen as images."""

from functools import lru_cache

import numpy as np
import scipy.fft

from retrieval.types import Array

SHORTEST_WAVELENGTH = 4.0
"""In pixels. Each further scale doubles it."""

RADIAL_SPREAD = -np.log(0.65)
"""The deviation of the logarithm of frequency: a band of about 1.5 octaves."""

ANGULAR_SPREAD = 1 / 1.5
"""The deviation of the angle, as a share of the angle between neighbouring orientations."""


@lru_cache(maxsize=8)
def log_gabor_bank(shape: tuple[int, int], *, scales: int = 2, orientations: int = 6) -> Array:
    """Return gains ``(scales, orientations, *shape)`` in the layout of ``fft2``.

    Orientation ``k`` passes waves that travel at ``k pi / orientations`` from the image's last axis to its first.
    """
    waves = np.fft.fftfreq(shape[1]) + 1j * np.fft.fftfreq(shape[0])[:, None]
    wavelengths = SHORTEST_WAVELENGTH * 2.0 ** np.arange(scales)
    with np.errstate(divide="ignore"):  # The mean has no logarithm, and a gain of 0.
        radial = np.exp(-0.5 * (np.log(np.abs(waves) * wavelengths[:, None, None]) / RADIAL_SPREAD) ** 2)
    step = np.pi / orientations
    turned = np.angle(waves * np.exp(-1j * step * np.arange(orientations))[:, None, None])
    gains: Array = radial[:, None] * np.exp(-0.5 * (turned / (step * ANGULAR_SPREAD)) ** 2)
    return gains.astype(np.float32)


def log_gabor_magnitudes(image: Array, *, scales: int = 2, orientations: int = 6) -> Array:
    """Return the magnitude of each filter's complex response, ``(scales, orientations, *image.shape)``."""
    bank = log_gabor_bank(image.shape, scales=scales, orientations=orientations)
    magnitudes: Array = np.abs(scipy.fft.ifft2(scipy.fft.fft2(image.astype(np.float32)) * bank, overwrite_x=True))
    return magnitudes
