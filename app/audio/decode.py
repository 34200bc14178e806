"""Open a file, whatever its format, and stream its sound as mono blocks at one rate."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from app.audio.bare import end_of_tags
from app.audio.mono import Mixer, Resampler
from app.audio.packets import PacketReader
from app.audio.reader import Reader
from app.audio.riff import mend_aiff, read_riff
from app.audio.span import Span
from app.audio.wav import open_wav
from app.errors import AudioError, TooLargeError
from retrieval.types import Array, Hertz, Seconds

#: Read this much around a range, so that the resampler gives what it would give for the whole file.
_MARGIN: Seconds = 0.1
#: With less of the energy than this left after resampling, what is analysed is not what was recorded.
_LEAST_IN_BAND = 0.01
#: Later than any recording ends, and small enough to count in samples.
_FOREVER: Seconds = 1e9


class Audio:
    """An open sound. ``duration``, the seconds read, and ``warnings`` are known once ``blocks`` is exhausted."""

    def __init__(
        self, reader: Reader, *, rate: Hertz, start: Seconds, end: Seconds | None, max_seconds: Seconds | None
    ) -> None:
        self._reader, self._rate = reader, rate
        self._start = min(start, _FOREVER)
        self._end = _FOREVER if end is None else min(end, _FOREVER)
        self._max_seconds = _FOREVER if max_seconds is None else max_seconds
        self.media_type = reader.media_type
        self.metadata = reader.metadata
        self.duration: Seconds = 0.0
        self.warnings: list[str] = []

    def blocks(self) -> Iterator[Array]:
        """Consecutive float32 blocks of up to about 8 s. Every sample is finite, and none is clipped."""
        self._refuse_early_if_too_long()
        # A whole second is a sample boundary at every rate.
        lead = max(0, math.floor(self._start - _MARGIN))
        first, last = (round((time - lead) * self._rate) for time in (self._start, self._end))
        done = 0
        for block in self._resampled(lead):
            wanted = block[max(0, first - done) : max(0, last - done)]
            done += len(block)
            if len(wanted):
                yield wanted
        if min(done, last) <= first:
            raise AudioError("the audio is too short to hold a sound")

    def _resampled(self, lead: Seconds) -> Iterator[Array]:
        resampler = Resampler(self._rate)
        for samples, rate in self._mixed(lead):
            yield resampler.resample(samples, rate)
        yield resampler.flush()
        self.warnings = list(self._reader.warnings)
        if resampler.share_kept < _LEAST_IN_BAND:
            self.warnings.append(
                f"nearly all of its energy lies above the analysed band, which ends at {self._rate / 2000:g} kHz"
            )

    def _mixed(self, lead: Seconds) -> Iterator[tuple[Array, Hertz]]:
        """Mono samples at the file's own rate, from ``lead`` to just past the end of the range."""
        mixer, reached = Mixer(), 0.0
        level: float | None = None
        audible = False
        for stretch in self._reader.stretches(lead):
            reached = stretch.end
            self.duration = max(0.0, min(reached, self._end) - self._start)
            self._check_length(self.duration)
            begin, first, last, stop = (
                max(0, round((time - stretch.start) * stretch.rate))
                for time in (lead, self._start, self._end, self._end + _MARGIN)
            )
            if reached > lead:
                samples = mixer.mix(stretch.samples[:, begin:stop])
                if not audible and len(inside := samples[first - begin : last - begin]):
                    level = inside[0] if level is None else level
                    audible = bool((inside != level).any())
                yield samples, stretch.rate
            if reached >= self._end + _MARGIN:
                break
        if not reached:
            raise AudioError("the file holds no audio")
        if reached <= self._start:
            raise AudioError(f"the range starts at {self._start:g} s, but the audio ends at {reached:.2f} s")
        if not audible:
            whole = not self._start and reached <= self._end
            raise AudioError("the audio is silent" if whole else "the audio is silent in that range")

    def _refuse_early_if_too_long(self) -> None:
        """If the header claims too much, look whether there really is sound past the limit."""
        limit = self._start + self._max_seconds
        if min(self._reader.claimed or 0, self._end) > limit:
            for stretch in self._reader.stretches(limit):
                self._check_length(min(stretch.end, self._end) - self._start)

    def _check_length(self, seconds: Seconds) -> None:
        if seconds > self._max_seconds + 1e-6:
            raise TooLargeError(f"the audio is longer than the limit of {self._max_seconds:g} s")


@contextmanager
def open_audio(
    source: Path | BinaryIO,
    *,
    rate: Hertz,
    start: Seconds = 0.0,
    end: Seconds | None = None,
    max_seconds: Seconds | None = None,
) -> Iterator[Audio]:
    """Open a file, or the whole of a seekable file object, which is left open.

    An ``end`` past the end of the sound means its end. Opening and ``Audio.blocks`` raise ``AudioError`` when there is
    no usable sound in the range, and ``TooLargeError`` when there is more than ``max_seconds`` of it. A failure to read
    the file passes through as ``OSError``.
    """
    if not start >= 0:
        raise AudioError("the start of the range must be zero or more seconds")
    if end is not None and not end > start:
        raise AudioError("the end of the range must come after its start")
    with open_reader(source) as reader:
        yield Audio(reader, rate=rate, start=start, end=end, max_seconds=max_seconds)


@contextmanager
def open_reader(source: Path | BinaryIO) -> Iterator[Reader]:
    """Open a file for its own channels at its own rate."""
    with ExitStack() as stack:
        span = Span(stack.enter_context(source.open("rb")) if isinstance(source, Path) else source)
        if not span.size:
            raise AudioError("the file is empty")
        riff = read_riff(span.part(end_of_tags(span, 0)))
        reader = open_wav(riff) if riff else PacketReader(mend_aiff(span))
        stack.callback(reader.close)
        yield reader
