"""Enter a long MP3 in the middle.

The only sure way to a time in an MP3 is to count its frames, which takes seconds for hours of it. A listener asks for
many parts of one file, so each worker counts once and remembers where the frames were.
"""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path

from app.audio.decode import open_reader
from app.audio.packets import PacketReader
from app.audio.reader import Stretch
from app.audio.span import Span
from app.audio.track import Track
from app.paths import stamp_of
from app.workers.child import heartbeat
from retrieval.types import Seconds

#: Before this, counting afresh is quick enough.
_NEAR: Seconds = 600
_SPACING: Seconds = 15
#: A frame borrows bits from those before it.
_RUN_UP: Seconds = 2
_UNBROKEN = 32


def stretches_near(source: Path, start: Seconds) -> Iterator[Stretch]:
    """The sound from ``start``, or from a little earlier, as ``Reader.stretches`` gives it."""
    with open_reader(source) as reader:
        far = start > _NEAR and reader.media_type == "audio/mpeg"
        landmarks = _landmarks(source, stamp_of(source.stat())) if far else []
        if not (passed := bisect_right(landmarks, (start - _RUN_UP, 0))):
            yield from reader.stretches(start)
            return
    time, offset = landmarks[passed - 1]
    with source.open("rb") as file, closing(PacketReader(Span(file, offset))) as rest:
        for stretch in rest.stretches(0):
            yield stretch._replace(start=time + stretch.start)


@lru_cache(maxsize=256)
def _landmarks(source: Path, _stamp: tuple[int, int]) -> list[tuple[Seconds, int]]:
    """Times and offsets of frames that stand amid unbroken frames, where a decoder is sure to start."""
    landmarks: list[tuple[Seconds, int]] = []
    with source.open("rb") as file:
        track = Track(Span(file))
        with closing(track.container):
            origin = next((frame.pts for frame in islice(track.frames(), 1)), None)
            if track.format != "mp3" or origin is None or track.failures:
                return []
            due = origin + _SPACING / track.tick
            for packet in track.packets:
                if (stamp := packet.pts) is None or stamp < due or (offset := packet.pos) is None:
                    continue
                heartbeat()
                due = stamp + _SPACING / track.tick
                track.failing, whole = False, bytes(packet).startswith(b"\xff")
                if len(list(islice(track.packets, _UNBROKEN))) == _UNBROKEN and not track.failing and whole:
                    landmarks.append(((stamp - origin) * track.tick, offset))
    return landmarks
