"""Cut a stream of audio into overlapping windows, in bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np

from retrieval.types import Array, Hertz, Seconds

LONGEST_WHOLE: Seconds = 6.0
LENGTH: Seconds = 5.0
HOP: Seconds = 2.5


def cut(blocks: Iterable[Array], *, rate: Hertz) -> Iterator[tuple[Seconds, Array]]:
    """Yield ``(offset, samples)``: the whole sound if it lasts up to 6 s, else 5 s windows every 2.5 s.

    The last window ends where the sound does: it is stretched by up to 1 s, or else moved back to be 5 s long.
    How the stream is divided into blocks makes no difference.
    """
    whole, length, hop = (round(seconds * rate) for seconds in (LONGEST_WHOLE, LENGTH, HOP))
    held = np.empty(0, np.float32)
    held_from = start = 0
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        while held_from + len(held) - start > whole:
            held, held_from = held[start - held_from :], start
            yield start / rate, held[:length]
            start += hop
    start = max(0, min(start, held_from + len(held) - length))
    if len(held):
        yield start / rate, held[start - held_from :]
