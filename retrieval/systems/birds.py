"""Bird identification: an SVM proposes species from fine syllables, and sparse coding of coarse ones picks some."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from retrieval.analysis import SILENCE
from retrieval.clip import Clip
from retrieval.dsp.syllables import band_pass
from retrieval.experts.src import Src
from retrieval.features.syllables import COARSE, FINE, gradients, patterns, syllable_pictures
from retrieval.preset import Part
from retrieval.spectra import RATE
from retrieval.systems.base import Classifier, Heard, System
from retrieval.systems.sources import Reader, Source
from retrieval.systems.training import evenly, train_expert
from retrieval.types import Array

CANDIDATES = 100 / 501
"""The share of the species that the paper's best run passed on."""

FEWEST_CANDIDATES = 3
MOST_EXAMPLES = 3000
"""Syllables of each kind to train on: the SVM's time and memory grow with the square of their number."""


class Song(NamedTuple):
    """A row for each syllable: the HOG of the fine ones, and the HOG or LBP of the coarse ones."""

    fine: Array
    coarse: Array


@dataclass(frozen=True)
class Songs(Source):
    """Reads a whole recording, so that its thresholds are set by its loudest song and its own background."""

    coarse_lbp: bool

    def prepare(self, cache: Path) -> Self:
        return self

    def open(self, cache: Path) -> Reader:
        return Reader(RATE, self._read)

    def _read(self, blocks: Iterable[Array]) -> Song | None:
        samples = np.concatenate(list(blocks))
        if np.abs(samples).max() <= SILENCE:
            return None
        filtered = band_pass(Clip(samples, rate=RATE).samples())
        fine, coarse = (syllable_pictures(filtered, threshold=threshold) for threshold in (FINE, COARSE))
        return Song(gradients(fine), patterns(coarse) if self.coarse_lbp else gradients(coarse))


@dataclass(frozen=True)
class CandidatesThenSparse(System):
    """Proposes each candidate that wins a coarse syllable, and ranks them by the SVM's mean over the fine ones.

    Without ``sparse`` the last stage is left out, and every species is proposed.
    """

    lbp: bool = False
    sparse: bool = True

    @property
    def sources(self) -> Sequence[Source]:
        return (Songs(self.lbp),)

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        width = classes.max() + 1
        fine, owners = _examples([song.fine for (song,) in sounds], classes)
        svm = train_expert(Part("svm"), fine, classes[owners], groups[owners])
        coarse, owners = _examples([song.coarse for (song,) in sounds], classes)
        dictionary = Src.learn(coarse, np.eye(width)[classes[owners]])
        count = max(FEWEST_CANDIDATES, round(width * CANDIDATES))

        def identify(song: Song) -> Array:
            likelihood: Array = svm.scores(song.fine).mean(axis=0)
            if not self.sparse:
                return likelihood
            candidates = np.argsort(-likelihood, kind="stable")[:count]
            identified = dictionary.among(candidates).residuals(song.coarse).argmin(axis=1)
            return np.where(np.isin(np.arange(width), identified), likelihood, -np.inf)

        return lambda others: np.array([identify(song) for (song,) in others])


def _examples(songs: Sequence[Array], classes: Array) -> tuple[Array, Array]:
    """Return syllables to train on, and the number of the sound that each is from."""
    owners = np.repeat(np.arange(len(songs)), [len(song) for song in songs])
    kept = evenly(classes[owners], most=MOST_EXAMPLES)
    return np.concatenate(songs)[kept], owners[kept]


BIRD_SRC = CandidatesThenSparse()
BIRD_SRC_LBP = CandidatesThenSparse(lbp=True)
BIRD_CANDIDATES = CandidatesThenSparse(sparse=False)
