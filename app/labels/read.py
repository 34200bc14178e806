"""Read a table of labels or an annotation file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from app.errors import LabelFileError
from app.labels.cells import LabelReader, TimeReader, is_missing, quoted
from app.labels.columns import Columns, Layout
from app.labels.names import clean_label
from app.labels.table import Table, read_table, read_text
from retrieval.types import Label, Seconds

if TYPE_CHECKING:
    from app.labels.exported import ExportedSound

__all__ = ["Columns", "Entry", "LabelFile", "read_labels"]

# What Raven, BirdNET and people put after a recording's name when they name its annotations.
_ANNOTATION_SUFFIX = re.compile(
    r"(\.table\.\d+|\.birdnet)?((^|[._ -])(selections?([. ]table)?|labels?( track)?( ?\d+)?|annotations?))?"
    r"(\.(txt|tsv|csv|tab|lab))*$",
    re.I,
)


class Entry(NamedTuple):
    """One row. ``file`` is as the row spells it; the last three are empty unless the table has them."""

    line: int
    file: str
    labels: tuple[Label, ...]
    fold: str = ""
    source: str = ""
    content_hash: str = ""


@dataclass(frozen=True)
class LabelFile:
    """The rows of one file.

    With ``one_recording``, the rows name no file, and each entry's ``file`` comes from the label file's own name.
    It is empty when that name, like ``Labels.txt``, says nothing about the recording.
    """

    name: str
    entries: tuple[Entry, ...]
    one_recording: bool = False


def read_labels(path: Path, *, columns: Columns | None = None, name: str | None = None) -> LabelFile:
    """Read the label file at ``path``, whose own name is ``name`` if ``path`` is a temporary copy.

    Raises LabelFileError if it cannot be read, or can be read in more than one way.
    """
    from app.labels.exported import read_export

    name = re.split(r"[/\\]", name or path.name)[-1][-255:]
    try:
        text = read_text(path)
        if (exported := read_export(text)) is not None:
            return LabelFile(name, tuple(_exported_entry(line, sound) for line, sound in exported))
        table = read_table(text, columns or Columns())
        entries = tuple(_entries(table, recording=_ANNOTATION_SUFFIX.sub("", name, count=1)))
        if table.layout.running_times and table.layout.offset is None and len({e.file for e in entries} - {""}) > 1:
            raise LabelFileError("its times run on over several files; add the 'File Offset (s)' measurement in Raven")
    except LabelFileError as error:
        raise LabelFileError(f"label file {clean_label(name)}: {error}") from error
    return LabelFile(name, entries, one_recording=table.layout.file is None)


def _exported_entry(line: int, sound: "ExportedSound") -> Entry:
    labels = (Label(clean_label(given.label), given.start, given.end) for given in sound.labels)
    return Entry(line, sound.path, tuple(label for label in labels if label.name), content_hash=sound.content_sha256)


def _cell(cells: list[str], at: int | None) -> str:
    return cells[at] if at is not None and at < len(cells) else ""


def _entries(table: Table, *, recording: str) -> Iterator[Entry]:
    layout = table.layout
    read_names = LabelReader(lists=layout.lists)
    timed = [at for at in (layout.start, layout.end, layout.offset) if at is not None]
    read_time = TimeReader(_cell(row.cells, at) for at in timed for row in table.rows)
    for line, cells in table.rows:
        try:
            file = recording if layout.file is None else _file(cells, layout)
            names = [name for at in layout.labels[: len(cells)] for name in read_names(_cell(cells, at))]
            start, end = _span(cells, layout, read_time) if names and timed else (None, None)
        except LabelFileError as error:
            raise LabelFileError(f"line {line}: {error}") from error
        if file or names:
            labels = tuple([Label(name, start, end) for name in names])
            yield Entry(line, file, labels, _cell(cells, layout.fold), _cell(cells, layout.source))


def _file(cells: list[str], layout: Layout) -> str:
    """The file's name, behind its folder if a second column gives that or the whole path."""
    file, folder = _cell(cells, layout.file), _cell(cells, layout.folder)
    if "\n" in file:
        raise LabelFileError(f"the file name {quoted(file)} holds a line break, or follows a stray quotation mark")
    if not file or is_missing(folder):
        return file
    last = re.split(r"[/\\]", folder)[-1]
    return folder if folder == file or file in (last, last.rpartition(".")[0]) else f"{folder}/{file}"


def _span(cells: list[str], layout: Layout, read_time: TimeReader) -> tuple[Seconds, Seconds] | tuple[None, None]:
    first, last = _cell(cells, layout.start), _cell(cells, layout.end)
    if is_missing(first) and is_missing(last):
        return None, None
    if is_missing(first) or is_missing(last):
        raise LabelFileError("a label needs both a start and an end, or neither")
    start, end = read_time(first) / layout.units_per_second[0], read_time(last) / layout.units_per_second[1]
    if end < start:
        raise LabelFileError(f"the end, {last}, is before the start, {first}")
    if layout.offset is None:
        return start, end
    offset = read_time(_cell(cells, layout.offset))
    if layout.file is None and abs(offset - start) > 0.01:
        raise LabelFileError("the times run on over several files; add the 'Begin File' measurement in Raven")
    return offset, round(offset + end - start, 9)
