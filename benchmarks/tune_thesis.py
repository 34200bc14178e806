"""Choose the thresholds that the thesis does not give, by the bull's-eye score on the first three query folds.

Each fold is tried at one share of unlabelled sounds: 10%, 50% and 90%. Starting from the preset, one option at a time
takes its best value. Every sound is analysed once, and must be short enough to be one window.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import numpy as np

from app.evaluation.dataset import Item, load_set
from app.evaluation.protocol import Trial, trials
from benchmarks.common import load, parser_for, run
from benchmarks.in_process import analyse_all
from retrieval.categorise import CATEGORIES, categorise
from retrieval.clip import Clip
from retrieval.fusions.ranks import standing
from retrieval.linalg import largest
from retrieval.preset import Part, load_preset
from retrieval.ragged import Ragged
from retrieval.registry import lookup
from retrieval.segmentation import segment
from retrieval.spectra import RATE
from retrieval.table import Table
from retrieval.types import Array

THESIS = load_preset("thesis")
SHARES = (10, 50, 90)
LABELLING: Mapping[str, Sequence[Any]] = {
    "time_share": (0.7, 0.85, 0.95),
    "frequency_share": (0.5, 0.7, 0.9),
    "confidence": (0.3, 0.5, 0.7),
    "count": (1, 2, 3, 4),
}
MATCHING: Mapping[str, Sequence[Any]] = {
    "standardise_centres": (False, True),
    "reach": (0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0),
    "standardise": (False, True),
    "bandwidth": (0.4, 0.7, 1.0),
    "merge": (0.2, 0.4, 0.7, 1.0),
    "span": (0.1, 0.25, 0.5),
    "median": (0.08, 0.3),
}
Options = dict[str, Any]
Seen: Any = SimpleNamespace
"""Stands for a library or a query: the parts are run on their own, so it holds only what they read."""


@dataclass(frozen=True)
class Split:
    """A trial, as rows of the table of all sounds."""

    library: Array
    queries: Array
    given: Array
    relevant: Array

    @classmethod
    def of(cls, trial: Trial, items: Sequence[Item]) -> "Split":
        rows = {item.path: row for row, item in enumerate(items)}
        library, queries = (np.array([rows[item.path] for item in part]) for part in (trial.library, trial.queries))
        names, classes = np.unique([item.label for item in items], return_inverse=True)
        given = np.eye(len(names), dtype=np.float32)[classes[library]]
        given[[at not in trial.given for at in range(len(library))]] = 0
        return cls(library, queries, given, classes[queries, None] == classes[library])

    def bulls_eye(self, scores: Array) -> float:
        found = np.take_along_axis(self.relevant, np.argsort(-scores, kind="stable"), axis=1).cumsum(axis=1)
        sizes = self.relevant.sum(axis=1)
        return float(np.mean(found[np.arange(len(found)), np.minimum(2 * sizes, found.shape[1]) - 1] / sizes))


class Bench:
    def __init__(self, items: Sequence[Item], planned: Sequence[Trial]) -> None:
        analyses = analyse_all(items, THESIS)
        self.table = Table.of(analyses[item.path] for item in items)
        if len(self.table) != len(items):
            raise SystemExit("every sound must last at most 6 s")
        self.samples = [Clip(load(item.path, RATE), rate=RATE).samples() for item in items]
        self.splits = [Split.of(trial, items) for trial in planned]
        self.labels, self.frames, self.segments = cache(self._labels), cache(self._frames), cache(self._segments)

    def score(self, gates: Sequence[Array], scores: Sequence[Array]) -> float:
        return fmean(split.bulls_eye(gate + own) for split, gate, own in zip(self.splits, gates, scores, strict=True))

    def gates(self, *, count: int, **options: float) -> list[Array]:
        gates = []
        for believed, asked in self.labels(**options):
            classes, likelihoods = largest(believed, 8)
            library = Seen(likely_classes=classes, likelihoods=likelihoods)
            channel = lookup("channels", "top-labels").fit(library, count=count)
            gates.append(np.array([channel.scores(Seen(probabilities=own), slice(None)) for own in asked]))
        return gates

    def euclidean(self, feature: str) -> list[Array]:
        channel = lookup("channels", "euclidean").fit(Seen(table=self.table, preset=THESIS), feature=feature)
        queries = [Seen(weights=np.ones(1), table=Seen(features=row[None])) for row in self.table.features[:]]
        return [np.array([channel.scores(queries[row], each.library) for row in each.queries]) for each in self.splits]

    def mapped(self, feature: str, *, reach: float, standardise_centres: bool, **options: Any) -> list[Array]:
        segments, scores = self.segments(feature, **options), []

        def table(rows: Array) -> Any:
            return Seen(table=Seen(segmentations={feature: segments.take(rows)}), weights=np.ones(1))

        for split in self.splits:
            fit = lookup("channels", "mapped-energy").fit
            channel = fit(table(split.library), feature=feature, reach=reach, standardise=standardise_centres)
            scores.append(
                np.array([standing(channel.scores(table(row), slice(None))) for row in split.queries[:, None]])
            )
        return scores

    def _labels(self, *, confidence: float, **shares: float) -> list[tuple[Array, Array]]:
        found = [categorise(Clip(samples, rate=RATE).power(), **shares) for samples in self.samples]
        table, labels = replace(self.table, categories=np.array([CATEGORIES.index(name) for name in found])), []
        for split in self.splits:
            training = Seen(preset=THESIS, table=table, anchors=split.library, given=split.given)
            options = {**THESIS.labeller.options, "confidence": confidence}
            labeller, guessed = lookup("labellers", THESIS.labeller.name).fit(training, **options)
            asking = Seen(
                categories=table.categories[split.queries], features=partial(table.features.take, split.queries)
            )
            labels.append(
                (np.where(split.given.any(axis=1, keepdims=True), split.given, guessed), labeller.predict(asking))
            )
        return labels

    def _frames(self, feature: str) -> list[Any]:
        describe = lookup("features", feature)(Path()).describe
        return [describe(Clip(samples, rate=RATE)) for samples in self.samples]

    def _segments(self, feature: str, **options: Any) -> Ragged[Array]:
        pairs = zip(self.frames(feature), self.samples, strict=True)
        return Ragged.of([segment(own.frames, own.frame_rate, samples, **options) for own, samples in pairs])


def climb(name: str, start: Options, grid: Mapping[str, Sequence[Any]], score: Callable[[Options], float]) -> Options:
    """Give each option in turn its best value, printing the score of each."""
    best = {option: start.get(option, values[len(values) // 2]) for option, values in grid.items()}
    for option, values in grid.items():
        scores = [score(best | {option: value}) for value in values]
        best[option] = values[int(np.argmax(scores))]
        print(
            name,
            option,
            *(f"{value}: {own:.3f}" for value, own in zip(values, scores, strict=True)),
            sep="  ",
            flush=True,
        )
    print(name, best, flush=True)
    return best


def tune_feature(bench: Bench, gates: Sequence[Array], part: Part, channel: Part) -> None:
    start = {**part.options, "reach": channel.options.get("reach", 0.5)}
    start["standardise_centres"] = channel.options.get("standardise", True)
    climb(part.name, start, MATCHING, lambda options: bench.score(gates, bench.mapped(part.name, **options)))
    bench.frames.cache_clear()


def main() -> None:
    options = parser_for(__doc__).parse_args()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    pairs = zip(labelled.folds, SHARES, strict=False)
    planned = [trials(labelled, unlabelled=[share], folds=[fold], seed=options.seed)[0] for fold, share in pairs]
    bench = Bench(labelled.items, planned)

    baselines = {part.name: bench.euclidean(part.name) for part in THESIS.features}
    ungated = [np.zeros(1)] * len(planned)
    grid = {"feature": list(baselines)}
    order = baselines[
        climb("euclidean", {}, grid, lambda own: bench.score(ungated, baselines[own["feature"]]))["feature"]
    ]
    start = {**THESIS.categories, **THESIS.labeller.options, **THESIS.channels[0].options}
    gates = bench.gates(**climb("labels", start, LABELLING, lambda own: bench.score(bench.gates(**own), order)))
    for part, channel in zip(THESIS.segmentations, THESIS.channels[1:], strict=False):
        tune_feature(bench, gates, part, channel)


if __name__ == "__main__":
    run(main)
