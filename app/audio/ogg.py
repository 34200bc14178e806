"""The two things about an Ogg file that FFmpeg does not tell: where it was joined, and whether it was cut."""

from collections.abc import Iterator

from app.audio.span import Span

_PAGE = b"OggS\0"
_FIRST_PAGE = _PAGE + b"\2" + bytes(8)
_HEADER = 27
_LONGEST_PAGE = _HEADER + 255 + 255 * 255
_SCAN = 2**20


def links(span: Span) -> list[Span]:
    """The independent files in a chain of them. Each has its own clock, and may have its own rate and codec."""
    if span.peek(0, len(_PAGE)) != _PAGE:
        return [span]
    starts, previous_end = [0], 0
    for offset in _first_pages(span):
        if offset != previous_end:  # The streams of one link, such as picture and sound, begin on adjacent pages.
            starts.append(offset)
        previous_end = _page_end(span, offset)
    return [span.part(start, end) for start, end in zip(starts, [*starts[1:], span.size], strict=True)]


def ends_inside_a_page(span: Span) -> bool:
    offset = max(0, span.size - _LONGEST_PAGE)
    last = span.peek(offset, _LONGEST_PAGE).rfind(_PAGE)
    return last >= 0 and _page_end(span, offset + last) > span.size


def _first_pages(span: Span) -> Iterator[int]:
    for offset in range(0, span.size, _SCAN):
        data, found = span.peek(offset, _SCAN + len(_FIRST_PAGE) - 1), -1
        while (found := data.find(_FIRST_PAGE, found + 1)) >= 0:
            yield offset + found


def _page_end(span: Span, offset: int) -> int:
    head = span.peek(offset, _HEADER + 255).ljust(_HEADER, b"\0")
    segments = head[_HEADER - 1]
    return offset + _HEADER + segments + sum(head[_HEADER : _HEADER + segments])
