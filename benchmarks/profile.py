"""Print where the time goes in indexing one clip, and in one HTTP search.

The totals are those of a real `index` and a real service. Analysis and ranking are repeated in this process, where
their stages can be told apart, and the last row but one is what remains. As in benchmarks.speed, BirdNET runs before
each search, so that the processor's caches are cold.
"""

import io
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path

from threadpoolctl import threadpool_limits

from app.cli.index import index
from app.cli.options import open_store
from app.cli.searcher import local_searcher
from app.searching import Options, Searcher
from app.workers.tasks import Recipe, analyse_file
from benchmarks import birdnet
from benchmarks.common import hardware, markdown, parser_for, run, sample
from benchmarks.product import LIBRARY, Product, scratch_folder, warm_up
from benchmarks.sampler import Sampler, Stages
from benchmarks.speed import write_partial_labels
from retrieval.types import Seconds

ANALYSIS: Stages = {
    "Decoding": ("app.audio.",),
    "Spectra": ("retrieval.spectra.power_spectrogram",),
    "Encoder": ("retrieval.features.whisper.", "retrieval.features.clap.", "retrieval.features.onnx."),
    "Cepstra": ("retrieval.features.mfcc.",),
    "Texture": ("retrieval.features.texture.",),
    "Pitch": ("retrieval.features.pitch.",),
    "Segments": ("retrieval.mean_shift.", "retrieval.segmentation."),
    "Peaks": ("retrieval.peaks.",),
    "Trimming, category, levels and packing": ("retrieval.analysis.", "app.workers.tasks."),
}
COMMAND: Stages = {
    "Finding and hashing files, and reading labels": ("app.indexing.scan.", "app.paths.", "app.labels."),
    "Store": ("app.store.",),
    "Fitting": ("app.indexing.fitting.",),
    "Imports": ("importlib.", "_frozen_importlib."),
}
SEARCH: Stages = {
    **ANALYSIS,
    "Waiting for the other features, which run in a second thread": ("concurrent.futures.",),
    "Ranking": ("retrieval.search.",),
    "SQL": ("app.store.",),
}

_INTERVAL: Seconds = 0.0005
_WARM_UP = 5

Times = dict[str, Seconds]


def time_index(folder: Path, labels: Path | None, preset: str) -> tuple[Times, Seconds]:
    """The processor time of each stage outside the workers, and that of all processes together."""
    sampler = Sampler(COMMAND, interval=20 * _INTERVAL, clock=time.process_time)
    before = sum(os.times()[:4])
    with sampler.running(), redirect_stdout(io.StringIO()):
        index(folder, [labels] if labels else None, preset=preset)
    return _each(sampler, COMMAND, 1), sum(os.times()[:4]) - before


def time_analysis(recipe: Recipe, clips: Sequence[Path]) -> Times:
    analyse_file(recipe, str(clips[0]), float("inf"))
    sampler = Sampler(ANALYSIS, interval=_INTERVAL, clock=time.process_time)
    with sampler.running():
        for clip in clips:
            analyse_file(recipe, str(clip), float("inf"))
    return _each(sampler, ANALYSIS, len(clips))


def time_searches(product: Product, searcher: Searcher, clips: Sequence[Path]) -> tuple[Times, Seconds]:
    """The mean time of each stage of a search in this process, and that of a whole search over HTTP."""
    sampler, whole = Sampler(SEARCH, interval=_INTERVAL), 0.0
    with product.serving() as client:
        for clip in clips[:_WARM_UP]:
            client.search(LIBRARY, clip)
            searcher.find(LIBRARY, Options(), files=[clip])
        for clip in clips:
            birdnet.embed(clip)
            began = time.perf_counter()
            client.search(LIBRARY, clip)
            whole += time.perf_counter() - began
            birdnet.embed(clip)
            with sampler.running():
                searcher.find(LIBRARY, Options(), files=[clip])
    return _each(sampler, SEARCH, len(clips)), whole / len(clips)


def _each(sampler: Sampler, stages: Stages, count: int) -> Times:
    return {title: sampler.seconds[title] / count for title in stages if title in sampler.seconds}


def table(heading: str, times: Mapping[str, Seconds], *, rest: str, whole: Seconds) -> str:
    rows = [*times.items(), (rest, whole - sum(times.values())), ("**In all**", whole)]
    cells = ([title, f"{1000 * seconds:.2f} ms", f"{seconds / whole:.0%}"] for title, seconds in rows)
    return markdown([heading, "Time", "Share"], cells)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--clips", type=int, default=500, help="how many to analyse again, stage by stage")
    parser.add_argument("--queries", type=int, default=150)
    options = parser.parse_args()
    birdnet.model_path()
    warm_up(options.preset)
    with scratch_folder() as scratch:
        product = Product(scratch / "store", options.preset)
        environment = product.environment
        os.environ.clear()
        os.environ.update(environment)
        labels = options.labels and write_partial_labels(
            options.folder, options.labels, scratch / "labels.csv", unlabelled=50, seed=options.seed
        )
        command, whole_index = time_index(options.folder, labels, options.preset)
        with open_store() as store, threadpool_limits(1):
            searcher = local_searcher(store)
            with product.serving() as client:
                names = sorted(sound.path for sound in client.sounds(LIBRARY))
            clips = [options.folder / name for name in sample(names, None, options.seed)]
            analysis = time_analysis(searcher.loaded(LIBRARY).recipe, clips[: options.clips])
            search, whole_search = time_searches(product, searcher, clips[: options.queries])
    indexing = analysis | {title: seconds / len(clips) for title, seconds in command.items()}
    rest = "Starting workers, and handing over to them"
    print(table("Indexing one clip", indexing, rest=rest, whole=whole_index / len(clips)), end="\n\n")
    rest = "HTTP, and handing over between threads and processes"
    print(table("One HTTP search", search, rest=rest, whole=whole_search), end="\n\n")
    print(
        f"{len(clips):,} sounds, preset `{options.preset}`. Indexing is processor time, summed over all cores; "
        f"a search is elapsed time, the mean of {len(clips[: options.queries])}. {hardware()}."
    )


if __name__ == "__main__":
    run(main)
