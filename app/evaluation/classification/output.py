"""The figures of a cross-validation as tables and as JSON."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from app.evaluation.classification.runner import Evaluation
from app.evaluation.classification.scoring import Outcome
from retrieval.significance import Significance, mcnemar, paired_t_test

Table: TypeAlias = tuple[list[str], list[list[str]]]


class Comparison(NamedTuple):
    """``difference`` is the accuracy of ``system`` less that of ``against``. The t-test pairs their folds."""

    system: str
    against: str
    difference: float
    mcnemar: Significance
    t_test: Significance | None


def compare(outcomes: Mapping[str, Outcome]) -> list[Comparison]:
    """Set the first system against each of the others."""
    (name, first), *others = outcomes.items()
    return [
        Comparison(
            name,
            other_name,
            first.accuracy - other.accuracy,
            mcnemar(first.right, other.right),
            paired_t_test(*(np.array(list(each.fold_accuracies.values())) for each in (first, other))),
        )
        for other_name, other in others
    ]


def as_tables(outcomes: Mapping[str, Outcome]) -> list[Table]:
    """The first system's confusion matrix, a row for each system, and any comparisons."""
    tables = [_confusion(next(iter(outcomes.values()))), summary(outcomes)]
    return [*tables, comparisons(outcomes)] if len(outcomes) > 1 else tables


def summary(outcomes: Mapping[str, Outcome]) -> Table:
    rows = [
        [
            name,
            f"{outcome.accuracy:.1%}",
            f"{outcome.class_weighted_accuracy:.1%}",
            f"{outcome.mean_average_precision:.3f}",
            str(len(outcome.truth)),
            f"{outcome.seconds_per_clip * 1000:.1f}",
            f"{outcome.seconds:.1f}",
        ]
        for name, outcome in outcomes.items()
    ]
    return ["system", "accuracy", "class-weighted", "MAP", "clips", "CPU ms a clip", "CPU s in all"], rows


def comparisons(outcomes: Mapping[str, Outcome]) -> Table:
    rows = [
        [each.system, each.against, f"{each.difference * 100:+.1f}", *_cells(each.mcnemar), *_cells(each.t_test)]
        for each in compare(outcomes)
    ]
    return ["system", "against", "points", "McNemar", "p", "paired t", "p"], rows


def as_json(evaluation: Evaluation) -> dict[str, object]:
    """The first system's figures, unrounded, with those of the others under ``against``."""
    first, *others = (_figures(name, outcome) for name, outcome in evaluation.outcomes.items())
    for figures, each in zip(others, compare(evaluation.outcomes), strict=True):
        t_test = each.t_test._asdict() if each.t_test else None
        figures.update(difference=each.difference, mcnemar=each.mcnemar._asdict(), t_test=t_test)
    notes = [{"path": path, "reason": reason} for path, reason in evaluation.warnings]
    return first | {"against": others, "warnings": notes}


def _figures(name: str, outcome: Outcome) -> dict[str, object]:
    return {
        "system": name,
        "accuracy": outcome.accuracy,
        "class_weighted_accuracy": outcome.class_weighted_accuracy,
        "map": outcome.mean_average_precision,
        "clips": len(outcome.truth),
        "folds": outcome.fold_accuracies,
        "classes": list(outcome.classes),
        "confusion": outcome.confusion[:, :-1].tolist(),
        "unanswered": outcome.confusion[:, -1].tolist(),
        "cpu_seconds": {
            "per_clip": outcome.seconds_per_clip,
            "extraction": outcome.extraction_seconds,
            "training": outcome.training_seconds,
            "testing": outcome.testing_seconds,
        },
    }


def _confusion(outcome: Outcome) -> Table:
    counts = outcome.confusion
    numbers = [str(number + 1) for number in range(len(outcome.classes))]
    answers = [*numbers, "none"] if counts[:, -1].any() else numbers
    rows = [
        [number, label, *(str(count or ".") for count in row[: len(answers)])]
        for number, label, row in zip(numbers, outcome.classes, counts.tolist(), strict=True)
    ]
    return ["", "true class, taken for", *answers], rows


def _cells(test: Significance | None) -> list[str]:
    return [f"{test.statistic:.2f}", f"{test.p:.2g}"] if test else ["-", "-"]
