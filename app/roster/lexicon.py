"""Words, and a compact index from their beginnings to the rows that have them."""

import re
import unicodedata
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, chain

import numpy as np

from retrieval.types import Array

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_IDEOGRAPH = re.compile("([\u3040-\u30ff\u3400-\u9fff])")


def words(text: str) -> list[str]:
    """Split as file names and tags are written: case, accents, underscores and camelCase make no difference."""
    if not text.isascii():
        text = _IDEOGRAPH.sub(r" \1 ", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall((text if text.islower() else _HUMP.sub(" ", text)).casefold())


def findable_words(text: str) -> list[str]:
    """``DOORWood`` may be two words or one, so it is found as either."""
    lower = text.lower()
    return words(text) if lower == text else words(text) + words(lower)


class Lexicon:
    """The terms of each row. A term takes its own bytes and eight more, and each use of it one or two as a rule."""

    def __init__(self, rows: Iterable[Iterable[str]]) -> None:
        found, row = defaultdict(list), 0
        for row, own in enumerate(rows):
            for term in set(own):
                found[term].append(row)
        terms = sorted(found)  # UTF-8 keeps the order of code points.
        encoded = list(map(_encoded, terms))
        self._text = b"".join(encoded)
        self._cuts = array("I", accumulate(map(len, encoded), initial=0))
        self._bounds = array("I", accumulate((len(found[term]) for term in terms), initial=0))
        self._rows = np.fromiter(chain.from_iterable(map(found.__getitem__, terms)), np.min_scalar_type(row))

    def find(self, start: str) -> tuple[Array, Array]:
        """The rows with a term that begins so, perhaps repeated, and those with exactly this term."""
        key, places = _encoded(start), range(len(self._cuts) - 1)
        first = bisect_left(places, key, key=self._term)
        last = bisect_left(places, key + b"\xff", first, key=self._term)  # UTF-8 never has that byte.
        exact = first + (first < last and self._term(first) == key)
        begin = self._bounds[first]
        return self._rows[begin : self._bounds[last]], self._rows[begin : self._bounds[exact]]

    def _term(self, place: int) -> bytes:
        return self._text[self._cuts[place] : self._cuts[place + 1]]


def _encoded(term: str) -> bytes:
    return term.encode("utf-8", "surrogatepass")
