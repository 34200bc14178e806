"""Compare a large library with one of 2,000 windows: search time, memory, size, and agreement with exact search.

``benchmarks.synthetic`` makes both from four fifths of a folder's clips, which keep their labels. The other fifth are
the queries. Both services run at once and take turns, so that they meet the same machine.
"""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from app.client import Client
from app.evaluation.dataset import Item, load_set
from app.evaluation.protocol import trials
from app.indexing.fitting import model_path
from app.store import libraries
from benchmarks import memory, self_match, synthetic
from benchmarks.common import hardware, markdown, parser_for, run
from benchmarks.in_process import analyse_all
from benchmarks.product import LIBRARY, Product, open_store, scratch_folder
from retrieval.model import LibraryModel
from retrieval.search import search

SMALL, FIRST = 2000, 20


def build(items: Sequence[Item], folders: dict[int, Path], *, mixes: int, seed: int) -> None:
    windows = synthetic.sounds(items, max(folders), mixes=mixes, seed=seed)
    first = list(islice(windows, SMALL))
    for size, folder in sorted(folders.items()):
        with open_store(folder) as store:
            synthetic.fill(store, islice(chain(first, windows), size), [item.label for item in items])


def fit_row(folder: Path, clip: Path) -> list[str]:
    """A search fits the library if it has no model."""
    for file in folder.glob("libraries/*/model-*"):
        file.unlink()
    with memory.watch_children() as peaks:
        seconds = Product(folder).search(clip)[0]
    return [f"{seconds:.1f} s", f"{peaks.parent / 1e9:.2f} GB", f"{Product(folder).search(clip)[0]:.2f} s"]


def size_row(folder: Path, windows: int) -> list[str]:
    parts = (folder.glob("soundalike.db*"), folder.glob("libraries/*/model-*"))
    return [f"{sum(file.stat().st_size for file in files) / windows:,.0f} B" for files in parts]


def agreement(folder: Path, client: Client, queries: Sequence[Item]) -> str:
    """The share of the first results of scoring every window that the service's first results hold."""
    with open_store(folder) as store, store.read() as db:
        path = model_path(store, libraries.get(db, LIBRARY))
    model = LibraryModel.load(path or folder)
    exact = replace(model, shelves=tuple(replace(shelf, shortcuts=None) for shelf in model.shelves))
    shares = []
    for clip, windows in analyse_all(queries, synthetic.PRESET).items():
        found = {result.id for result in client.search(LIBRARY, clip, limit=FIRST).results}
        shares.append(fmean(hit.key in found for hit in search(exact, windows, limit=FIRST).hits))
    return f"{fmean(shares):.1%}"


def self_matches(client: Client, items: Sequence[Item]) -> list[str]:
    files = {synthetic.path_of(number): item.path for number, item in enumerate(items)}
    chosen = range(0, len(items), max(1, len(items) // 200))
    ranks = [self_match.ranks_of(client, items[at].path, items[at - 1].path, files) for at in chosen]
    return [f"{fmean(rank <= 5 for rank in column):.1%}" for column in zip(*ranks, strict=True)]


def measure(folders: dict[int, Path], items: Sequence[Item], queries: Sequence[Item], searches: int) -> list[list[str]]:
    columns = {size: [*fit_row(folder, queries[0].path), *size_row(folder, size)] for size, folder in folders.items()}
    with ExitStack() as stack:
        clients, services = {}, {}
        for size, folder in folders.items():
            began, before = time.perf_counter(), memory.children()
            clients[size] = stack.enter_context(Product(folder).serving())
            columns[size].append(f"{time.perf_counter() - began:.1f} s")
            [services[size]] = set(memory.children()) - set(before)
        times: dict[int, list[float]] = {size: [] for size in folders}
        for turn in range(searches):
            for size, client in clients.items():
                began = time.perf_counter()
                client.search(LIBRARY, queries[turn % len(queries)].path, limit=FIRST)
                times[size].append(1000 * (time.perf_counter() - began))
        for size, client in clients.items():
            columns[size] += [f"{value:.1f} ms" for value in np.quantile(times[size], [0.5, 0.99])]
            matches = self_matches(client, items)
            columns[size] += [f"{memory.resident(services[size]) / 1e9:.2f} GB"]
            client.search(LIBRARY, queries[0].path, keywords="take 12", folder="set 5")
            client.review(LIBRARY)
            client.map(LIBRARY)
            columns[size] += [f"{memory.resident(services[size]) / 1e9:.2f} GB"]
            columns[size] += [agreement(folders[size], client, queries), *matches]
    return list(columns.values())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--windows", type=int, default=1_000_000)
    parser.add_argument("--mixes", type=int, default=20_000, help="how many of them are really analysed")
    parser.add_argument("--searches", type=int, default=1200)
    parser.add_argument("--keep", type=Path, help="a folder to keep the stores in, and take them from next time")
    options = parser.parse_args()
    trial = trials(load_set(options.folder, options.labels, seed=options.seed), seed=options.seed)[-1]
    with scratch_folder() as scratch:
        folders = {size: (options.keep or scratch) / str(size) for size in (SMALL, options.windows)}
        if lacking := {size: folder for size, folder in folders.items() if not folder.exists()}:
            build(trial.library, lacking, mixes=options.mixes, seed=options.seed)
        columns = measure(folders, trial.library, trial.queries, options.searches)
    titles = [
        *("A full fit", "Its peak memory", "`search` from a cold start", "Database, a window", "Model, a window"),
        *("`serve` until ready", "Median search", "99th percentile", "Resident memory of all the service's processes"),
        "The same after keywords, a filter, review and the map",
        f"First {FIRST} results shared with exact search",
        *(f"Source in the first five: {query}" for query in self_match.QUERIES),
    ]
    print(markdown(["Windows", *(f"{size:,}" for size in folders)], zip(titles, *columns, strict=True)))
    print(f"\n{options.searches:,} searches with {len(trial.queries):,} clips. {hardware()}.")


if __name__ == "__main__":
    run(main)
