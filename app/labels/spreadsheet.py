"""CSV whose text stays text in a spreadsheet, and comes back unchanged.

An apostrophe goes before any text that a spreadsheet would run as a formula or turn into a number, date or truth value.
Spreadsheets keep it when they save the file again, so ``unguarded`` can always take it off.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

_FORMULA = r"""[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20]"""
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ember|ober)?"
_VALUE = re.compile(rf"(?=.*\d)(?:[\W\d]|(?:{_MONTH}|[ap]m?|[etz])(?![a-z]))+|true|false|#.*", re.I | re.S)
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, whatever the quotation marks.
_NEEDS_GUARD = re.compile(rf"(?:\A|(?<=[;\t\r\n]))(?='|{_FORMULA})")
_GUARD = re.compile(r"(?:\A|(?<=[;\t\r\n]))'")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the byte-order mark that Excel needs. Numbers stay numbers, and None is an empty cell."""
    return b"".join(csv_pieces(header, rows))


def csv_pieces(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """What ``write_csv`` gives, a few rows at a time."""
    yield codecs.BOM_UTF8
    remaining, guard = chain([header], rows), lru_cache(1024)(guarded)
    while batch := list(islice(remaining, 2000)):
        text = io.StringIO()
        csv.writer(text).writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in batch)
        yield text.getvalue().encode("utf-8", "backslashreplace")


def guarded(text: str) -> str:
    cell = _NEEDS_GUARD.sub("'", text)
    return f"'{cell}" if not cell.startswith("'") and (text != text.lstrip() or _VALUE.fullmatch(text)) else cell


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)
