"""The figures of an evaluation as a table, as JSON and as curves."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

from app.errors import InvalidInputError
from app.evaluation.scoring import CONFIDENT, Summary
from retrieval.metrics import RECALL_LEVELS

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps")


def as_table(summaries: Sequence[Summary]) -> tuple[list[str], list[list[str]]]:
    """The headings, and one row for each share."""
    apart = _has_other_classes(summaries)
    headings = ["unlabelled", "bull's-eye", *["known", "other"] * apart, "mAP", "P@10", "queries"]
    headings += [f"predicted >= {CONFIDENT}", "right"]
    rows = []
    for summary in summaries:
        split = [summary.bulls_eye_known, summary.bulls_eye_other] * apart
        means = map(_figure, [summary.bulls_eye, *split, summary.mean_average_precision, summary.precision_at_10])
        counts = [str(summary.queries), str(summary.confident)]
        rows.append([f"{summary.unlabelled:g}%", *means, *counts, _figure(summary.confident_accuracy)])
    return headings, rows


def methods_table(summaries: Sequence[Summary]) -> tuple[list[str], list[list[str]]]:
    """The thesis's table 5.2: bull's-eye scores, with a row for each method and a column for each share."""
    methods = dict.fromkeys(method for summary in summaries for method in summary.methods)
    rows = [[method, *(_figure(summary.methods.get(method)) for summary in summaries)] for method in methods]
    return ["bull's-eye, by unlabelled", *(f"{summary.unlabelled:g}%" for summary in summaries)], rows


def as_json(summaries: Sequence[Summary], warnings: Iterable[tuple[str, str]]) -> dict[str, object]:
    """The figures, unrounded, and what was left out of them."""
    apart = _has_other_classes(summaries)
    results = [
        {
            "unlabelled": int(summary.unlabelled) if summary.unlabelled % 1 == 0 else summary.unlabelled,
            "bulls_eye": summary.bulls_eye,
            **(
                {"bulls_eye_known": summary.bulls_eye_known, "bulls_eye_other": summary.bulls_eye_other}
                if apart
                else {}
            ),
            "map": summary.mean_average_precision,
            "precision_at_10": summary.precision_at_10,
            "queries": summary.queries,
            "confident_predictions": summary.confident,
            "confident_accuracy": summary.confident_accuracy,
            "precision_curve": summary.precision_curve,
            **({"bulls_eye_by_method": summary.methods} if summary.methods else {}),
        }
        for summary in summaries
    ]
    notes = [{"path": path, "reason": reason} for path, reason in warnings]
    return {"results": results, "recall_levels": RECALL_LEVELS, "warnings": notes}


def check_plot(path: Path) -> None:
    """Refuse now, not after the evaluation, a plot that could not be drawn."""
    if find_spec("matplotlib") is None:
        raise InvalidInputError("--plot needs matplotlib: pip install '.[plot]' in Soundalike's checkout")
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise InvalidInputError(f"the name of the plot must end in one of {', '.join(_PLOT_SUFFIXES)}")
    if not path.parent.is_dir():
        raise InvalidInputError(f"there is no folder {path.parent} for the plot")


def plot(summaries: Sequence[Summary], path: Path) -> None:
    """Draw mean interpolated precision against recall, one curve for each share."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    for summary in summaries:
        name = f"{summary.unlabelled:g}% unlabelled (mAP {summary.mean_average_precision:.3f})"
        axes.plot(RECALL_LEVELS, summary.precision_curve, marker=".", label=name)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(path)


def _has_other_classes(summaries: Sequence[Summary]) -> bool:
    return any(summary.bulls_eye_other is not None for summary in summaries)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
