"""Soundalike's own label files, written and read back.

Other tables are read leniently: "a;b" is two labels, and "NA" none. Here a row holds one label, and a cell means what
it says. The content hash tells sounds of the same path apart, and its heading marks a table as one of these.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_core import to_json

from app.errors import LabelFileError
from app.labels.cells import MAX_LABEL_CHARACTERS, TimeReader
from app.labels.spreadsheet import csv_pieces, unguarded

HEADER = ("filename", "label", "start", "end", "prediction", "prediction_confidence", "content_sha256")

Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ExportedLabel(BaseModel):
    label: str = Field(max_length=MAX_LABEL_CHARACTERS, examples=["door"])
    start: Time | None = None
    end: Time | None = None

    @model_validator(mode="after")
    def _has_a_range_or_none(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.end or 0) < (self.start or 0):
            raise ValueError("a label needs a start and then an end, or neither")
        return self


class ExportedPrediction(BaseModel):
    label: str = Field(examples=["door"])
    confidence: float | None = Field(examples=[0.93])


class ExportedSound(BaseModel):
    path: str = Field(examples=["doors/slam 03.wav"])
    content_sha256: str = ""
    labels: list[ExportedLabel] = Field(description="The given labels.")
    prediction: ExportedPrediction | None = Field(
        default=None, description="Only without given labels. Never imported."
    )


class LabelExport(BaseModel):
    format: Literal["soundalike-labels"]
    version: Literal[1]
    sounds: list[ExportedSound]


class Record(NamedTuple):
    """An ``ExportedSound`` to write. Making a model of each would take most of the time."""

    path: str
    content_sha256: str
    labels: Sequence[tuple[str, float | None, float | None]]
    prediction: tuple[str, float | None] | None


def write_export(sounds: Iterable[Record], form: Literal["csv", "json"]) -> Iterator[bytes]:
    """The file in pieces."""
    if form == "csv":
        yield from csv_pieces(HEADER, _rows(sounds))
        return
    yield b'{"format": "soundalike-labels", "version": 1, "sounds": ['
    lines, separator = map(_json, sounds), b"\n "
    while piece := b",\n ".join(islice(lines, 2000)):
        yield separator + piece
        separator = b",\n "
    yield b"\n]}\n"


def _json(sound: Record) -> bytes:
    labels = [{"label": name, "start": start, "end": end} for name, start, end in sound.labels]
    prediction = sound.prediction and {"label": sound.prediction[0], "confidence": sound.prediction[1]}
    return to_json(sound._asdict() | {"labels": labels, "prediction": prediction})


def _rows(sounds: Iterable[Record]) -> Iterator[tuple[object, ...]]:
    for path, digest, labels, prediction in sounds:
        for given in labels or [("", None, None)]:
            yield path, *given, *(prediction or (None, None)), digest


def read_export(text: str) -> Iterable[tuple[int, ExportedSound]] | None:
    """Each record with its line, or its number in JSON. None if the text is some other kind of label file."""
    if re.match(r'\s*\{\s*"', text):
        try:
            return enumerate(LabelExport.model_validate_json(text).sounds, 1)
        except ValidationError as error:
            raise LabelFileError(f"is not JSON as `soundalike export` writes it ({first_fault(error)})") from error
    first_line = re.split("[\r\n]", text[:4096], maxsplit=1)[0]
    for separator in ",;\t":  # A spreadsheet may have saved it again.
        if {"filename", "label", "content_sha256"} <= set(next(csv.reader([first_line], delimiter=separator))):
            return _read_table(text, separator)
    return None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))


def _read_table(text: str, separator: str) -> Iterator[tuple[int, ExportedSound]]:
    reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=separator, restval="", strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise LabelFileError(f"line {reader.line_num + 1} has a stray quotation mark or an enormous cell") from error
    read_time = TimeReader(row.get(column, "") for _, row in rows for column in ("start", "end"))
    for line, row in rows:
        try:
            if any(row.get(None, ())):
                raise LabelFileError(f"it has more cells than the header; quote any text that holds {separator!r}")
            start, end = (read_time(cell) if (cell := row.get(at, "").strip()) else None for at in ("start", "end"))
            label = ExportedLabel(label=unguarded(row["label"]), start=start, end=end)
        except (ValidationError, LabelFileError) as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else error
            raise LabelFileError(f"line {line}: {cause}") from error
        if row["filename"] or label.label:
            path, digest = unguarded(row["filename"]), unguarded(row["content_sha256"])
            yield line, ExportedSound(path=path, content_sha256=digest, labels=[label])
