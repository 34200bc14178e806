"""Timestamps for bare runs of frames (MP3, ADTS), in which nothing but stray bytes shows that frames are gone."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias, cast

import av

from app.audio.span import Span

AudioPacket: TypeAlias = "av.Packet[av.AudioStream]"

_SYNC_BYTE = 0xFF
_XING = re.compile(rb"(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f](?P<frames>.{4})(?P<bytes>.{4})", re.DOTALL)
_ADTS_SYNC = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_ADTS_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
_ADTS_HEADER = 7
_ADTS_LONGEST = 2**13
_SCAN = 2**18


def end_of_tags(span: Span, offset: int) -> int:
    """Where the ID3 and APE tags that begin at ``offset`` end: joined files have them in the middle."""
    while len(head := span.peek(offset, 16)) >= 10:
        if head.startswith(b"ID3"):
            offset += 10 + sum((byte & 0x7F) << bits for byte, bits in zip(head[6:10], (21, 14, 7, 0), strict=True))
        elif head.startswith(b"APETAGEX"):
            offset += 32 + int.from_bytes(head[12:], "little")
        elif head.startswith(b"TAG"):
            offset += 128
        else:
            break
    return offset


def mp3_lacks_bytes(span: Span) -> bool:
    """Whether an MP3 file is smaller than its Xing header says. FFmpeg's length may be a guess, and cannot tell."""
    start = end_of_tags(span, 0)
    header = _XING.search(span.peek(start, 64))
    # Encoders differ over whether the count includes the tags, so allow for both.
    return header is not None and span.size < int.from_bytes(header["bytes"])


def adts_packets(span: Span, tick: float) -> Iterator[tuple[int, AudioPacket]]:
    """Each frame of an ADTS file with its offset. FFmpeg steps over damage without saying how far."""
    offset, stamp, in_step = end_of_tags(span, 0), 0, False
    while len(data := span.peek(offset, _SCAN + 2 * _ADTS_LONGEST)) >= _ADTS_HEADER:
        at = 0
        while at < min(_SCAN, len(data)):
            size, seconds = _adts_frame(data, at)
            # After damage, noise can look like one header, but hardly like two alike in a row.
            if size and (in_step or data[at + size : at + size + 3] in (data[at : at + 3], b"")):
                frame = data[at : at + size]
                packet = cast(AudioPacket, av.Packet(len(frame)))
                packet.update(frame)
                packet.pts, packet.duration = stamp, round(seconds / tick)
                yield offset + at, packet
                at, stamp, in_step = at + size, stamp + round(seconds / tick), True
            else:
                at = end_of_tags(span, offset + at) - offset if in_step else _next_sync(data, at + 1)
                in_step = False
        offset += at


def _next_sync(data: bytes, at: int) -> int:
    found = _ADTS_SYNC.search(data, at)
    return found.start() if found else max(at, len(data) - 1)


def _adts_frame(data: bytes, at: int) -> tuple[int, float]:
    """The size and the seconds of the frame whose header is at ``at``; zeros if there is none."""
    if at + _ADTS_HEADER > len(data) or not _ADTS_SYNC.match(data, at):
        return 0, 0.0
    header = int.from_bytes(data[at : at + _ADTS_HEADER])
    rate, size, blocks = header >> 34 & 0xF, header >> 13 & 0x1FFF, 1 + (header & 3)
    return (size, 1024 * blocks / _ADTS_RATES[rate]) if rate < len(_ADTS_RATES) and size > _ADTS_HEADER else (0, 0.0)


def restamped(span: Span, packets: Iterable[tuple[int | None, AudioPacket]]) -> Iterator[tuple[AudioPacket, bool]]:
    """Move timestamps on by the frames that stray bytes would have held at the mean bit rate so far.

    Takes packets with their offsets, and gives each with whether frames were lost just before it. Tags take no time.
    """
    count = size = shift = end = tags_end = 0
    for offset, packet in packets:
        stamp, length, lost = packet.pts, packet.size, 0
        if offset is None or stamp is None:
            yield packet, False
            continue
        # FFmpeg leaves stray bytes in front of the next MP3 frame, in one packet.
        whole = memoryview(packet)[0] == _SYNC_BYTE
        if count and (offset > end or offset < tags_end or not whole):
            tags_end = max(tags_end, end_of_tags(span, end))
            if offset < tags_end or (not whole and offset + length >= span.size):
                shift, end = shift - (packet.duration or 0), offset + length
                continue
            lost = max(0, round((offset + length - max(end, tags_end)) * count / size) - 1)
            shift += lost * (packet.duration or 0)
        else:
            count, size = count + 1, size + length
        end = offset + length
        if shift:
            packet.pts = packet.dts = stamp + shift
        yield packet, lost > 0
