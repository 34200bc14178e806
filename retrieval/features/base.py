"""The contract of a feature, and the pooling that features share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.clip import Clip
from retrieval.linalg import unit
from retrieval.spectra import RATE
from retrieval.types import Array, Hertz

ENCODER_WEIGHT = 6**0.5
"""Squared lengths add up, so one block of this weight counts as much as Whisper's six."""


@dataclass(frozen=True)
class Description:
    """What a feature says of one window.

    ``blocks`` are vectors of fixed length. A library standardises each and scales it to the feature's ``weight``, so
    a long block counts no more than a short one. ``frames``, ``(time, values)`` at ``frame_rate`` frames a second,
    are what segments are cut from; the first feature of a preset that offers them is used. The same goes for
    ``embedding``, a unit vector that text can be compared with.
    """

    blocks: Mapping[str, Array]
    frames: Array | None = None
    frame_rate: float = 0
    embedding: Array | None = None


class Feature(ABC):
    """A pure function of a clip. A preset's options arrive as keyword arguments after ``cache``, a folder."""

    rate: Hertz = RATE
    weight = 1.0
    coarse = False
    """Its values are so many, and so alike in size, that a byte is enough for each."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache

    @classmethod
    def prepare(cls, cache: Path, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Fetch and build whatever the feature needs, and return ``options`` with its version pinned."""
        return options

    @abstractmethod
    def describe(self, clip: Clip) -> Description: ...


def direction(embedding: Array) -> Array:
    """Scale an embedding to a mean square of 1, so that half precision holds it whatever its encoder's units."""
    scaled: Array = unit(embedding / (np.abs(embedding).max() + 1e-30)) * len(embedding) ** 0.5
    return scaled


def frame_weights(energy: Array, *, power: float = 0.2) -> Array:
    """Return weights that sum to 1 and grow gently with each frame's energy, so that pauses count for little."""
    weights: Array = (energy + np.float32(1e-20)) ** power
    weights /= weights.sum()
    return weights


def moments(frames: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weighted mean and standard deviation over time of ``frames``, ``(time, values)``."""
    mean = weights @ frames
    return mean, np.sqrt(np.maximum(weights @ (frames * frames) - mean * mean, 0))
