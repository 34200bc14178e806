"""Time Soundalike's commands and its HTTP search against the BirdNET peer, in one run.

Both index a copy of the folder with the same labels on the same number of processes, taking turns.
Times are medians, and those of commands include start-up.
"""

import csv
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from app.evaluation.dataset import load_set
from app.evaluation.protocol import keep_labels
from app.settings import load_settings
from benchmarks import birdnet
from benchmarks.common import hardware, markdown, parser_for, run, sample, sound_names
from benchmarks.product import LIBRARY, Product, copy_sounds, scratch_folder, timed, warm_up

Times = dict[str, list[float]]
_WARM_UP = 5


def write_partial_labels(folder: Path, labels: Path, target: Path, *, unlabelled: float, seed: int) -> Path | None:
    """Hide a share of the labels, so that the fit has as much to do as in a real library."""
    items = load_set(folder, labels, seed=seed).items
    rows = [(items[at].name, label) for at, label in keep_labels(items, unlabelled=unlabelled, seed=seed).items()]
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("filename", "label"), *rows])
    return target if rows else None


def time_commands(product: Product, folder: Path, labels: Path | None, clip: str, times: Times) -> int:
    """One round, from an empty store. Returns the number of sounds."""
    peer: list[str | Path] = [sys.executable, "-m", "benchmarks.birdnet", folder, "--output", folder.parent / "peer"]
    peer += ["--workers", str(load_settings().processes), *(["--labels", str(labels)] if labels else [])]
    times["peer"].append(timed(peer)[0])

    seconds, first = product.index(folder, labels)
    times["index"].append(seconds)
    seconds, again = product.index(folder, labels)
    times["re-scan"].append(seconds)
    renamed = folder.rename(folder.with_name("renamed"))
    seconds, moved = product.index(renamed, labels)
    times["rename"].append(seconds)
    if not first.added == again.unchanged == moved.moved:
        raise SystemExit(f"{first.added} added, but then {again.unchanged} unchanged and {moved.moved} moved")
    times["search"].append(product.search(renamed / clip)[0])
    times["help"].append(product.run("--help")[0])
    times["python"].append(timed([sys.executable, "-c", "pass"])[0])
    renamed.rename(folder)
    return first.added


def time_searches(product: Product, clips: Sequence[Path], times: Times) -> None:
    """A whole search over HTTP, against only decoding and embedding in a process that has BirdNET loaded."""
    with product.serving() as client:
        for turn, clip in enumerate([*clips[:_WARM_UP], *clips]):
            began = time.perf_counter()
            if birdnet.embed(clip) is None:
                continue
            between = time.perf_counter()
            client.search(LIBRARY, clip)
            if turn >= min(_WARM_UP, len(clips)):
                times["http"].append(time.perf_counter() - between)
                times["embed"].append(between - began)


def table(times: Times) -> str:
    took = {name: median(values) for name, values in times.items()}

    def shown(name: str) -> str:
        return f"{took[name]:.2f} s" if took[name] >= 0.1 else f"{1000 * took[name]:.1f} ms"

    def against(ours: str, theirs: str) -> list[str]:
        return [shown(ours), shown(theirs), f"{took[theirs] / took[ours]:.2f} times as fast"]

    def beside_index(name: str) -> list[str]:
        return [shown(name), "", f"{took[name] / took['index']:.1%} of the first run"]

    rows = [
        ["`index`, with fitting", *against("index", "peer")],
        ["HTTP search, against embedding the clip", *against("http", "embed")],
        ["`index` again, nothing changed", *beside_index("re-scan")],
        ["`index` after renaming the folder", *beside_index("rename")],
        ["`search`, from a cold start", shown("search"), "", ""],
        ["`--help`", shown("help"), "", f"`python -c pass` takes {shown('python')}"],
    ]
    return markdown(["Task", "Soundalike", "BirdNET 2.4", "Ratio"], rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--unlabelled", type=float, default=50, help="the percentage of --labels to hide")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--queries", type=int, default=200)
    options = parser.parse_args()
    birdnet.model_path()
    clips = sample(sound_names(options.folder), options.queries, options.seed)
    times: Times = defaultdict(list)
    with scratch_folder() as scratch:
        folder = copy_sounds(options.folder, sound_names(options.folder), scratch / "sounds")
        labels = options.labels and write_partial_labels(
            folder, options.labels, scratch / "labels.csv", unlabelled=options.unlabelled, seed=options.seed
        )
        warm_up(options.preset)
        usable = next(name for name in clips if birdnet.embed(folder / name) is not None)
        for turn in range(options.repeats):
            product = Product(scratch / f"store-{turn}", options.preset)
            count = time_commands(product, folder, labels, usable, times)
        product.index(folder, labels)
        time_searches(product, [folder / name for name in clips], times)
    print(table(times))
    print(
        f"\n{count:,} sounds, {options.unlabelled if labels else 100:g}% unlabelled, preset `{options.preset}`, "
        f"{load_settings().processes} processes; medians of {options.repeats} runs and {len(times['http'])} searches. "
        f"{hardware()}."
    )


if __name__ == "__main__":
    run(main)
