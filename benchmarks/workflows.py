"""Measure the review queue, relevance feedback and duplicate detection, through a real service.

In the first two, each seed has its own query fold, the other folds being the library, and the set's own labels stand in
for a user's answers.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.signal import correlate

from app.client import Client
from app.evaluation.dataset import Item, LabelledSet, load_set
from app.evaluation.protocol import Trial, trials
from benchmarks.common import load, markdown, parser_for, run
from benchmarks.degrade import MP3, Encoding, encode
from benchmarks.product import LIBRARY, Product, copy_sounds, scratch_folder

LABELS, AT_A_TIME, JUDGED, COPIES = 150, 10, 10, 200
RATE = 16_000
ENCODINGS = [
    MP3,
    Encoding("mp3", "mp3", 22050, 48_000),
    Encoding("ogg", "libopus", 48000, 32_000),
    Encoding("mp4", "aac", 44100, 96_000),
    Encoding("flac", "flac", 48000),
]


def bulls_eye(found: Sequence[bool], relevant: int) -> float:
    return sum(found[: 2 * relevant]) / relevant


def score(client: Client, trial: Trial, truth: dict[int | str, str]) -> float:
    scores = []
    for query in trial.queries:
        size = list(truth.values()).count(query.label)
        results = client.search(LIBRARY, query.path, limit=2 * size).results
        scores.append(bulls_eye([truth[result.id] == query.label for result in results], size))
    return fmean(scores)


def feedback(client: Client, trial: Trial, truth: dict[int | str, str]) -> tuple[float, float]:
    """The score before and after judging the first results, both on the sounds that were not judged."""
    before: list[float] = []
    after: list[float] = []
    for query in trial.queries:
        size = list(truth.values()).count(query.label)
        first = [result.id for result in client.search(LIBRARY, query.path, limit=2 * size + JUDGED).results]
        like = [id_ for id_ in first[:JUDGED] if truth[id_] == query.label]
        unlike = [id_ for id_ in first[:JUDGED] if id_ not in like]
        second = client.search(LIBRARY, query.path, limit=2 * size + JUDGED, like=like, unlike=unlike).results
        for scores, ids in ((before, first), (after, [result.id for result in second])):
            if size > len(like):
                rest = [truth[id_] == query.label for id_ in ids if id_ not in first[:JUDGED]]
                scores.append(bulls_eye(rest, size - len(like)))
    return fmean(before), fmean(after)


def label(client: Client, labels: Mapping[int | str, str | None]) -> None:
    for id_, name in labels.items():
        client.label(LIBRARY, id_, name)
    client.wait_until_fitted(LIBRARY)


def teach(folder: Path, trial: Trial, seed: int) -> list[float]:
    """Return the score before and after feedback, with random labels, and with the review queue's."""
    with scratch_folder() as scratch:
        product = Product(scratch / "store")
        product.index(copy_sounds(folder, [item.name for item in trial.library], scratch / "sounds"))
        with product.serving() as client:
            names = {item.name: item.label for item in trial.library}
            truth = {sound.id: names[sound.path] for sound in client.sounds(LIBRARY)}
            figures = [*feedback(client, trial, truth)]
            drawn = np.random.default_rng(seed).permutation(list(truth))[:LABELS].tolist()
            label(client, {id_: truth[id_] for id_ in drawn})
            figures.append(score(client, trial, truth))
            label(client, dict.fromkeys(drawn))
            for _ in range(LABELS // AT_A_TIME):
                queue = [item.id for item in client.review(LIBRARY, limit=2 * AT_A_TIME) if item.reason != "suspect"]
                label(client, {id_: truth[id_] for id_ in queue[:AT_A_TIME]})
            return [*figures, score(client, trial, truth)]


def reencode(item: Item, number: int) -> bytes:
    quieter = load(item.path, RATE) * 10 ** (-(3 + number % 9) / 20)
    return encode(quieter, RATE, ENCODINGS[number % len(ENCODINGS)])


def correlation(first: Path, second: Path) -> float:
    """The waveforms' correlation at their best alignment: a check that owes nothing to the product's features."""
    left, right = load(first, RATE), load(second, RATE)
    return float(np.abs(correlate(left, right)).max() / np.linalg.norm(left) / np.linalg.norm(right))


def duplicates(folder: Path, labelled: LabelledSet, seed: int) -> str:
    chosen = [labelled.items[at] for at in np.random.default_rng(seed).permutation(len(labelled.items))[:COPIES]]
    sources = {f"copy-{number}": item.name for number, item in enumerate(chosen)}
    with scratch_folder() as scratch:
        sounds = copy_sounds(folder, [item.name for item in labelled.items], scratch / "sounds")
        for number, item in enumerate(chosen):
            (sounds / f"copy-{number}").write_bytes(reencode(item, number))
        product = Product(scratch / "store")
        product.index(sounds)
        with product.serving() as client:
            groups = [{sound.path for sound in group.sounds} for group in client.duplicates(LIBRARY)]
    found = sum(any({copy, source} <= group for group in groups) for copy, source in sources.items())
    joined = [names for group in groups if len(names := sorted({sources.get(path, path) for path in group})) > 1]
    rows = [
        [names[0], name, f"{correlation(folder / names[0], folder / name):.2f}"]
        for names in joined
        for name in names[1:]
    ]
    table = markdown(["Grouped", "With", "Correlation of the waveforms"], rows)
    return f"{found} of {len(chosen)} copies were grouped with their source. Groups of different files:\n\n{table}"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["teaching", "duplicates"])
    options = parser.parse_args()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    if options.only != "duplicates":
        planned = trials(labelled, unlabelled=[100], seed=options.seed)[-3:]
        figures = {trial.fold: teach(options.folder, trial, options.seed + n) for n, trial in enumerate(planned)}
        figures["Mean"] = np.mean(list(figures.values()), axis=0).tolist()
        header = ["Query fold", "Before feedback", "After", f"{LABELS} random labels", f"{LABELS} from the queue"]
        print(markdown(header, ([fold, *(f"{value:.3f}" for value in row)] for fold, row in figures.items())), "\n")
    if options.only != "teaching":
        print(duplicates(options.folder, labelled, options.seed))


if __name__ == "__main__":
    run(main)
