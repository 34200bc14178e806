"""What a search may be told besides its first example: more examples, counter-examples, keywords and a filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from retrieval.fusions.base import BEST_LIKENESS
from retrieval.shelf import Shelf
from retrieval.types import Array, Window

Parts: TypeAlias = dict[str, Array]
"""Each channel's part of each window's score."""

KEYWORDS_SAY = 0.5


class Keywords(NamedTuple):
    """The int64 keys of the sounds that some word fits, in rising order, and how well the words fit each, 0 to 1."""

    keys: Array
    fits: Array


@dataclass(frozen=True)
class Steering:
    more: Sequence[Sequence[Window]] = ()
    less: Sequence[Sequence[Window]] = ()
    keywords: Keywords | None = None
    allowed: Array | None = None
    """The int64 keys of the only sounds that may be returned, in rising order."""

    def allowed_sounds(self, shelf: Shelf) -> Array | None:
        return None if self.allowed is None else np.isin(shelf.keys, self.allowed)

    def keyword_fits(self, shelf: Shelf) -> Array | None:
        if self.keywords is None:
            return None
        fitted, fits = np.isin(shelf.keys, self.keywords.keys), np.zeros(len(shelf.keys), np.float32)
        fits[fitted] = self.keywords.fits[np.searchsorted(self.keywords.keys, shelf.keys[fitted])]
        return fits


def total(parts: Parts) -> Array:
    scores: Array = np.sum(list(parts.values()), axis=0).clip(0, 1)
    return scores


def blend(examples: Sequence[Parts]) -> Parts:
    """Average several examples' scores. A window that is any one example's own recording keeps that one's score."""
    if len(examples) == 1:
        return examples[0]
    identity = np.max([parts["identity"] for parts in examples], axis=0)
    room = 1 - np.minimum(identity / BEST_LIKENESS, 1)
    blended = {name: room * np.mean([parts[name] for parts in examples], axis=0) for name in examples[0]}
    return blended | {"identity": identity}


def repel(parts: Parts, counterexamples: Sequence[Parts]) -> Parts:
    """Scale each score by the odds of the examples against the nearest counter-example: ``p**2 / (p**2 + n**2)``."""
    if not counterexamples:
        return parts
    wanted, unwanted = total(parts) ** 2, np.max([total(each) for each in counterexamples], axis=0) ** 2
    # What is wanted for certain stays so, and what is unwanted for certain goes, however alike the two are.
    wanted *= 1 - np.minimum(np.max([each["identity"] for each in counterexamples], axis=0) / BEST_LIKENESS, 1)
    unwanted *= 1 - np.minimum(parts["identity"] / BEST_LIKENESS, 1)
    odds = wanted / (wanted + unwanted + 1e-12)
    return {name: part * odds for name, part in parts.items()}


def with_keywords(parts: Parts, fit: Array | None) -> Parts:
    if fit is None:
        return parts
    return {name: (1 - KEYWORDS_SAY) * part for name, part in parts.items()} | {"keywords": KEYWORDS_SAY * fit}
