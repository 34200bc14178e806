"""From a system's answers to the figures for each share of unlabelled sounds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from app.errors import InvalidInputError
from app.evaluation.dataset import Item
from app.evaluation.protocol import Trial
from app.labels.names import label_key
from retrieval import metrics
from retrieval.types import Array, Prediction

CONFIDENT = 0.9


@dataclass(frozen=True)
class Summary:
    """Means over all the queries at one share. A mean over nothing is None.

    ``confident`` counts the hidden labels that were predicted with a confidence of at least ``CONFIDENT``.
    ``methods`` holds the bull's-eye score of each method that could be told apart in the results.
    """

    unlabelled: float
    queries: int
    bulls_eye: float
    mean_average_precision: float
    precision_at_10: float
    bulls_eye_known: float | None
    bulls_eye_other: float | None
    confident: int
    confident_accuracy: float | None
    precision_curve: tuple[float, ...]
    methods: Mapping[str, float] = field(default_factory=dict)


@dataclass
class Scorer:
    """Scores one trial. Sounds are named by their positions in ``trial.library``.

    ``indexed`` holds the positions that the system could use, if it refused some as silent or damaged.
    """

    trial: Trial
    indexed: Collection[int] | None = None
    scores: list[tuple[Item, metrics.Scores]] = field(default_factory=list, init=False)
    confident_right: list[bool] = field(default_factory=list, init=False)
    methods: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list), init=False)

    def __post_init__(self) -> None:
        labels = [item.label for item in self.trial.library]
        self._codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
        self._classes = np.array([self._codes[label] for label in labels])
        self._sizes = Counter(labels if self.indexed is None else (labels[at] for at in self.indexed))

    def add_ranking(self, query: Item, ranking: "Sequence[int] | Array", *, method: str | None = None) -> None:
        """Score the results of one query, best first. A sound that comes up again counts once, at its best rank.

        A ranking by a named ``method`` counts only towards that method's bull's-eye score.
        """
        if size := self._sizes[query.label]:
            positions = np.asarray(ranking, dtype=np.intp)
            positions = positions[np.sort(np.unique(positions, return_index=True)[1])]
            relevant = self._classes[positions] == self._codes[query.label]
            scores = metrics.evaluate(relevant, n_relevant=size)
            if method:
                self.methods[method].append(scores.bulls_eye)
            else:
                self.scores.append((query, scores))

    def add_predictions(self, predictions: Mapping[int, Prediction]) -> None:
        """Check the confident predictions for sounds whose labels were hidden."""
        self.confident_right += [
            label_key(prediction.label) == label_key(self.trial.library[position].label)
            for position, prediction in predictions.items()
            if position not in self.trial.given and prediction.label and (prediction.confidence or 0) >= CONFIDENT
        ]


def summarise(scorers: Iterable[Scorer]) -> list[Summary]:
    """Pool the folds of each share, so that every query weighs the same."""
    by_share = defaultdict(list)
    for scorer in scorers:
        by_share[scorer.trial.unlabelled].append(scorer)
    return [_summary(share, group) for share, group in by_share.items()]


def _summary(share: float, scorers: Sequence[Scorer]) -> Summary:
    scores = [score for scorer in scorers for _, score in scorer.scores]
    if not scores:
        raise InvalidInputError("no query could be scored: the queries, or the sounds of their classes, are unusable")
    is_other = [query.label in scorer.trial.other_classes for scorer in scorers for query, _ in scorer.scores]
    right = [verdict for scorer in scorers for verdict in scorer.confident_right]
    return Summary(
        unlabelled=share,
        queries=len(scores),
        bulls_eye=fmean(score.bulls_eye for score in scores),
        mean_average_precision=fmean(score.average_precision for score in scores),
        precision_at_10=fmean(score.precision_at_10 for score in scores),
        bulls_eye_known=_mean([score.bulls_eye for score, other in zip(scores, is_other, strict=True) if not other]),
        bulls_eye_other=_mean([score.bulls_eye for score, other in zip(scores, is_other, strict=True) if other]),
        confident=len(right),
        confident_accuracy=_mean(right),
        precision_curve=tuple(map(fmean, zip(*(score.precision_curve for score in scores), strict=True))),
        methods={
            method: fmean(score for scorer in scorers for score in scorer.methods.get(method, ()))
            for method in dict.fromkeys(method for scorer in scorers for method in scorer.methods)
        },
    )


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
