"""Find calls that are much shorter than a window, having learnt them from labelled ranges, 20 ms at a time.

A window of 5 s says little about a call of 0.3 s, and nothing about where it lies. Here each class is judged on its
own at every step, so calls may overlap.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.events import STEP, runs, smooth
from retrieval.experts.kernel import Kernel
from retrieval.linalg import batches, unit
from retrieval.types import Array, Label, Seconds, Stretch

CONTEXTS = (3, 11)
"""A step is described by each band's mean excess over this many steps."""

NEAR: Seconds = 2.0
"""What is unlabelled this near to a label is taken to be background. Further off, perhaps nobody listened."""

SHORTEST: Seconds = 0.1
"""A point label, or a shorter range, is widened to this."""

CALL_STEPS, BACKGROUND_STEPS = 2000, 1000
WEIGHT = 2.0
STAY = 0.6
"""A call lasts while its score stays above this share of the threshold."""

GAP: Seconds = 0.1


@dataclass(frozen=True)
class Detector:
    classes: tuple[str, ...]
    scale: float
    expert: Kernel

    @classmethod
    def fit(cls, excerpts: Iterable[tuple[Array, Sequence[Label]]], classes: Sequence[str]) -> Detector | None:
        """Learn from each excerpt's ``events.excess`` and labels, timed from its start. None if no call is in them."""
        lessons = [_lesson(above, labels, classes) for above, labels in excerpts if len(above)]
        if not any(targets.any() for _, targets in lessons):
            return None
        features, targets = (np.concatenate(column) for column in zip(*lessons, strict=True))
        heard = np.flatnonzero(targets.any(axis=0)).tolist()
        chosen = [_spread(targets[:, column], CALL_STEPS // len(heard)) for column in heard]
        rows = np.unique(np.concatenate([*chosen, _spread(targets.sum(axis=1) == 0, BACKGROUND_STEPS)]))
        features = features[rows].astype(np.float32)
        scale = float(np.sqrt(np.vecdot(features, features).mean())) + 1e-3
        weights = np.full(len(rows), WEIGHT, np.float32)
        expert, _ = Kernel.fit(_inputs(features, scale), targets[rows][:, heard].astype(np.float32), weights)
        return cls(tuple(classes[column] for column in heard), scale, expert)

    def detect(
        self, above: Array, *, threshold: float, offset: Seconds = 0, progress: Callable[[], None] = lambda: None
    ) -> Iterator[Stretch]:
        """Yield the calls in a recording's ``events.excess``, class by class, each with its best score."""
        scores = np.empty((len(above), len(self.classes)), np.float32)
        for rows in batches(len(above), 2048):
            progress()
            first = max(0, rows.start - max(CONTEXTS))
            features = _describe(above[first : rows.stop + max(CONTEXTS)])[rows.start - first : rows.stop - first]
            scores[rows] = self.expert.scores(_inputs(features, self.scale))
        for name, own in zip(self.classes, smooth(scores, 3).T, strict=True):
            for first, last in runs(own, reach=threshold, stay=STAY * threshold, gap=GAP):
                yield Stretch(offset + first * STEP, offset + last * STEP, name, min(1.0, float(own[first:last].max())))


def _lesson(above: Array, labels: Sequence[Label], classes: Sequence[str]) -> tuple[Array, Array]:
    """Return the features and ``(steps, classes)`` targets of the steps that lie in or near a label."""
    times = (np.arange(len(above)) + 0.5) * STEP
    targets, near = np.zeros((len(above), len(classes)), bool), np.zeros(len(above), bool)
    for label in labels:
        if label.start is not None and label.end is not None:
            beyond = np.abs(times - (label.start + label.end) / 2) - max(label.end - label.start, SHORTEST) / 2
            near |= beyond < NEAR
            if label.name in classes:
                targets[beyond < 0, classes.index(label.name)] = True
    return _describe(above)[near].astype(np.float16), targets[near]


def _spread(marked: Array, most: int) -> Array:
    """Return up to ``most`` of the marked rows, evenly spaced."""
    rows = np.flatnonzero(marked)
    chosen: Array = rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(int)]
    return chosen


def _describe(above: Array) -> Array:
    """Half of the mean over the bands is taken off, so that a call's shape counts for more than its loudness."""
    excess = above.astype(np.float32)
    excess -= excess.mean(axis=1, keepdims=True) / 2
    return np.hstack([smooth(excess, size) for size in CONTEXTS])


def _inputs(features: Array, scale: float) -> Array:
    """The constant gives a step in which nothing happens a direction of its own."""
    return unit(np.hstack([features / scale, np.full((len(features), 1), 0.5, np.float32)]))
