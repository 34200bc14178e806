"""Which column of a table holds what."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Self

from app.errors import LabelFileError
from app.labels.cells import is_audio_name, is_missing, is_number, quoted
from app.labels.names import label_key

# Headings are compared as `heading_key` gives them. Within a role, a later pattern counts only if no earlier one fits.
_PATH = "(file|full|relative|audio|sound|wav|begin)?path(name)?"
_FILE = ("(audio|sound|wav|slice|begin|in)?file(name)?s?|fname", _PATH, "(recording|clip|audio|sound)(name)?|name")
_LABEL = (
    r"(sound|class|event|primary)?labels?\d*|(sound)?(category|categories|class|classes)|species|annotations?"
    "|(label|category|class|species)name",
    r"commonname|scenelabel|(sound)?event|tags?\d*",
)
_UNIT = "(time)?(in)?(s|secs?|seconds|ms|milliseconds)?"
_START = (f"(start|begin|onset){_UNIT}|tmin",)
_END = (f"(end|stop|offset){_UNIT}|tmax",)
_FOLD = ("(cv)?fold(id|number)?",)
_SOURCE = ("srcfile|fsid|source(file|recording|id)", "source")
_LIST = r".*(labels|tags|categories|classes|keywords|annotations)"
_FOLDER = (_PATH, "(sub)?(folder|dir|directory)(name|path)?")
_RAVEN_START = "begintimes?"
_RAVEN_MARKS = "selection|view|beginfile|beginpath|fileoffsets?"
_NEVER_A_LABEL = (
    "|selection|view|channel|(begin|end|delta|low|high|peak|max|min|avg|center|fileoffset).*(s|hz|db|time|date|file|path)"
    "|notes?|comments?|remarks?|description|date|time|duration|split|id|licen[cs]e|url|author|recordist"
)


@dataclass(frozen=True)
class Columns:
    """Columns that the user names, by heading or by number from 1. Empty ``start`` and ``end`` mean "no times"."""

    file: str | None = None
    label: str | None = None
    start: str | None = None
    end: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ``file=Recording,label=Call type``. A heading may itself hold commas."""
        named: dict[str, str] = {}
        for part in re.split(r",(?=[^,=]*=)", text) if text.strip() else ():
            role, equals, heading = (piece.strip() for piece in part.partition("="))
            role = role.lower()
            if role not in {field.name for field in fields(cls)} or role in named or not equals:
                raise LabelFileError(
                    f"cannot read the columns {quoted(text)}: write file=NAME,label=NAME,start=NAME,end=NAME "
                    "or some of them, each once"
                )
            named[role] = heading.strip("\"'")
        return cls(**named)

    @property
    def headings(self) -> list[str]:
        """The names that are not column numbers."""
        return [name for name in astuple(self) if name and _number(name) is None]


@dataclass(frozen=True)
class Layout:
    """Positions of the columns. A table without ``file`` describes one recording.

    ``offset`` is Raven's: in a table over several files, times run on from file to file (``running_times``), and
    the offset gives the start within the file.
    """

    labels: tuple[int, ...]
    lists: bool = False
    file: int | None = None
    folder: int | None = None
    start: int | None = None
    end: int | None = None
    units_per_second: tuple[int, int] = (1, 1)
    running_times: bool = False
    offset: int | None = None
    fold: int | None = None
    source: int | None = None


def heading_key(heading: str) -> str:
    """A heading without case, spaces and punctuation: "Begin Time (s)" gives "begintimes"."""
    return "".join(filter(str.isalnum, label_key(heading[:200])))


def is_data(cells: Sequence[str]) -> bool:
    """Whether a row names an audio file beside something else, or starts with two times."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and (any(map(is_audio_name, filled)) or all(map(is_number, filled[:2])))


def header_evidence(cells: Sequence[str], columns: Columns) -> int:
    """How much a row looks like the header: 2 if it says both where and what, 1 if it says one of them, else 0."""
    if len(cells) < 2 or is_data(cells):
        return 0
    header = _Header(cells)
    where = header.all(_FILE) or (header.all(_START) and header.all(_END))
    where = where or header.called(columns.file) or header.called(columns.start)
    return bool(where) + bool(header.all(_LABEL) or header.called(columns.label))


def layout_from_header(cells: Sequence[str], sample: Sequence[Sequence[str]], columns: Columns) -> Layout:
    """Find the columns by their headings. ``sample`` holds the first rows, as wide as the header."""
    header = _Header(cells)
    chosen = [header.named(name) for name in (columns.file, columns.label) if name]
    start, end = _time_columns(header, columns)
    header.set_aside(start, end, *chosen)
    file = header.named(columns.file) if columns.file else _file_column(header, sample)
    fold, source = (next(iter(header.all(role)), None) for role in (_FOLD, _SOURCE))
    header.set_aside(file, fold, source)
    folder = None if columns.file else next(iter(header.all(_FOLDER)), None)
    header.set_aside(folder)
    labels = (header.named(columns.label),) if columns.label else _label_columns(header, sample)
    if file is None and start is None:
        raise header.ask("file", "no column is known to hold file names")
    running_times = start is not None and header.fits(start, _RAVEN_START) and header.is_raven
    return Layout(
        labels=labels,
        lists=header.fits(labels[0], _LIST),
        file=file,
        folder=folder,
        start=start,
        end=end,
        units_per_second=(header.units_per_second(start), header.units_per_second(end)),
        running_times=running_times,
        offset=header.one("start", ("fileoffsets?",)) if running_times else None,
        fold=fold,
        source=source,
    )


def layout_from_data(sample: Sequence[Sequence[str]], columns: Columns) -> Layout:
    """Find the columns of a table without a header: a file and a label, two times and a label, or all four."""
    if columns.headings:
        raise LabelFileError(f"no row holds the heading {quoted(columns.headings[0])}")
    header = _Header([""] * len(sample[0]))
    file, label, start, end = (header.named(name) if name else None for name in astuple(columns))
    used = [at for at in range(len(sample[0])) if any(row[at] for row in sample)]
    if file is None:
        file = next((at for at in used if at != label and is_audio_name(sample[0][at])), None)
    rest = [at for at in used if at not in (file, label, start, end)]
    if columns.start is None and len(rest) > 1 and any(all(is_number(row[at]) for at in rest[:2]) for row in sample):
        start, end, *rest = rest
    if label is None and len(rest) == 1:
        label = rest[0]
    if (label is None and rest) or (start is None) != (end is None) or (file is None and start is None):
        raise LabelFileError("the table has no header; add one, or number the columns, as in --columns file=1,label=2")
    return Layout(labels=() if label is None else (label,), file=file, start=start, end=end)


def _number(name: str) -> int | None:
    return int(name) if re.fullmatch("[0-9]{1,4}", name) else None


class _Header:
    """The headings of a table, less those whose meaning is settled."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        self.keys = [heading_key(cell) for cell in cells]
        self.open = list(range(len(cells)))
        self.is_raven = any(self.fits(at, _RAVEN_MARKS) for at in self.open)

    def set_aside(self, *positions: int | None) -> None:
        self.open = [at for at in self.open if at not in positions]

    def fits(self, at: int, pattern: str) -> bool:
        return re.fullmatch(pattern, self.keys[at]) is not None

    def units_per_second(self, at: int | None) -> int:
        return 1000 if at is not None and self.fits(at, ".*(ms|milliseconds)") else 1

    def all(self, patterns: Sequence[str]) -> list[int]:
        matches = ([at for at in self.open if self.fits(at, pattern)] for pattern in patterns)
        return next(filter(None, matches), [])

    def one(self, role: str, patterns: Sequence[str]) -> int | None:
        return self.only(role, self.all(patterns))

    def only(self, role: str, found: Sequence[int]) -> int | None:
        if len(found) > 1:
            rivals = " and ".join(quoted(self.cells[at]) for at in found[:2])
            raise self.ask(role, f"both {rivals} could be the {role} column")
        return found[0] if found else None

    def called(self, name: str | None) -> list[int]:
        if not name:
            return []
        key = heading_key(name)
        exact = [at for at, cell in enumerate(self.cells) if cell == name]
        return exact or [at for at, other in enumerate(self.keys) if key and other == key]

    def named(self, name: str) -> int:
        found, number = self.called(name), _number(name)
        if len(found) > 1:
            raise LabelFileError(f"several columns are headed {quoted(name)}; give the number of the one that you mean")
        if found:
            return found[0]
        if number is not None and 1 <= number <= len(self.cells):
            return number - 1
        raise LabelFileError(f"there is no column {quoted(name)}; {self.listing()}")

    def ask(self, role: str, problem: str) -> LabelFileError:
        return LabelFileError(f"{problem}; name it with --columns {role}=NAME ({self.listing()})")

    def listing(self) -> str:
        headings = [quoted(cell) for cell in self.cells if cell]
        if not headings:
            return f"the table has {len(self.cells)} columns"
        return "the columns are " + ", ".join(headings[:20]) + (", ..." if len(headings) > 20 else "")


def _file_column(header: _Header, sample: Sequence[Sequence[str]]) -> int | None:
    """The column with a known heading, unless another one holds names of audio files and it does not."""
    headed = header.all(_FILE)
    audio = [at for at in header.open if any(is_audio_name(row[at]) for row in sample)]
    if len(headed) == 1 and header.fits(headed[0], _FILE[0]):
        return headed[0]
    return header.only("file", [at for at in headed if at in audio] or audio or headed)


def _time_columns(header: _Header, columns: Columns) -> tuple[int | None, int | None]:
    if "" in (columns.start, columns.end):
        return None, None
    # UrbanSound8K: the clip is already cut, and its times say where it lay in the source recording.
    if not (columns.start or columns.end) and (
        "slicefilename" in header.keys or {"fsid", "salience"} <= {*header.keys}
    ):
        return None, None
    start = header.named(columns.start) if columns.start else header.one("start", _START)
    end = header.named(columns.end) if columns.end else header.one("end", _END)
    if (start is None) != (end is None):
        has, lacks = ("start", "end") if end is None else ("end", "start")
        raise header.ask(lacks, f"the {has} column has no {lacks} column (--columns start=,end= ignores times)")
    return start, end


def _label_columns(header: _Header, sample: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """The column with a known heading; "label 1", "label 2" and so on together; or the only one that it can be."""
    found = header.all(_LABEL)
    keys = {header.keys[at] for at in found}
    if len(keys) == len(found) and len({key.rstrip("0123456789") for key in keys}) == 1:
        return tuple(found)
    if not found and (header.is_raven or sum(bool(header.keys[at]) for at in header.open) == 1):
        found = [
            at
            for at in header.open
            if not header.fits(at, _NEVER_A_LABEL)
            and not all(is_missing(row[at]) or is_number(row[at]) or is_audio_name(row[at]) for row in sample)
        ]
    label = header.only("label", found)
    if label is None:
        raise header.ask("label", "no column is known to hold labels")
    return (label,)
