"""Decode one audio stream packet by packet, so that a bad packet costs only itself."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import av
from av.audio.codeccontext import AudioCodecContext

from app.audio.bare import AudioPacket, adts_packets, mp3_lacks_bytes, restamped
from app.audio.container import format_of, open_container
from app.audio.ogg import ends_inside_a_page
from app.audio.span import Span
from retrieval.types import Seconds

#: Formats with no timestamps of their own, in which the only sure way to a time is to count packets.
_UNSTAMPED = {"aac", "mp3", "wav"}
#: Containers whose header states the length of the audio, rather than leaving it to be estimated.
_LENGTH_STATED = {"aiff", "ape", "flac", "mov", "ogg", "tta", "wv"}
#: Without this, a damaged frame of a lossless codec decodes as loud noise.
_VERIFY = {"err_detect": "crccheck+explode"}


class Track:
    """The first audio stream of a container. Timestamps are in ticks of ``tick`` seconds."""

    def __init__(self, span: Span, options: Mapping[str, str] | None = None) -> None:
        self.span = span
        self.container = open_container(span, options)
        self.format = format_of(self.container)
        self.stream = self.container.streams.audio[0]
        self.tick = float(self.stream.time_base or 1)
        self.unstamped = self.format in _UNSTAMPED
        #: Packets that could not be decoded, and whether sound was lost just before this point.
        self.failures = 0
        self.failing = False
        #: Whether the container itself became unreadable.
        self.broken = False
        self.first_stamp: int | None = None
        self._decoder = self._prepared(self.stream.codec_context)
        self._skip_to = -math.inf
        self.packets = self._demux()

    @property
    def stated_length(self) -> Seconds | None:
        """The length according to the header, where that is more than a guess."""
        if self.stream.duration and self.format in _LENGTH_STATED:
            return self.stream.duration * self.tick
        if self.format == "matroska" and self.container.duration and len(self.container.streams) == 1:
            return (self.container.duration - (self.container.start_time or 0)) / av.time_base
        return None

    def is_cut_short(self, length: Seconds) -> bool:
        """Whether the stream, having ended after ``length``, should have gone on."""
        stated = self.stated_length
        if stated and self.format != "ogg" and abs(length - stated) < 0.001:
            return False
        if self.broken or self.failing:
            return True
        if self.format == "mp3":
            return mp3_lacks_bytes(self.span)
        if self.format == "ogg":
            return ends_inside_a_page(self.span)
        return length < (stated or 0) - 0.2

    def seek(self, stamp: int) -> None:
        """Continue from ``stamp`` or a little earlier."""
        if self.unstamped:
            self._skip_to = stamp
            self._decoder.flush_buffers()
        else:
            self.container.seek(stamp, stream=self.stream)
            self.packets = self._demux()

    def frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self.packets:
                try:
                    frames = self._decoder.decode(packet)
                except av.FFmpegError:
                    frames = self._recover(packet)
                    if not frames:
                        continue
                yield from frames
                self.failing = self.failing and not frames
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError when a stream appears in mid-file.
            self.broken = True
        self.span.check()

    def _prepared(self, decoder: AudioCodecContext) -> AudioCodecContext:
        decoder.thread_count = 1
        if decoder.name in ("flac", "wavpack"):
            decoder.options = dict(_VERIFY)
        return decoder

    def _recover(self, packet: AudioPacket) -> list[av.AudioFrame]:
        if not packet.size:
            return []
        if self._decoder.name == "flac":  # A change of bit depth needs a decoder that has not seen the header.
            with suppress(av.FFmpegError):
                decoder = self._prepared(av.CodecContext.create("flac", "r"))
                if frames := decoder.decode(packet):
                    self._decoder = decoder
                    return frames
        if self.first_stamp is None:
            self.first_stamp = packet.pts
        self.failures += 1
        self.failing = True
        return []

    def _demux(self) -> Iterator[AudioPacket]:
        return self._counted() if self.unstamped else self.container.demux(self.stream)

    def _counted(self) -> Iterator[AudioPacket]:
        """Seeking passes through here too, without decoding, so that it arrives at the same times."""
        packets = self.container.demux(self.stream)
        if self.format == "aac":
            marked = restamped(self.span, adts_packets(self.span, self.tick))
        elif self.format == "mp3":
            marked = restamped(self.span, ((packet.pos, packet) for packet in packets))
        else:
            marked = ((packet, False) for packet in packets)
        for packet, after_loss in marked:
            if packet.pts is None or packet.pts >= self._skip_to:
                self.failing = self.failing or after_loss
                yield packet
