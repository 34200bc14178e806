"""Write labelled stretches as files that Audacity, Raven and ``read_labels`` all read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple, TypeAlias

from app.labels.names import clean_label
from retrieval.types import Hertz, Seconds

Format: TypeAlias = Literal["audacity", "raven"]

_RAVEN_HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tAnnotation"


class Stretch(NamedTuple):
    start: Seconds
    end: Seconds
    text: str


def audacity(stretches: Iterable[Stretch]) -> str:
    """A label track, for File > Import > Labels."""
    return "".join(f"{start:.6f}\t{end:.6f}\t{_cell(text)}\n" for start, end, text in sorted(stretches))


def raven(stretches: Iterable[Stretch], *, top: Hertz = 16_000) -> str:
    """A selection table. Raven needs a band for each selection, which here runs from 0 to ``top``."""
    rows = (_selection(number, stretch, top) for number, stretch in enumerate(sorted(stretches), 1))
    return "".join(f"{row}\n" for row in (_RAVEN_HEADER, *rows))


def raven_across(hits: Sequence[tuple[str, Seconds, float, Stretch]], *, top: Hertz = 16_000) -> str:
    """A selection table over several files, given each hit's file, the file's length, a score and the stretch.

    Raven counts time through the files end to end, so they must be opened together in order of name.
    """
    lengths = dict(sorted({file: length for file, length, _, _ in hits}.items()))
    offsets = dict(zip(lengths, accumulate(lengths.values(), initial=0.0), strict=False))
    rows = [f"{_RAVEN_HEADER}\tBegin File\tFile Offset (s)\tScore"]
    for number, (file, _, score, (start, end, text)) in enumerate(hits, 1):
        selection = _selection(number, Stretch(offsets[file] + start, offsets[file] + end, text), top)
        rows.append(f"{selection}\t{_cell(file)}\t{start:.6f}\t{score:.4f}")
    return "".join(f"{row}\n" for row in rows)


def _selection(number: int, stretch: Stretch, top: Hertz) -> str:
    return f"{number}\tSpectrogram 1\t1\t{stretch.start:.6f}\t{stretch.end:.6f}\t0.0\t{top:.1f}\t{_cell(stretch.text)}"


WRITERS: Mapping[Format, Callable[[Iterable[Stretch]], str]] = {"audacity": audacity, "raven": raven}


def _cell(text: str) -> str:
    """One line without tabs, which a spreadsheet takes for no formula. The space that sees to that is not read back."""
    text = clean_label(text)
    return f" {text}" if text.startswith(("=", "+", "-", "@")) else text
