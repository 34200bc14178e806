"""Lay decoded frames end to end, with silence where some are missing, so that later sounds keep their times."""

from collections.abc import Iterator
from itertools import chain, islice
from statistics import median_low

import av
import numpy as np

from app.audio.reader import Stretch, stretch_length, to_float
from app.audio.track import Track
from retrieval.types import Array, Hertz, Seconds

#: Up to here, decoding from the beginning is about as quick as seeking.
SEEK_FROM: Seconds = 20.0
#: Decoders need a run-up before their output is right.
_RUN_UP: Seconds = 1.0
#: How far timestamps may stray from the count of samples in a sound file, and where they are known to be exact.
_JITTER: Seconds = 0.1
_EXACT: Seconds = 0.002
#: Encoders fill their last frame with up to this much padding.
_PADDING: Seconds = 0.1
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


class SeekError(Exception):
    """The track cannot be entered in the middle, and must be opened again and read from its beginning."""


class Timeline:
    """One pass over a track. ``position`` is the time reached, and ``lost`` how much was replaced by silence."""

    def __init__(self, track: Track, offset: Seconds = 0.0) -> None:
        self._track, self._offset = track, offset
        self.position = offset
        self.lost: Seconds = 0.0
        # No more can be lost than the file could hold at 8 kbit/s. A longer leap is a clock that was reset.
        self._most_lost = 60 + track.span.size / 1000

    @property
    def length(self) -> Seconds:
        """The time reached, counted from the beginning of this track."""
        return self.position - self._offset

    def stretches(self, start: Seconds = 0.0) -> Iterator[Stretch]:
        frames = self._track.frames()
        head = list(islice(frames, 1))
        if not head:
            return
        if start > SEEK_FROM:
            head, frames = self._seek(start - _RUN_UP, head + list(islice(frames, 15)))
        yield from self._gather(chain(head, frames), head[0], resumed=start > SEEK_FROM)

    def _ticks_per_sample(self, rate: Hertz) -> float:
        return 1.0 if self._track.format == "flac" else 1 / (rate * self._track.tick)

    def _stamp_of_first(self, frames: list[av.AudioFrame]) -> float:
        """The timestamp of the first frame, by a vote of all: some of Vorbis's are out by part of a frame."""
        votes, elapsed = [], 0.0
        for frame in frames:
            if frame.pts is not None:
                votes.append(frame.pts - elapsed)
            elapsed += frame.samples * self._ticks_per_sample(frame.rate)
        if not votes:
            raise SeekError
        return median_low(votes) if self._track.format == "ogg" else votes[0]

    def _seek(self, time: Seconds, head: list[av.AudioFrame]) -> tuple[list[av.AudioFrame], Iterator[av.AudioFrame]]:
        track, rate = self._track, head[0].rate
        if track.failures:
            raise SeekError
        origin = self._stamp_of_first(head)
        # Past the end a seek finds nothing, so aim at the last seconds, which also reveal the true length.
        reachable = time if track.unstamped else min(time, max(0, (track.stated_length or time) - _RUN_UP))
        try:
            track.seek(int(origin + reachable / track.tick))
        except (av.FFmpegError, OverflowError) as error:
            raise SeekError from error
        frames = track.frames()
        head = list(islice(frames, 16))
        if not head or (head[0].rate != rate and not track.unstamped):
            raise SeekError
        self.position = (self._stamp_of_first(head) - origin) * track.tick
        if not 0 <= self.position <= time + _RUN_UP / 2:
            raise SeekError
        track.failures, track.first_stamp = 0, None  # A frame may depend on those that were skipped.
        return head, frames

    def _gather(self, frames: Iterator[av.AudioFrame], first: av.AudioFrame, *, resumed: bool) -> Iterator[Stretch]:
        """Collect frames in FFmpeg's own queue: turning each into an array would take as long as decoding it."""
        track = self._track
        queue, rate = av.AudioFifo(), first.rate
        ticks, step = self._ticks_per_sample(rate), stretch_length(rate, first.layout.nb_channels)
        exact = _EXACT / track.tick
        slack = exact if track.format == "flac" else _JITTER / track.tick
        due: float = (first.pts if resumed or track.first_stamp is None else track.first_stamp) or 0
        held = 0
        for frame in frames:
            stamp, count = frame.pts, frame.samples
            if stamp is not None and abs(stamp - due) > (exact if track.failing else slack):
                missing = round((stamp - due) / ticks)
                if missing > 0 and self.lost + missing / rate <= self._most_lost:
                    yield from self._drain(queue)
                    yield from self._silence(missing, rate)
                    held = 0
                due = stamp
            if held >= step:
                yield from self._drain(queue)
                held = 0
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:  # The rate, the channels or the sample type changed.
                yield from self._drain(queue)
                queue, rate, held = av.AudioFifo(), frame.rate, 0
                ticks, step = self._ticks_per_sample(rate), stretch_length(rate, frame.layout.nb_channels)
                queue.write(frame)
            held += count
            due += count * ticks
        stated = track.stated_length if track.format in ("ogg", "mov") else None
        padding = self.length + held / rate - stated if stated else 0
        yield from self._drain(queue, round(padding * rate) if 0 < padding < _PADDING else 0)

    def _drain(self, queue: av.AudioFifo, padding: int = 0) -> Iterator[Stretch]:
        if queue.samples > padding and (frame := queue.read(queue.samples - padding)):
            yield self._place(_samples_of(frame), frame.rate)

    def _silence(self, count: int, rate: Hertz) -> Iterator[Stretch]:
        self.lost += count / rate
        step = stretch_length(rate, 1)
        for done in range(0, count, step):
            yield self._place(np.zeros((1, min(step, count - done)), np.float32), rate)

    def _place(self, samples: Array, rate: Hertz) -> Stretch:
        stretch = Stretch(self.position, rate, samples)
        self.position = stretch.end
        return stretch


def _samples_of(frame: av.AudioFrame) -> Array:
    sample_type, channels = _SAMPLE_TYPES[frame.format.name.removesuffix("p")], frame.layout.nb_channels
    planes = [memoryview(plane) for plane in frame.planes]
    if frame.format.is_planar:
        return to_float(np.array([np.frombuffer(plane, sample_type, frame.samples) for plane in planes]))
    return to_float(np.frombuffer(planes[0], sample_type, frame.samples * channels)).reshape(-1, channels).T
