"""From the bytes of a label file to its rows: the separator, the header and whatever stands above it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import webencodings

from app.errors import LabelFileError
from app.labels.cells import is_audio_name, is_number
from app.labels.columns import (
    Columns,
    Layout,
    header_evidence,
    heading_key,
    is_data,
    layout_from_data,
    layout_from_header,
)
from app.labels.names import visible

MAX_BYTES = 128 * 2**20
MAX_COLUMNS = 2000
_SEPARATORS = "\t,;|"
_TITLE_ROWS = 100
_SAMPLE_ROWS = 200
_SAVE_AGAIN = 'save it as "CSV UTF-8" or "Unicode Text"'


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """The rows of data, without surrounding spaces. A row may stop short of the last columns."""

    layout: Layout
    rows: list[Row]


def read_table(text: str, columns: Columns) -> Table:
    """Read a table whose separator, header and title are not known beforehand."""
    separator, first, headed = _find_start(text, columns)
    rows = [row for row in _all_rows(text, separator) if row.line >= first.line and not _is_aside(row, first)]
    if not headed:
        width = max(len(row.cells) for row in rows)
        return Table(layout_from_data(_sample(rows, width), columns), rows)
    header = first.cells
    body = [row for row in rows[1:] if not _repeats(row.cells, header)]
    layout = layout_from_header(header, _sample(body, len(header)), columns)
    for line, cells in body:
        if len(cells) > len(header) and any(cells[len(header) :]):
            if not (layout.lists and layout.labels[-1] == len(header) - 1):
                raise LabelFileError(
                    f"line {line} has more cells than the header; quote any text that holds {separator!r}"
                )
            cells[len(header) - 1 :] = [";".join(cells[len(header) - 1 :])]
    return Table(layout, body)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise LabelFileError(f"cannot be opened: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise LabelFileError(f"is larger than {MAX_BYTES // 2**20} MiB")
    try:
        # Strict, and led by the byte-order mark alone: the same byte is a different letter in each legacy code page.
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise LabelFileError(f"is not Unicode text (a workbook, or an older encoding); {_SAVE_AGAIN}") from error
    if "\0" in text:
        raise LabelFileError(f"holds zero bytes, so it is not UTF-8 or marked UTF-16 text; {_SAVE_AGAIN}")
    return text


def _rows(text: str, separator: str, *, strict: bool, quoting: Literal[0, 3] = csv.QUOTE_MINIMAL) -> Iterator[Row]:
    """The rows that hold anything, each with the line on which it starts."""
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip if "".join(raw).isprintable() else visible, raw))
            if any(cells[MAX_COLUMNS:]):
                raise LabelFileError(f"line {line} has more than {MAX_COLUMNS} columns")
            if any(cells):
                yield Row(line, cells[:MAX_COLUMNS])
            line = reader.line_num + 1
    except csv.Error as error:
        raise LabelFileError(f"line {line} has a stray quotation mark or an enormous cell ({error})") from error


def _all_rows(text: str, separator: str) -> list[Row]:
    try:
        return list(_rows(text, separator, strict=True))
    except LabelFileError:
        if separator != "\t":
            raise
    # Audacity and Raven write quotation marks as they were typed: "chip" call.
    return list(_rows(text, separator, strict=True, quoting=csv.QUOTE_NONE))


def _find_start(text: str, columns: Columns) -> tuple[str, Row, bool]:
    """The separator, the first row of the table, and whether that row is a header."""
    head = text[: 2**16]
    candidates: list[tuple[str, Row]] = []
    for separator in filter(head.__contains__, _SEPARATORS):
        with suppress(LabelFileError):
            candidates.extend((separator, row) for row in islice(_rows(head, separator, strict=False), _TITLE_ROWS))
    candidates.sort(key=lambda candidate: candidate[1].line)
    partial = None
    for separator, row in candidates:
        evidence = header_evidence(row.cells, columns)
        if evidence == 2:
            return separator, row, True
        if evidence and sum(map(bool, row.cells)) > 1 and (partial is None or len(row.cells) > len(partial[1].cells)):
            partial = separator, row
    data = next((candidate for candidate in candidates if _starts_data(candidate[1].cells)), None)
    if partial and (data is None or partial[1].line < data[1].line):
        return *partial, True
    if data is None and (columns.file or columns.start) and candidates:
        data = candidates[0]
    if data:
        # A first row with a damaged time must be reported, not passed over as a title.
        above = (row for separator, row in candidates if separator == data[0] and row.line < data[1].line)
        return data[0], next((row for row in above if _is_like(row.cells, data[1].cells)), data[1]), False
    if not text.strip():
        raise LabelFileError("is empty")
    raise LabelFileError(
        "has no header such as filename,label with commas, semicolons or tabs between the columns; "
        "add one, or name the columns with --columns file=NAME,label=NAME"
    )


def _starts_data(cells: list[str]) -> bool:
    return is_data(cells) or (len(cells) > 1 and is_audio_name(cells[0]))


def _is_like(cells: list[str], data: list[str]) -> bool:
    """Whether a row has two or more cells, and a number in a place where a row of data has one."""
    numbers = (is_number(cell) and is_number(other) for cell, other in zip(cells, data, strict=False))
    return sum(map(bool, cells)) > 1 and any(numbers)


def _is_aside(row: Row, first: Row) -> bool:
    """Whether a row is a comment, or the frequencies that Audacity writes below a label."""
    lead = row.cells[0]
    return row.line > first.line and (lead == "\\" or (lead.startswith("# ") and not is_audio_name(lead)))


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined end to end."""
    return cells[0].lower() == header[0].lower() and [*map(heading_key, cells)] == [*map(heading_key, header)]


def _sample(rows: list[Row], width: int) -> list[list[str]]:
    """Rows from all through the table, starting with the first, each ``width`` cells wide."""
    return [(row.cells + [""] * width)[:width] for row in rows[:: len(rows) // _SAMPLE_ROWS + 1]]
