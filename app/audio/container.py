"""Open a file with FFmpeg, by content alone, so that it can reach nothing else."""

from collections.abc import Mapping

import av
from av.container import InputContainer

from app.audio.span import Span
from app.errors import AudioError

DAMAGED = "the file is damaged or incomplete"
NOT_AUDIO = "the file is not audio, or not in a format that can be read"

#: Every container that may be opened. Playlists, and other formats that refer to further files, are not among them.
_MEDIA_TYPES = {
    "aac": "audio/aac",
    "ac3": "audio/ac3",
    "aiff": "audio/aiff",
    "amr": "audio/amr",
    "ape": "audio/x-ape",
    "asf": "audio/x-ms-wma",
    "au": "audio/basic",
    "avi": "video/x-msvideo",
    "caf": "audio/x-caf",
    "dsf": "audio/x-dsf",
    "eac3": "audio/eac3",
    "flac": "audio/flac",
    "flv": "video/x-flv",
    "matroska": "audio/x-matroska",
    "mov": "audio/mp4",
    "mp3": "audio/mpeg",
    "mpeg": "video/mpeg",
    "mpegts": "video/mp2t",
    "mxf": "application/mxf",
    "nistsphere": "audio/x-nist",
    "ogg": "audio/ogg",
    "tta": "audio/x-tta",
    "w64": "audio/x-w64",
    "wav": "audio/wav",
    "wv": "audio/x-wavpack",
}
_CONFINED = {"protocol_whitelist": "none", "format_whitelist": ",".join(_MEDIA_TYPES)}
#: Containers that reveal their streams only as their packets go by.
_HEADERLESS = {"flv", "mpeg", "mpegts"}
#: Containers whose headers say everything, so that nothing need be probed or decoded to open them.
_SELF_DESCRIBING = {b"OggS": "ogg", b"fLaC": "flac"}
_SIGNATURES = (*_SELF_DESCRIBING, b"ID3", b"wvpk", b"caff", b".snd", b"MAC ", b"\x1aE\xdf\xa3", b"0&\xb2u")
_FORMS = (b"WAVE", b"AVI ", b"AIFF", b"AIFC")


def open_container(span: Span, options: Mapping[str, str] | None = None) -> InputContainer:
    """Open a container that has an audio stream which can be decoded."""
    head = span.peek(0, 12)
    known = _SELF_DESCRIBING.get(head[:4])
    quick = {"max_probe_packets": "1", **({"codec_whitelist": "none"} if known else {}), **(options or {})}
    try:
        container = _open(span, known, quick)
        if format_of(container) in _HEADERLESS:
            container.close()
            container = _open(span, None, {})
    except av.FFmpegError as error:
        recognised = head.startswith(_SIGNATURES) or head[4:8] == b"ftyp" or head[8:] in _FORMS
        raise AudioError(DAMAGED if recognised else NOT_AUDIO) from error
    finally:
        span.check()
    streams = container.streams.audio
    if streams and streams[0].codec_context is not None:
        return container
    reason = "the audio is in an encoding that cannot be read" if streams else "the file holds no audio track"
    container.close()
    raise AudioError(reason)


def _open(span: Span, name: str | None, options: Mapping[str, str]) -> InputContainer:
    span.seek(0)
    return av.open(span, "r", name, container_options={**options, **_CONFINED})


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def media_type_of(container: InputContainer, span: Span) -> str:
    name = format_of(container)
    return "audio/webm" if name == "matroska" and b"webm" in span.peek(0, 64) else _MEDIA_TYPES[name]


def metadata_of(container: InputContainer) -> list[tuple[str, str]]:
    """Tags of the file and of its audio stream, where Ogg keeps them. PyAV escapes bytes that are not UTF-8."""
    tags = [*container.metadata.items(), *container.streams.audio[0].metadata.items()]
    return [(key, text.encode(errors="surrogateescape").decode(errors="replace")) for key, text in tags]
