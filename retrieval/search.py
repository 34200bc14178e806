"""Stage II (thesis, section 5.4.2): rank a library against a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.examples import Example, from_audio, from_text
from retrieval.hits import best_windows, locate
from retrieval.model import LibraryModel
from retrieval.shelf import Shelf
from retrieval.steering import Parts, Steering, blend, repel, total, with_keywords
from retrieval.types import Array, Hit, Ranking, Window

PROSPECTIVE_LABELS = 5
SHORTLIST, PER_RESULT = 8000, 20
"""Of a large shelf so many windows are scored, or more for many results."""

_NONE = Steering()


def search(
    model: LibraryModel, windows: Sequence[Window], *, limit: int, every_hit: bool = False, steering: Steering = _NONE
) -> Ranking:
    """Return the best place in each sound or, with ``every_hit``, all places that do not overlap a better one."""
    return _rank(model, from_audio(model, windows), steering, limit=limit, every_hit=every_hit)


def search_text(
    model: LibraryModel, embedding: Array, *, limit: int, every_hit: bool = False, steering: Steering = _NONE
) -> Ranking:
    """The same for a description, given its ``embedding`` from ``retrieval.analysis.text_embedder``."""
    return _rank(model, from_text(model, embedding), steering, limit=limit, every_hit=every_hit)


def _rank(model: LibraryModel, first: Example, steering: Steering, *, limit: int, every_hit: bool) -> Ranking:
    more, less = ([from_audio(model, windows) for windows in group] for group in (steering.more, steering.less))
    hits = []
    for number, shelf in enumerate(model.shelves):
        pass_ = _Pass(model, number, [first, *more], less, steering.allowed_sounds(shelf), steering.keyword_fits(shelf))
        hits += pass_.hits(limit=limit, every_hit=every_hit)
    hits.sort(key=lambda hit: -hit.score)
    return Ranking(first.category, _labels(model, first.query.probabilities), hits[:limit])


@dataclass(frozen=True)
class _Pass:
    """The search of one shelf. ``allowed`` and ``keywords`` have a value for each of its sounds."""

    model: LibraryModel
    number: int
    wanted: Sequence[Example]
    unwanted: Sequence[Example]
    allowed: Array | None
    keywords: Array | None

    @property
    def shelf(self) -> Shelf:
        return self.model.shelves[self.number]

    def hits(self, *, limit: int, every_hit: bool) -> list[Hit]:
        """The query path: shortlist, score, choose, locate."""
        shelf, count = self.shelf, max(SHORTLIST, PER_RESULT * limit)
        if not every_hit:
            limit = min(limit, len(shelf.keys) if self.allowed is None else int(self.allowed.sum()))
        while True:
            if not len(rows := self._shortlist(count, limit)):
                return []
            parts = self._score(rows)
            scores = total(parts)
            best = best_windows(shelf, rows, scores, limit=limit, every_hit=every_hit)
            if len(best) == limit or not shelf.shortcuts or count >= self._windows_allowed():
                break
            count *= 4  # A few long recordings filled the shortlist.
        spans = locate(shelf, self.wanted[0].query, self.wanted[0].identities[self.number].at(rows[best]))
        columns = [_rounded(values[best]) for values in (scores, *parts.values())]
        return [
            Hit(key, start, end, score, dict(zip(parts, shares, strict=True)))
            for key, (start, end), score, *shares in zip(
                shelf.keys[shelf.sound[rows[best]]].tolist(), spans.round(3).tolist(), *columns, strict=True
            )
        ]

    def _shortlist(self, count: int, limit: int) -> Array:
        """Return ascending rows: all that are allowed or, of a large shelf, the nearest and the most promising."""
        shelf = self.shelf
        if shelf.shortcuts is None:
            rows = np.arange(len(shelf))
        else:
            lists = [example.identities[self.number].rows for example in self.wanted]
            for group in self._groups(limit):
                among = None if group is None else group[shelf.sound]
                lists.append(shelf.shortcuts.cells.shortlist(self._estimate, count=count, among=among))
            rows = np.sort(np.concatenate(lists, dtype=int))
            rows = rows[np.diff(rows, prepend=-1) > 0]
        if self.allowed is not None:
            rows = rows[self.allowed[shelf.sound[rows]]]
        return shelf.without_retired(rows)

    def _groups(self, limit: int) -> list[Array | None]:
        """Each marks sounds that get a shortlist. A cell's members differ in keywords, so those that fit get theirs."""
        if self.keywords is None:
            return [self.allowed]
        fits = self.keywords if self.allowed is None else self.keywords * self.allowed
        enough = np.sort(fits[fits > 0])[-limit:].min(initial=1)
        return [self.allowed, fits > 0, fits >= enough]

    def _windows_allowed(self) -> int:
        return len(self.shelf) if self.allowed is None else int(np.diff(self.shelf.bounds) @ self.allowed)

    def _estimate(self, rows: Array) -> Array:
        return total(self._score(rows, roughly=True))

    def _score(self, rows: Array, *, roughly: bool = False) -> Parts:
        """Fuse the channels for each example, and then steer. A rough score leaves out the costly channels."""
        channels = [each for each in self.shelf.channels if not (roughly and each[2].costly)]
        wanted, unwanted = (
            [self.model.fusion.fuse(channels, each.query, each.identities[self.number].at(rows)) for each in examples]
            for examples in (self.wanted, self.unwanted)
        )
        fits = None if self.keywords is None else self.keywords[self.shelf.sound[rows]]
        return with_keywords(repel(blend(wanted), unwanted), fits)


def _labels(model: LibraryModel, probabilities: Array) -> list[tuple[str, float]]:
    likeliest = np.argsort(-probabilities, kind="stable")[:PROSPECTIVE_LABELS]
    labels = [(model.classes[column], min(1.0, round(float(probabilities[column]), 4))) for column in likeliest]
    return [(name, probability) for name, probability in labels if probability >= 0.001]


def _rounded(values: Array) -> list[float]:
    rounded: list[float] = values.astype(float).round(6).tolist()
    return rounded
