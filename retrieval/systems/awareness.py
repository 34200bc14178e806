"""Situational awareness from environmental sounds: classify each second, and let the seconds vote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.features.base import Description
from retrieval.preset import Part
from retrieval.systems.base import Classifier, Heard, System
from retrieval.systems.sources import Extract, Source
from retrieval.systems.training import evenly, train_expert
from retrieval.types import Array

MOST_SECONDS = 10_000
"""Of training sound. Beyond this, each class gives up seconds evenly, the largest first."""

RASTA_STRIDE = 4
"""The RASTA filter leaves little above 12 Hz, so 25 frames a second hold what 100 do."""


@dataclass(frozen=True)
class SecondBySecond(System):
    """``vectors`` turns ``(seconds, frames, values)`` into a row for each second. Scores are shares of the vote."""

    feature: str
    vectors: Callable[[Array], Array]
    expert: Part

    @property
    def sources(self) -> Sequence[Source]:
        return (Extract(self.feature, frames=True),)

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        parts = [self.vectors(seconds(heard)) for (heard,) in sounds]
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        kept = evenly(classes[owners], most=MOST_SECONDS)
        expert = train_expert(self.expert, np.concatenate(parts)[kept], classes[owners[kept]], groups[owners[kept]])
        return lambda others: np.array([vote(expert.scores(self.vectors(seconds(heard)))) for (heard,) in others])


def seconds(heard: Description) -> Array:
    """Return ``(seconds, frames, values)``, spread evenly over the sound. One shorter than a second is repeated."""
    assert heard.frames is not None
    count, rate = len(heard.frames), round(heard.frame_rate)
    starts = np.linspace(0, max(0, count - rate), max(1, round(count / rate))).astype(int)
    return np.asarray(heard.frames[(starts[:, None] + np.arange(rate)) % count])


def vote(scores: Array) -> Array:
    """Return each class's share of the rows' first choices. Mean scores, worth under one vote, break a tie."""
    ballots = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1]) + 0.5 * scores.mean(axis=0)
    return np.asarray(ballots / ballots.sum())


def mean_power(levels: Array) -> Array:
    return np.asarray(10 * np.log10((10 ** (levels / 10)).mean(axis=1)))


def end_to_end(frames: Array) -> Array:
    return frames.reshape(len(frames), -1)


def thinned(frames: Array) -> Array:
    return end_to_end(frames[:, ::RASTA_STRIDE])


NEAREST = Part("knn", {"neighbours": 1})

PSD_NN = SecondBySecond("psd", mean_power, NEAREST)
FILTERBANK_NN = SecondBySecond("filterbank", end_to_end, NEAREST)
RASTA_RNN = SecondBySecond("rasta-plp", thinned, Part("rnn", {"steps": 100 // RASTA_STRIDE}))
