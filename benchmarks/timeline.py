"""Compare the timeline of one recording with its annotations, having given the library only half of them.

The whole recording is indexed with the labels of one half. The other half is classified, and then the halves swap.
Steps of 10 ms are scored, and so are calls: one is found if a stretch of its label covers it with an intersection over
union of at least 0.5.
"""

import argparse
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.classifying import Classifier
from app.cli.searcher import call_here, local_searcher
from app.indexing.indexer import Order, index
from app.indexing.labelling import label_file
from app.labels.read import read_labels
from app.labels.write import Stretch, audacity
from app.settings import Settings
from app.store.database import Store
from benchmarks.common import load, markdown, run
from retrieval import events
from retrieval.types import Array, Seconds

STEPS = 100
Span = tuple[Seconds, Seconds]


def timeline(recording: Path, taught: Sequence[Stretch], span: Span, preset: str) -> list[Stretch]:
    with TemporaryDirectory() as scratch, Store(Settings(data_dir=Path(scratch, "data"), database_url=None)) as store:
        folder = Path(scratch, "sounds").resolve()
        folder.mkdir()
        shutil.copy(recording, folder)
        (labels := folder / f"{recording.stem}.txt").write_text(audacity(taught), encoding="utf-8")
        index(store, Order("default", folder=folder, labels=[label_file(labels, None)], preset=preset))
        classifier = Classifier(store, local_searcher(store), run=call_here)
        answer = classifier.classify("default", recording, start=span[0], end=span[1])
    return [Stretch(it["start"], it["end"], it["label"]) for it in answer["timeline"]]


def loud_parts(recording: Path, span: Span) -> list[Span]:
    """Where the level is above its median, which needs no labels."""
    samples = load(recording, events.RATE)[round(span[0] * events.RATE) : round(span[1] * events.RATE)]
    level = events.smooth(np.log((10 ** (events.band_levels([samples]).astype(float) / 10)).sum(axis=1)), 5)
    middle = float(np.median(level))
    found = events.runs(level, reach=middle, stay=middle, gap=0.1)
    return [(span[0] + first * events.STEP, span[0] + last * events.STEP) for first, last in found]


def covered(stretches: Sequence[Stretch], duration: Seconds) -> Array:
    steps = np.zeros(round(duration * STEPS) + 1, bool)
    for start, end, _ in stretches:
        steps[round(start * STEPS) : round(end * STEPS)] = True
    return steps


def figures(name: str, found: Sequence[Stretch], truth: Sequence[Stretch], duration: Seconds) -> list[str]:
    found, truth = ([each for each in stretches if each.text == name] for stretches in (found, truth))
    said, meant = covered(found, duration), covered(truth, duration)
    both = (said & meant).sum()
    hit = sum(any(_overlap(call, stretch) >= 0.5 for stretch in found) for call in truth)
    shares = (both / max(1, said.sum()), both / meant.sum(), 2 * both / (said.sum() + meant.sum()))
    return [*(f"{share:.2f}" for share in shares), f"{hit} of {len(truth)}", str(len(found) - hit)]


def _overlap(one: Stretch, other: Stretch) -> float:
    return (min(one.end, other.end) - max(one.start, other.start)) / (
        max(one.end, other.end) - min(one.start, other.start)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("labels", type=Path, help="its Audacity or Raven labels")
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    given = (label for entry in read_labels(options.labels).entries for label in entry.labels)
    truth = [Stretch(label.start or 0, label.end or 0, label.name) for label in given]
    names = sorted({call.text for call in truth})
    duration = len(load(options.recording, events.RATE)) / events.RATE
    free = np.flatnonzero(~covered(truth, duration)) / STEPS
    middle = float(free[np.abs(free - duration / 2).argmin()])

    def ours(span: Span) -> list[Stretch]:
        taught = [call for call in truth if not span[0] <= (call.start + call.end) / 2 < span[1]]
        return timeline(options.recording, taught, span, options.preset)

    methods: dict[str, Callable[[Span], list[Stretch]]] = {
        "Timeline": ours,
        "Everywhere": lambda span: [Stretch(*span, name) for name in names],
        "Wherever it is loud": lambda span: [
            Stretch(*loud, name) for loud in loud_parts(options.recording, span) for name in names
        ],
    }
    found = {method: find((0, middle)) + find((middle, duration)) for method, find in methods.items()}
    rows = [[name, method, *figures(name, own, truth, duration)] for name in names for method, own in found.items()]
    print(markdown(["Label", "Method", "Precision", "Recall", "F1", "Calls found", "Other stretches"], rows))


if __name__ == "__main__":
    run(main)
