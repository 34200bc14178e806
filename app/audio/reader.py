"""What the two readers, one for plain WAV and one for everything else, have in common."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from app.errors import AudioError
from retrieval.types import Array, Hertz, Seconds

LOWEST_RATE: Hertz = 100
HIGHEST_RATE: Hertz = 10_000_000


class Stretch(NamedTuple):
    """Consecutive samples at one rate: float32 of shape (channels, samples), full scale being 1."""

    start: Seconds
    rate: Hertz
    samples: Array

    @property
    def end(self) -> Seconds:
        return self.start + int(self.samples.shape[1]) / self.rate


class Reader(Protocol):
    media_type: str
    metadata: list[tuple[str, str]]
    #: The length that the file claims, which may be wrong.
    claimed: Seconds | None

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the part that the last call of ``stretches`` read."""

    def stretches(self, start: Seconds) -> Iterator[Stretch]:
        """The sound from ``start``, or from earlier, to its end, with no holes."""

    def close(self) -> None:
        """Release the decoder, but not the file."""


def stretch_length(rate: Hertz, channels: int) -> int:
    """How many samples to handle at once: enough to hide Python's overhead, few enough to stay in the cache."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise AudioError(f"the sample rate, {rate:,} Hz, is not between {LOWEST_RATE} and {HIGHEST_RATE:,} Hz")
    return min(8 * rate, max(1, 2**17 // channels))


def to_float(samples: Array) -> Array:
    """Samples of any NumPy type as float32, full scale being 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return samples.astype(np.float32, copy=False)
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        scaled -= 1
    return scaled
