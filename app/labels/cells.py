"""What single cells mean: file names, lists of labels and times."""

import re
import unicodedata
from collections.abc import Iterable

from app.errors import LabelFileError
from app.labels.names import clean_label, label_key
from retrieval.types import Seconds

MAX_LABEL_CHARACTERS = 500

# Spelt as R, pandas, databases and spreadsheets write them. Case matters: "na" is a tabla stroke.
_MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "-", "\u2013", "\u2014", "?"}
)
_FORMULA_ERRORS = frozenset({"#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"})
_AUDIO_NAME = re.compile(
    r".\.(wav|wave|bwf|w64|rf64|flac|mp[234]|og[agv]|opus|aif[fc]?|caf|m4[abv]|aac|web[ma]|wma|wv|au|mov|mk[av])$", re.I
)
_PRINTED_LIST = re.compile(r"""\[ *((?:(?:'[^']*'|"[^"]*") *(?:, *)?)*)\]""")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)\"""")

_DECIMAL = r"(?:\d{1,9}(?:[.,]\d{0,30})?|[.,]\d{1,30})"
_PLAIN = re.compile(rf"\+?{_DECIMAL}(?:e\+?\d{{1,2}}|e-\d{{1,3}})?", re.I)
_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d{1,30})?)")
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\2\d{3})?)(?:(?!\2)[.,](\d{1,30}))?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def quoted(text: str) -> str:
    """Users' text as it goes into a message: short, on one line, with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or holds a sign for "no value"."""
    return cell in _MISSING


def is_audio_name(cell: str) -> bool:
    """Whether a cell ends like the name of an audio file."""
    return _AUDIO_NAME.search(cell[-8:]) is not None


def is_number(cell: str) -> bool:
    """Whether a cell holds a number, or a time on a clock."""
    text = _bare_number(cell).removeprefix("-")
    return any(form.fullmatch(text) for form in (_PLAIN, _CLOCK, _GROUPED))


class LabelReader:
    """Reads the label cells of one file, giving each label the spelling that the file uses first.

    Semicolons and bars always separate labels. Commas do so only with ``lists``, because a single name may hold one
    ("Warbler, Marsh").
    """

    def __init__(self, *, lists: bool) -> None:
        self._separator = re.compile("[;|,]" if lists else "[;|]")
        self._spellings: dict[str, str] = {}
        self._cells: dict[str, tuple[str, ...]] = {}

    def __call__(self, cell: str) -> tuple[str, ...]:
        if cell not in self._cells:
            self._cells[cell] = tuple(self._spelling(name) for name in self._split(cell) if not is_missing(name))
        return self._cells[cell]

    def _split(self, cell: str) -> list[str]:
        if "\n" in cell:
            raise LabelFileError(f"the label {quoted(cell)} holds a line break, or follows a stray quotation mark")
        if cell in _FORMULA_ERRORS:
            raise LabelFileError(f"the label is the spreadsheet error {cell}; mend the formula")
        if printed := _PRINTED_LIST.fullmatch(cell):
            return [clean_label(single or double) for single, double in _LIST_ITEM.findall(printed[1])]
        return [clean_label(name) for name in self._separator.split(cell)]

    def _spelling(self, name: str) -> str:
        if len(name) > MAX_LABEL_CHARACTERS:
            raise LabelFileError(f"the label {quoted(name)} is longer than {MAX_LABEL_CHARACTERS} characters")
        return self._spellings.setdefault(label_key(name), name)


class TimeReader:
    """Reads the time cells of one file. ``cells``, all of them, settle whether the comma of "1,234" is decimal."""

    def __init__(self, cells: Iterable[str]) -> None:
        marks = {_decimal_mark(cell) for cell in cells} - {""}
        self._decimal = "," if marks == {","} else "."

    def __call__(self, cell: str) -> Seconds:
        text = _bare_number(cell)
        if _EITHER_WAY.fullmatch(text) and text[-4] != self._decimal:
            whole, rest = text[:-4], text[-3:]
            raise LabelFileError(f"the time {text} may mean {whole}{rest} or {whole}.{rest}0; write it as one of those")
        if _PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if clock := _CLOCK.fullmatch(text):
            return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
        if grouped := _GROUPED.fullmatch(text):
            return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
        raise LabelFileError(f"{quoted(cell)} is not a time from the start of the recording, such as 62.5 or 1:02.5")


def _bare_number(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).removesuffix("s").rstrip()


def _decimal_mark(cell: str) -> str:
    """The decimal mark that a time proves its file to use, if any."""
    text = _bare_number(cell)
    if _EITHER_WAY.fullmatch(text):
        return ""
    last = max(text.rfind("."), text.rfind(","))
    return text[last] if last >= 0 and text.count(text[last]) == 1 else ""
