"""Questions about all of a library's present sounds at once: filters, keywords, and who has which label."""

import heapq
import math
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from sqlalchemy import Connection

from app.errors import InvalidInputError
from app.labels.names import label_key
from app.roster import columns
from app.roster.columns import CATEGORIES, UNKNOWN, Files, Labels
from app.roster.lexicon import Lexicon, findable_words, words
from app.store import blocks, catalogue
from app.store.catalogue import View
from app.store.libraries import Library
from retrieval.steering import Keywords
from retrieval.types import Array, Category, Seconds

T = TypeVar("T")

MOST_WORDS = 32
PREFIX_FIT = 0.7
"""What a word is worth where it only begins one, as "door" does "doorbell"."""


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


class _Kept(Generic[T]):
    """One kind of column, block by block."""

    def __init__(self, read: Callable[[Connection, blocks.Block], T]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._blocks: dict[int, tuple[Hashable, T]] = {}

    def at(self, db: Connection, library: Library, versions: Mapping[int, Hashable]) -> list[T]:
        with self._lock:
            for number, version in versions.items():
                if number not in self._blocks or self._blocks[number][0] != version:
                    self._blocks[number] = version, self._read(db, blocks.Block(library, number))
            return [self._blocks[number][1] for number in versions]


class Memory:
    """What one library's rosters have read so far. Safe to share between threads."""

    def __init__(self) -> None:
        self.files = _Kept(columns.read_files)
        self.words = _Kept(columns.read_words)
        self.labels = _Kept(columns.read_labels)
        self.scoring = threading.Lock()
        """Keywords take several numbers for every sound while they are scored, so searches take turns."""


class Roster:
    """A library as one transaction sees it. It reads only what a question needs and ``memory`` lacks.

    Sounds are given as arrays of ids, in rising order.
    """

    def __init__(self, db: Connection, library: Library, memory: Memory) -> None:
        self.db = db
        self.library = library
        self._memory = memory
        self._versions = blocks.versions(db, library)
        self.file_versions = {number: version.files for number, version in self._versions.items()}

    def passing(self, wanted: Filter) -> Array:
        ids = _joined(block.ids for block in (self._labels if wanted.labels else self._files))
        passes = np.ones(len(ids), bool)
        if wanted.labels:
            keys = set(map(label_key, wanted.labels))
            named = {name: label_key(name) in keys for name in self._names}
            passes &= _joined((_by_label(block, named, weighted=False) for block in self._labels), float) > 0
        if wanted != Filter(wanted.labels):
            passes &= _joined((_passes(block, wanted) for block in self._files), bool)
        passing: Array = ids[passes]
        return passing

    def matching(self, keywords: str) -> Keywords:
        with self._memory.scoring:
            fits = self._fits(keywords)
            return Keywords(_joined(block.ids for block in self._labels)[fits > 0], fits[fits > 0])

    def best_matches(self, keywords: str, wanted: Filter, limit: int) -> dict[int, float]:
        """The passing sounds that the words fit best, with their fits. Equal fits go in order of path."""
        with self._memory.scoring:
            rivals = dict(self._leaders(self._fits(keywords), wanted, limit))
        best = heapq.nsmallest(limit, ((-rivals[id_], path, id_) for id_, path in catalogue.paths(self.db, rivals)))
        return {id_: -fit for fit, _, id_ in best}

    def labelled(self) -> Array:
        return _joined(block.ids[block.given] for block in self._labels)

    def suspects(self) -> Array:
        """The sounds that seem to have another label than the one that they show."""
        return _joined(block.ids[block.suspect] for block in self._labels)

    def shown_labels(self) -> tuple[Array, list[str], Array, Array]:
        """Every sound, the names in order, each sound's place in those or ``UNKNOWN``, and whether that was given."""
        places = {name: place for place, name in enumerate(self._names)}
        shown = (np.array([*map(places.get, block.names), UNKNOWN], np.int32)[block.shown] for block in self._labels)
        ids, given = _joined(block.ids for block in self._labels), _joined((b.given for b in self._labels), bool)
        return ids, self._names, _joined(shown, np.int32), given

    def detail(self) -> View:
        """The library's summary and, for each label, how many were given it and how many others are predicted so."""
        given, predicted = Counter[str](), Counter[str]()
        for block in self._labels:
            guessed = block.shown[~block.given & (block.shown != UNKNOWN)]
            for counter, codes in ((given, np.append(block.shown[block.given], block.further)), (predicted, guessed)):
                counter.update(dict(zip(block.names, np.bincount(codes).tolist(), strict=False)))
        summary = catalogue.summary(
            self.db, self.library, (sum(len(b.ids) for b in self._labels), len(self.labelled()))
        )
        counts = [{"label": name, "given": given[name], "predicted": predicted[name]} for name in sorted(+given)]
        return summary | {"accuracy": self.library.accuracy, "tested": self.library.tested or 0, "labels": counts}

    @cached_property
    def _files(self) -> list[Files]:
        return self._memory.files.at(self.db, self.library, self.file_versions)

    @cached_property
    def _labels(self) -> list[Labels]:
        return self._memory.labels.at(self.db, self.library, self._versions)

    @cached_property
    def _names(self) -> list[str]:
        return sorted(set[str]().union(*(block.names for block in self._labels)))

    def _leaders(self, fits: Array, wanted: Filter, limit: int) -> Iterator[tuple[int, float]]:
        """The sounds that may be among the best ``limit``, with their fits. Only paths can tell ties between blocks."""
        if wanted != Filter():
            fits = fits * np.isin(_joined(block.ids for block in self._files), self.passing(wanted))
        least, first = np.sort(fits)[-limit] if limit < len(fits) else 0, 0
        for block in self._files:
            own, first = fits[first : first + len(block.ids)], first + len(block.ids)
            rows = np.flatnonzero((own > 0) & (own >= least))
            rows = rows[np.lexsort((block.ranks[rows], -own[rows]))[:limit]]
            yield from zip(block.ids[rows].tolist(), own[rows].tolist(), strict=True)

    def _fits(self, keywords: str) -> Array:
        """How well the words fit each sound, from 0 to 1. A rare word counts for more than a common one."""
        asked = list(dict.fromkeys(words(keywords)))
        if not 0 < len(asked) <= MOST_WORDS:
            raise InvalidInputError(f"keywords must hold from 1 to {MOST_WORDS} words of letters or digits")
        texts = self._memory.words.at(self.db, self.library, self.file_versions)
        names = Lexicon(map(findable_words, self._names))

        def fit(word: str) -> Iterator[Array]:
            named = dict(zip(self._names, _by_word(names, len(self._names), word).tolist(), strict=True))
            for text, block in zip(texts, self._labels, strict=True):
                yield np.maximum(_by_word(text, len(block.ids), word), _by_label(block, named, weighted=True))

        fits, total = np.zeros(sum(len(block.ids) for block in self._labels)), 0.0
        for word in asked:
            found = _joined(fit(word), float)
            rarity = math.log(1 + len(found) / max(int(np.count_nonzero(found)), 1))
            fits += rarity * found
            total += rarity
        return np.minimum(1, fits / (total or 1))


def _passes(block: Files, wanted: Filter) -> Array:
    longest = math.inf if wanted.max_duration is None else wanted.max_duration
    passes: Array = (block.durations >= (wanted.min_duration or 0)) & (block.durations <= longest)
    if wanted.category:
        passes &= block.categories == CATEGORIES.index(wanted.category)
    if wanted.folder:
        inside = np.zeros_like(passes)
        inside[block.folders.find(columns.folder_key(wanted.folder))[0]] = True
        passes &= inside
    return passes


def _by_word(lexicon: Lexicon, rows: int, word: str) -> Array:
    fit, (begun, whole) = np.zeros(rows), lexicon.find(word)
    fit[begun] = PREFIX_FIT
    fit[whole] = 1
    return fit


def _by_label(block: Labels, worth: Mapping[str, float], *, weighted: bool) -> Array:
    """The most that any label of each sound is worth. With ``weighted``, a prediction counts by its confidence."""
    values = np.array([*map(worth.__getitem__, block.names), 0], float)  # UNKNOWN takes the last.
    best: Array = values[block.shown] * (block.confidence if weighted else 1)
    np.maximum.at(best, block.further_rows, values[block.further])
    return best


def _joined(parts: Iterable[Array], kind: type = np.int64) -> Array:
    return np.concatenate([np.empty(0, kind), *parts])
