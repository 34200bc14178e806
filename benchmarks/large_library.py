"""Time the calls that the page makes, over HTTP, on a large library.

The library is made without audio: the analyses of a folder's sounds are each mixed with another's and perturbed, with
their peaks transposed, until there are enough. Timings are real; nothing can be learnt about quality from it.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from safetensors.numpy import load, save

from app.evaluation.dataset import load_set
from app.indexing.fitting import refit
from app.indexing.presets import choose_preset
from app.settings import load_settings
from app.store import analyses, files, labels, libraries
from app.store.analyses import Analysis, Facts
from app.store.database import Store, batches
from benchmarks.common import hardware, markdown, parser_for, run
from benchmarks.in_process import analyse_all
from benchmarks.product import LIBRARY, Product, scratch_folder
from retrieval.peaks import FIRST_BIN, LAST_BIN
from retrieval.preset import load_preset
from retrieval.types import Window

LABELLED = 2000


def variations(windows: Sequence[Window], count: int, seed: int) -> Iterator[Window]:
    """Variation ``n`` is mostly of window ``n % len(windows)``."""
    random = np.random.default_rng(seed)
    unpacked = [load(window.data) for window in windows]
    features = np.array([arrays["features"] for arrays in unpacked], np.float32)
    spread = features.std(axis=0)
    for number in range(count):
        own, other, share = number % len(windows), random.integers(len(windows)), random.uniform(0, 0.3)
        mixed = (1 - share) * features[own] + share * features[other] + 0.3 * spread * random.normal(size=len(spread))
        peaks = unpacked[own]["peaks"].copy()
        peaks[:, 1] = (peaks[:, 1] + random.integers(0, 40, len(peaks))).clip(FIRST_BIN, LAST_BIN - 1)
        yield replace(windows[own], data=save(unpacked[own] | {"features": mixed.astype(np.float16), "peaks": peaks}))


def fill(store: Store, windows: Iterator[Window], names: Sequence[str]) -> None:
    choice = choose_preset(None, "default", (), store.settings.cache_dir)
    with store.write() as db:
        library = libraries.create(db, LIBRARY, choice)
        folders = files.Folders(db, library, store.uploads_dir(library.uid))
        common = {
            "folder_id": folders.home(folders.uploads)[0],
            "size": 0,
            "mtime_ns": 0,
            "missing": False,
            "keywords": [],
        }
        for batch in batches(enumerate(windows)):
            found = {
                f"{n:064x}": Analysis(Facts(each.end, each.category, "audio/wav"), [], [each]) for n, each in batch
            }
            analyses.add(db, library, choice.analysis_key, found)
            rows = (
                {
                    "content_hash": digest,
                    "path": f"set {n % 97}/take {n}.wav",
                    **found[digest].facts._asdict(),
                    **common,
                }
                for (n, _), digest in zip(batch, found, strict=True)
            )
            files.add_sounds(db, library, rows)
        given = zip(folders.sounds(), names[:LABELLED], strict=False)
        labels.replace(
            db, library, {s.id: [labels.GivenLabel(name, None, None, labels.MANUAL, "")] for s, name in given}
        )


def first_and_later(call: Callable[[], object]) -> list[str]:
    times = []
    for _ in range(6):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return [f"{1000 * seconds:,.0f} ms" for seconds in (times[0], median(times[1:]))]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sounds", type=int, default=50_000)
    options = parser.parse_args()
    items = load_set(options.folder, options.labels, seed=options.seed).items
    analysed = analyse_all(items, load_preset("default"))
    with scratch_folder() as scratch:
        product = Product(scratch)
        with Store(load_settings().model_copy(update={"data_dir": scratch, "database_url": None})) as store:
            windows = variations([analysed[item.path][0] for item in items], options.sounds, options.seed)
            fill(store, windows, [item.label for item in items])
            began = time.perf_counter()
            refit(store, LIBRARY)
            fitting = time.perf_counter() - began
        with product.serving() as client:
            calls: dict[str, Callable[[], object]] = {
                "Search by a clip": lambda: client.search(LIBRARY, items[0].path),
                "With a filter": lambda: client.search(LIBRARY, items[0].path, folder="set 5"),
                "With five sounds to be like": lambda: client.search(LIBRARY, items[0].path, like=[1, 2, 3, 4, 5]),
                "By keywords": lambda: client.search(LIBRARY, keywords="take 12"),
                "Review queue": lambda: client.review(LIBRARY),
                "Map": lambda: client.map(LIBRARY),
                "Duplicates": lambda: client.duplicates(LIBRARY),
            }
            rows = [[name, *first_and_later(call)] for name, call in calls.items()]
    print(markdown(["Call", "First", "Later"], rows))
    print(f"\n{options.sounds:,} sounds, fitted in {fitting:.0f} s. {hardware()}.")


if __name__ == "__main__":
    run(main)
