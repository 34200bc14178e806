"""A library's sounds in memory, for what looks at all of them at once: filters, keywords, the map and review."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

from sqlalchemy import Connection

from app.errors import InvalidInputError
from app.labels.names import label_key
from app.store import catalogue, labels
from app.store.catalogue import View
from app.store.libraries import Library
from retrieval.types import Category, Seconds

MOST_WORDS = 32
PREFIX_FIT = 0.7
"""What a word is worth where it only begins one, as "door" does "doorbell"."""

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_IDEOGRAPH = re.compile("([\u3040-\u30ff\u3400-\u9fff])")


@dataclass(frozen=True)
class Filter:
    """A sound passes if it has any of ``labels``, given or else predicted, and meets every other condition."""

    labels: tuple[str, ...] = ()
    category: Category | None = None
    folder: str | None = None
    min_duration: Seconds | None = None
    max_duration: Seconds | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.min_duration or 0) <= (math.inf if self.max_duration is None else self.max_duration):
            raise InvalidInputError("durations are in seconds, from 0, and the longest must not be below the shortest")


def words(text: str) -> list[str]:
    """Split as file names and tags are written: case, accents, underscores and camelCase make no difference."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(_IDEOGRAPH.sub(r" \1 ", _HUMP.sub(" ", plain)).casefold())


class Roster:
    """The present sounds as they were at one revision of the library."""

    def __init__(self, db: Connection, library: Library) -> None:
        self.sounds: dict[int, View] = catalogue.everything(db, library)
        self.details = catalogue.details(db, library)
        self._given = {id_: {label.name for label in given} for id_, given in labels.of_library(db, library).items()}

    def passing(self, wanted: Filter) -> set[int]:
        keys = {label_key(name) for name in wanted.labels}
        names = {name for name in self._every_label if label_key(name) in keys}
        folder = _folder_key(wanted.folder or "")
        shortest, longest = wanted.min_duration or 0, math.inf if wanted.max_duration is None else wanted.max_duration
        return {
            id_
            for id_, sound in self.sounds.items()
            if shortest <= sound["duration"] <= longest
            and wanted.category in (None, sound["category"])
            and (not keys or sound["label"] in names or not names.isdisjoint(self._given.get(id_, ())))
            and (not folder or _folder_key(sound["path"]).startswith(folder))
        }

    def matching(self, keywords: str) -> dict[int, float]:
        """How well the words fit each sound, from 0 to 1. A rare word counts for more than a common one."""
        asked = list(dict.fromkeys(words(keywords)))
        if not 0 < len(asked) <= MOST_WORDS:
            raise InvalidInputError(f"keywords must hold from 1 to {MOST_WORDS} words of letters or digits")
        index, vocabulary = self._index
        fits: dict[int, float] = defaultdict(float)
        total = 0.0
        for word in asked:
            found: dict[int, float] = defaultdict(float)
            following = islice(vocabulary, bisect_left(vocabulary, word), None)
            for entry in takewhile(lambda entry, word=word: entry.startswith(word), following):  # type: ignore[misc]
                for id_, fit in index[entry].items():
                    found[id_] = max(found[id_], fit * (1 if entry == word else PREFIX_FIT))
            rarity = math.log(1 + len(self.sounds) / max(len(found), 1))
            total += rarity
            for id_, fit in found.items():
                fits[id_] += rarity * fit
        return {id_: min(1.0, fit / total) for id_, fit in fits.items()}

    @cached_property
    def _every_label(self) -> set[str]:
        return {sound["label"] for sound in self.sounds.values() if sound["label"]}.union(*self._given.values())

    @cached_property
    def _index(self) -> tuple[dict[str, dict[int, float]], list[str]]:
        """Each word's sounds, and the words in order. A predicted label counts by its confidence."""
        index: dict[str, dict[int, float]] = defaultdict(dict)
        label_words = {name: words(name) for name in self._every_label}
        for id_, sound in self.sounds.items():
            if sound["label_source"] == "predicted":
                for word in label_words[sound["label"]]:
                    index[word][id_] = sound["confidence"]
            text = " ".join([sound["path"], self.details[id_].text, *self._given.get(id_, ())])
            # "DOORWood" may be two words or one, so it is found as either.
            for word in {*words(text), *words(text.lower())}:
                index[word][id_] = 1.0
        return index, sorted(index)


def _folder_key(path: str) -> str:
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return "".join(f"{part}/" for part in parts if part not in ("", "."))
