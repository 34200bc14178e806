"""Descriptions and keywords that come with a sound: BWF, iXML, RIFF INFO, ID3, Vorbis comments and UCS file names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from app.audio.decode import Audio

LONGEST_DESCRIPTION = 2000
LONGEST_KEYWORD = 100
MOST_KEYWORDS = 64

#: Field names in lower case, the most telling first.
_DESCRIPTIONS = ("description", "fxname", "title", "tit3", "subtitle", "isbj", "subject", "comment", "note", "notes")
_KEYWORDS = ("keywords", "ikey", "catid", "category", "subcategory", "usercategory", "genre")
#: Field recorders fill the BWF description with lines such as ``sTAKE=3`` and ``sNOTE=wind``.
_RECORDER_FIELD = re.compile(r"[a-z]([A-Z][A-Z0-9_]+)=(.*)")
#: CatID[-UserCategory]_FXName_CreatorID_SourceID[_UserData], with a CatID such as DOORWood or RAIN.
_UCS_NAME = re.compile(
    r"(?P<catid>[A-Z]{3,}[a-z][A-Za-z]*|[A-Z]{4,8})(?:-(?P<usercategory>[^_]+))?"
    r"_(?P<fxname>(?=[^_]*[^\W\d_]{2})[^_]+)_[^_]+_[^_]+(?:_.*)?"
)


@dataclass(frozen=True)
class Tags:
    """Plain text on one line, free of control characters."""

    description: str | None = None
    keywords: tuple[str, ...] = ()


def read_tags(path: Path, audio: Audio) -> Tags:
    """Gather what the file and its name say about the sound. ``path`` is used only for its name."""
    fields: dict[str, list[str]] = {}
    for key, text in (*_embedded(audio.metadata), *_from_name(path.stem)):
        fields.setdefault(key.lower(), []).append(text)
    sentences = _distinct(text[:LONGEST_DESCRIPTION] for key in _DESCRIPTIONS for text in fields.get(key, ()))
    lists = (text[: MOST_KEYWORDS * LONGEST_KEYWORD] for key in _KEYWORDS for text in fields.get(key, ()))
    keywords = _distinct(word[:LONGEST_KEYWORD] for text in lists for word in re.split(r"[,;\r\n]", text))
    return Tags("; ".join(sentences)[:LONGEST_DESCRIPTION] or None, tuple(keywords[:MOST_KEYWORDS]))


def _embedded(metadata: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    for key, text in metadata:
        if key == "ixml":
            yield from _from_ixml(text)
            continue
        prose = []
        for line in text.splitlines():
            if field := _RECORDER_FIELD.fullmatch(line):
                yield field[1], field[2]
            else:
                prose.append(line)
        yield key, "\n".join(prose)


def _from_ixml(text: str) -> Iterator[tuple[str, str]]:
    """The note, and the fields that sound librarians' tools keep under USER and ASWG."""
    if "<!DOCTYPE" in text:  # iXML has none, and only a document type can define entities that expand.
        return
    try:
        root = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError:
        return
    for element in (*root.findall("NOTE"), *root.findall("USER/*"), *root.findall("ASWG/*")):
        yield element.tag, element.text or ""


def _from_name(stem: str) -> Iterator[tuple[str, str]]:
    if match := _UCS_NAME.fullmatch(stem):
        yield from ((key, text) for key, text in match.groupdict().items() if text)


def _distinct(texts: Iterable[str]) -> list[str]:
    """The texts, tidied, without those that are empty or that repeat an earlier one in another case."""
    found: dict[str, str] = {}
    for text in texts:
        visible = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
        if tidy := unicodedata.normalize("NFC", " ".join(visible.split())):
            found.setdefault(tidy.casefold(), tidy)
    return list(found.values())
