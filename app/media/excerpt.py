"""A range of a file, with its channels kept apart."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import soxr

from app.audio.reader import Stretch
from app.errors import AudioError
from app.media.landmarks import stretches_near
from app.workers.child import heartbeat
from retrieval.types import Array, Hertz, Seconds


def excerpt(source: Path, start: Seconds, end: Seconds, *, asked: Seconds | None = None) -> Iterator[Stretch]:
    """The samples from ``start`` to ``end``, or to the end of the sound. Values that are not numbers become zero.

    ``asked`` is the start that a refusal names, if the user asked for a later one.
    """
    reached, found = 0.0, False
    for stretch in stretches_near(source, start):
        heartbeat()
        reached, origin = stretch.end, round(stretch.start * stretch.rate)
        first, last = (max(0, round(min(time, reached) * stretch.rate) - origin) for time in (start, end))
        if first < last:
            found = True
            samples = np.nan_to_num(stretch.samples[:, first:last], posinf=0, neginf=0)
            yield Stretch(stretch.start + first / stretch.rate, stretch.rate, samples)
        if reached >= end:
            break
    if not found:
        raise nothing_in_range(asked or start, reached)


def nothing_in_range(start: Seconds, reached: Seconds) -> AudioError:
    if not reached:
        return AudioError("the file holds no audio")
    if reached > start:
        return AudioError("the range is too short to hold a sound")
    return AudioError(f"the range starts at {start:g} s, but the audio ends at {reached:.2f} s")


def conformed(stretches: Iterable[Stretch], *, rate: Hertz, channels: int) -> Iterator[Array]:
    """Blocks of shape (samples, channels) at ``rate``. Samples that already have that rate and count are untouched."""
    for own_rate, run in groupby(stretches, key=lambda stretch: stretch.rate):
        blocks = (np.ascontiguousarray(_remixed(stretch.samples, channels).T) for stretch in run)
        if own_rate == rate:
            yield from blocks
        else:
            stream = soxr.ResampleStream(own_rate, rate, channels, quality="HQ")
            yield from map(stream.resample_chunk, blocks)
            yield stream.resample_chunk(np.zeros((0, channels), np.float32), last=True)


def _remixed(samples: Array, channels: int) -> Array:
    if len(samples) == channels:
        return samples
    return np.broadcast_to(samples.mean(axis=0), (channels, samples.shape[1]))
