"""The product itself as a system: fit a library to the labelled sounds, and search it with each test sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.fit import fit
from retrieval.preset import Preset
from retrieval.search import search
from retrieval.systems.base import Classifier, Heard, System
from retrieval.systems.sources import Analysis, Source
from retrieval.types import Array, Label, Sound


@dataclass(frozen=True)
class LibrarySystem(System):
    """Scores are the query's prospective labels, as a user gets them: a class that is not listed is not proposed."""

    preset: Preset

    @property
    def sources(self) -> Sequence[Source]:
        return (Analysis(self.preset),)

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        labelled = (Sound(key, windows, [Label(str(classes[key]))]) for key, (windows,) in enumerate(sounds))
        model, _ = fit(self.preset, labelled)

        def classify(queries: Sequence[Heard]) -> Array:
            scores = np.full((len(queries), classes.max() + 1), -np.inf)
            for row, (windows,) in zip(scores, queries, strict=True):
                for label, probability in search(model, windows, limit=1).labels:
                    row[int(label)] = probability
            return scores

        return classify
