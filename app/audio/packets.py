"""Read any compressed file through FFmpeg, and say what was wrong with it."""

from collections.abc import Iterator, Mapping

import av

from app.audio.container import DAMAGED, media_type_of, metadata_of
from app.audio.ogg import links
from app.audio.reader import Stretch
from app.audio.span import Span
from app.audio.timeline import SeekError, Timeline
from app.audio.track import Track
from app.errors import AudioError
from retrieval.types import Seconds


class PacketReader:
    """A ``Reader`` of the first audio stream of a container, or of each link of an Ogg chain in turn."""

    def __init__(self, span: Span, options: Mapping[str, str] | None = None) -> None:
        self._links, self._options = links(span), options
        self._track = Track(self._links[0], options)
        self._used = False
        container = self._track.container
        self.media_type = media_type_of(container, span)
        self.metadata = metadata_of(container)
        self.claimed: Seconds | None = container.duration / av.time_base if container.duration else None
        self._timeline = Timeline(self._track)
        self._lost_in_earlier_links: Seconds = 0.0
        self._cut_at: Seconds | None = None

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if lost := self._lost_in_earlier_links + self._timeline.lost:
            warnings.append(f"the file is damaged: {lost:.2f} s could not be read and counts as silence")
        if self._cut_at is not None:
            warnings.append(f"the file is cut short or broken: nothing can be read after {self._cut_at:.1f} s")
        return warnings

    def stretches(self, start: Seconds) -> Iterator[Stretch]:
        self._lost_in_earlier_links, self._cut_at = 0.0, None
        try:
            yield from self._read(self._links[0], 0.0, start if len(self._links) == 1 else 0.0)
        except SeekError:
            yield from self._read(self._links[0], 0.0, 0.0)
        for link in self._links[1:]:
            lost = self._timeline.lost
            try:
                yield from self._read(link, self._timeline.position, 0.0)
            except AudioError:
                self._cut_at = self._timeline.position
                return
            self._lost_in_earlier_links += lost
        if self._track.is_cut_short(self._timeline.length):
            if not self._timeline.position:
                raise AudioError(DAMAGED)
            self._cut_at = self._timeline.position

    def close(self) -> None:
        self._track.container.close()

    def _read(self, link: Span, offset: Seconds, start: Seconds) -> Iterator[Stretch]:
        if self._used:
            self.close()
            self._track = Track(link.part(), self._options)
        self._used = True
        self._timeline = Timeline(self._track, offset)
        return self._timeline.stretches(start)
