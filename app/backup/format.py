"""The entries of a backup. An archive may come from anywhere, so every record says exactly what it may hold."""

import os
import struct
from typing import Annotated, Literal, get_args
from urllib.parse import quote, unquote_to_bytes

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, PlainSerializer

from app.labels.exported import ExportedLabel, Time
from app.labels.names import clean_label
from app.store.schema import MAX_ID
from retrieval.types import Category

VERSION = 1

MANIFEST = "manifest.json"
SOUNDS = "sounds.jsonl"
SKIPS = "skipped.jsonl"
ANALYSES = "analyses.jsonl"
WINDOWS = "windows.bin"
AUDIO = "audio/"

CATEGORIES: tuple[Category, ...] = get_args(Category)
WINDOW_HEADER = struct.Struct("<ddBI")
"""Start, end, position in ``CATEGORIES``, and the length of the safetensors data that follows."""


def encode_path(path: str) -> str:
    """Percent-encoding keeps the bytes of a name that is not Unicode."""
    return quote(os.fsencode(path), safe="/ ")


def _relative(text: str) -> str:
    path = os.fsdecode(unquote_to_bytes(text))
    if "\0" in path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError("the path leads outside its folder")
    return path


def _folder(text: str) -> str:
    if text in ("", "/"):
        return text
    if not (text.startswith("/") and text.endswith("/")):
        raise ValueError("the folder is not an absolute path")
    return f"/{_relative(text[1:-1])}/"


def _clean(text: str) -> str:
    if not (name := clean_label(text)):
        raise ValueError("the label is empty")
    return name


RelativePath = Annotated[str, Field(max_length=16_384), AfterValidator(_relative), PlainSerializer(encode_path)]
Folder = Annotated[str, Field(max_length=16_384), AfterValidator(_folder), PlainSerializer(encode_path)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Name = Annotated[str, AfterValidator(_clean)]


class Stamp(BaseModel):
    """What every version's manifest starts with."""

    format: Literal["soundalike-backup"]
    version: int


class Manifest(Stamp):
    """In ``folders``, an empty path stands for the library's uploads."""

    library: str
    preset: str
    requested_preset: str
    analysis_key: str
    folders: list[Folder]
    sounds: NonNegativeInt


class Facts(BaseModel):
    content_hash: Digest
    duration: Time
    category: Category
    media_type: str = Field(pattern=r"^[a-z]+/[a-zA-Z0-9.+-]+$")


class AnalysisRecord(Facts):
    warnings: list[str] | None
    windows: int = Field(ge=1)


class LabelRecord(ExportedLabel):
    label: Name
    origin: str
    subject: str
    renamed_from: Name | None


class SoundRecord(Facts):
    folder: NonNegativeInt
    path: RelativePath
    size: int = Field(ge=0, le=MAX_ID)
    missing: bool
    curated: bool
    confirmed: bool
    description: str | None
    keywords: list[str]
    labels: list[LabelRecord]
    rejected: list[Name]


class SkipRecord(BaseModel):
    folder: NonNegativeInt
    path: Annotated[str, AfterValidator(lambda text: os.fsdecode(unquote_to_bytes(text))), PlainSerializer(encode_path)]
    reason: str
