"""Does the time or memory that `index` takes for each sound grow with the library?

The sounds are real files: short mixes of a folder's clips, made as in ``benchmarks.synthetic``. The smaller library is
a part of the larger, and in both a tenth of the sounds have their first clip's label.
"""

import csv
from pathlib import Path

import numpy as np

from app.evaluation.dataset import load_set
from app.settings import load_settings
from app.store.database import batches
from app.workers.pool import LocalPool
from benchmarks import memory, synthetic
from benchmarks.common import hardware, markdown, parser_for, run
from benchmarks.product import Product, scratch_folder, warm_up


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sounds", type=int, nargs=2, default=[20_000, 200_000])
    parser.add_argument("--seconds", type=float, default=1, help="the length of each")
    parser.add_argument("--keep", type=Path, help="a folder to keep the sounds and the stores in")
    options = parser.parse_args()
    items, (small, large) = load_set(options.folder, options.labels, seed=options.seed).items, options.sounds
    warm_up("default")
    rows = []
    with scratch_folder() as scratch:
        home = options.keep or scratch
        folders = {small: home / "sounds" / "first", large: home / "sounds"}
        files = [folders[small if n < small else large] / f"set {n % 97}" / f"take {n}.wav" for n in range(large)]
        with LocalPool(load_settings().processes) as pool:
            lacking = batches(((n, file) for n, file in enumerate(files) if not file.exists()), 1000)
            clips = [item.path for item in items]
            for task in [
                pool.submit(synthetic.write_mixes, clips, some, options.seconds, options.seed) for some in lacking
            ]:
                task.result()
        for count, folder in folders.items():
            labelled = np.random.default_rng(options.seed).permutation(count)[: count // 10]
            with (labels := home / f"{count}.csv").open("w", encoding="utf-8", newline="") as file:
                given = ((files[n].name, items[n % len(items)].label) for n in labelled)
                csv.writer(file).writerows([("filename", "label"), *given])
            with memory.watch_children() as peaks:
                seconds, report = Product(home / str(count)).index(folder, labels)
            if report.added != count:
                raise SystemExit(f"only {report.added:,} of {count:,} sounds were added")
            held = peaks.parent + load_settings().processes * peaks.worker
            rows.append([f"{count:,}", f"{seconds:.0f} s", f"{1000 * seconds / count:.2f} ms"])
            rows[-1] += [f"{held / 1e9:.2f} GB", f"{held / 1000 / count:.1f} kB"]
    print(markdown(["Sounds", "`index`", "A sound", "Peak memory of its processes", "A sound"], rows))
    print(f"\nSounds of up to {options.seconds:g} s. {hardware()}.")


if __name__ == "__main__":
    run(main)
