"""Treating a spectrogram as a picture: its grey scale and its size."""

import numpy as np

from retrieval.types import Array


def decibels(power: Array, *, depth: float = 80) -> Array:
    """Return ``10 log10(power)``, raised to no more than ``depth`` below its largest value."""
    levels: Array = 10 * np.log10(np.maximum(power, max(float(power.max()) * 10 ** (-depth / 10), 1e-30)))
    return levels


def resize(picture: Array, rows: int, columns: int) -> Array:
    """Resample the last two axes: each new pixel is the mean over the area that it covers."""
    resized: Array = _coverage(picture.shape[-2], rows) @ picture @ _coverage(picture.shape[-1], columns).T
    return resized


def _coverage(old: int, new: int) -> Array:
    covered = (np.linspace(0, old, new + 1)[:, None] - np.arange(old)).clip(0, 1)
    return np.asarray(np.diff(covered, axis=0) * new / old, np.float32)
