"""What is kept of one block of sounds. Each kind has a row for every present sound, in order of id."""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, get_args

import numpy as np
from sqlalchemy import Connection, Select, select

from app.paths import shown
from app.roster.lexicon import Lexicon, findable_words
from app.store import predictions
from app.store.blocks import Block
from app.store.schema import labels, sounds
from app.store.streaming import streamed
from retrieval.types import Array, Category

CATEGORIES: tuple[Category, ...] = get_args(Category)
UNKNOWN = -1


class Files(NamedTuple):
    ids: Array
    durations: Array
    categories: Array
    ranks: Array
    """Each sound's place in order of path."""
    folders: Lexicon


class Labels(NamedTuple):
    """Labels are positions in ``names``."""

    ids: Array
    names: list[str]
    shown: Array
    """The first given label, or else the prediction, or else ``UNKNOWN``."""
    confidence: Array
    given: Array
    suspect: Array
    further_rows: Array
    further: Array
    """The given labels besides the one shown."""


def folder_key(path: str) -> str:
    parts = unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/")
    return "".join(f"{part}/" for part in parts if part not in ("", "."))


def read_files(db: Connection, block: Block) -> Files:
    ids, durations, categories, paths = _columns(db, select(*sounds.c["id", "duration", "category", "path"]), block)
    paths, key = list(map(shown, paths)), cache(folder_key)
    ranks = np.empty(len(ids), np.uint16)
    ranks[sorted(range(len(ids)), key=paths.__getitem__)] = np.arange(len(ids))
    return Files(
        np.array(ids, np.int64),
        np.array(durations, np.float64),
        np.array(list(map(CATEGORIES.index, categories)), np.uint8),
        ranks,
        Lexicon([key(path.replace("\\", "/").rpartition("/")[0])] for path in paths),
    )


def read_words(db: Connection, block: Block) -> Lexicon:
    """The words of paths, embedded descriptions and embedded keywords."""
    columns, of_folder = (
        _columns(db, select(*sounds.c["path", "description", "keywords"]), block),
        cache(findable_words),
    )

    def own(path: str, description: str | None, keywords: list[str]) -> list[str]:
        folder, _, name = shown(path).rpartition("/")
        return of_folder(folder) + findable_words(" ".join([name, description or "", *keywords]))

    return Lexicon(map(own, *columns))


def read_labels(db: Connection, block: Block) -> Labels:
    (ids,) = _columns(db, select(sounds.c.id), block)
    guesses, present = predictions.of_block(db, block), set(ids)
    predicted, confidence, doubted = _transposed([guesses.get(id_, (None, None, False)) for id_ in ids], 3)
    # In order of precedence, and each name once: a recording may have thousands of ranges.
    query = select(*labels.c["sound_id", "name"]).where(block.covers(labels.c.sound_id))
    found = dict.fromkeys(streamed(db, query.order_by(labels.c.start.is_not(None), labels.c.id)))
    owners, names = _transposed([row for row in found if row[0] in present], 2)

    every = [sys.intern(name) for name in dict.fromkeys([*names, *predicted]) if name is not None]
    codes = {None: UNKNOWN} | {name: code for code, name in enumerate(every)}
    guessed, named = (np.fromiter(map(codes.__getitem__, column), np.int32) for column in (predicted, names))
    rows = np.searchsorted(keys := np.array(ids, np.int64), owners)
    labelled, first = np.unique(rows, return_index=True)
    given, first_label = np.zeros(len(keys), bool), guessed.copy()
    given[labelled], first_label[labelled] = True, named[first]
    return Labels(
        keys,
        every,
        first_label,
        np.where(given, 1, np.nan_to_num(np.array(confidence, np.float64))),
        given,
        np.array(doubted, bool) & (guessed != UNKNOWN) & (guessed != first_label),
        np.delete(rows, first).astype(np.uint16),
        np.delete(named, first),
    )


def _columns(db: Connection, query: Select[*tuple[Any, ...]], block: Block) -> list[Any]:
    rows = db.execute(query.where(block.members, ~sounds.c.missing).order_by(sounds.c.id)).all()
    return _transposed(rows, len(query.selected_columns))


def _transposed(rows: Sequence[Sequence[Any]], width: int) -> list[Any]:
    return list(zip(*rows, strict=True)) or [()] * width
