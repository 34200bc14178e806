"""A library of any size, made from a folder of labelled clips.

It begins with the clips themselves. *Mixes* are really analysed: a clip at another speed, shifted and filtered, with
another clip and noise beneath it. The rest are *variations* made without audio: a mix's features are blended with
another's and perturbed, and its peaks are stretched in time and frequency. Every sound is one window.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
import soxr
from scipy.io import wavfile
from scipy.signal import lfilter

from app.evaluation.dataset import Item
from app.indexing.presets import choose_preset
from app.settings import load_settings
from app.store import analyses, files, labels, libraries
from app.store.analyses import Analysis, Facts
from app.store.database import Store, batches
from app.workers.pool import LocalPool
from app.workers.tasks import Recipe, analyser_for
from benchmarks import common, degrade
from benchmarks.in_process import analyse_all
from benchmarks.product import LIBRARY
from retrieval.analysis import prepare
from retrieval.packing import pack_features, pack_peaks, pack_window, unpack_peaks, unpack_window
from retrieval.peaks import FIRST_BIN, LAST_BIN
from retrieval.preset import load_preset
from retrieval.spectra import RATE
from retrieval.table import Table
from retrieval.types import Array, Window

PRESET = load_preset("default")


def sounds(items: Sequence[Item], total: int, *, mixes: int, seed: int) -> Iterator[Window]:
    """The first of the windows are those of ``items``."""
    analysed = analyse_all(items, PRESET)
    real = [analysed[item.path][0] for item in items]
    real += _analyse_mixes([item.path for item in items], min(mixes, total - len(real)), seed)
    return islice(chain(real, _variations(real, seed)), total)


def mix(clip: Array, other: Array, random: np.random.Generator, *, seconds: float) -> Array:
    """Vary a clip, keeping at most so many seconds of it."""
    signal = soxr.resample(clip, RATE * 2 ** random.uniform(-0.5, 0.5), RATE, "QQ")
    start = int(np.abs(signal).argmax()) - random.integers(round(seconds * RATE * 0.8))
    signal = lfilter([1, random.uniform(-0.8, 0.8)], [1], signal[max(0, start) :][: round(seconds * RATE)])
    beneath = np.resize(np.roll(other, random.integers(len(other))), len(signal)) / degrade.rms(other)
    beneath = beneath * 10 ** random.uniform(-1.5, -0.2) + random.normal(0, 10 ** random.uniform(-3, -1.3), len(signal))
    mixed = signal + beneath * degrade.rms(signal)
    return np.asarray(mixed * 0.9 / np.abs(mixed).max(), np.float32)


@lru_cache(maxsize=2000)
def signal_of(path: Path) -> Array:
    return common.load(path, RATE)


def analyse_mixes(recipe: Recipe, paths: Sequence[Path], numbers: Sequence[int], seed: int) -> list[Window]:
    """A worker's task."""
    windows: list[Window] = []
    for number in numbers:
        random = np.random.default_rng([seed, number])
        clip, other = signal_of(paths[number % len(paths)]), signal_of(paths[int(random.integers(len(paths)))])
        windows += analyser_for(recipe).analyse([mix(clip, other, random, seconds=5)])
    return windows


def write_mixes(clips: Sequence[Path], files: Sequence[tuple[int, Path]], seconds: float, seed: int) -> None:
    """A worker's task."""
    for number, file in files:
        random = np.random.default_rng([seed, number])
        clip, other = (signal_of(clips[at % len(clips)]) for at in (number, int(random.integers(len(clips)))))
        file.parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(file, RATE, (mix(clip, other, random, seconds=seconds) * 32767).astype(np.int16))


def _analyse_mixes(paths: Sequence[Path], total: int, seed: int) -> list[Window]:
    settings = load_settings()
    recipe = Recipe(prepare(PRESET, settings.cache_dir).to_json(), settings.cache_dir)
    with LocalPool(settings.processes) as pool:
        pending = [pool.submit(analyse_mixes, recipe, paths, numbers, seed) for numbers in batches(range(total), 100)]
        return [window for future in pending for window in future.result()]


def _variations(windows: Sequence[Window], seed: int) -> Iterator[Window]:
    random, table = np.random.default_rng(seed), Table.of([window] for window in windows)
    features, peaks = table.features[:], unpack_peaks(table.peaks.take(slice(None)))
    spread, noise = 0.3 * features.std(axis=0), random.standard_normal(1 << 22, np.float32)
    edges = np.cumsum([width for width, _ in table.features.layout])[:-1]
    for number in count():
        own, other, share = number % len(windows), random.integers(len(windows)), random.uniform(0, 0.4)
        blend = (1 - share) * features[own] + share * features[other]
        blend += spread * noise[random.integers(len(noise) - len(spread)) :][: len(spread)]
        parts = zip(np.split(blend, edges), table.features.layout, strict=True)
        # Peaks that were only a little stretched would still be those of the same recording.
        stretch = 2 ** (random.uniform(0.1, 0.5, 2) * (-1, random.choice((-1, 1))))
        moved = (peaks[own] * stretch + random.uniform(0, 2, peaks[own].shape) * (0, 1)).astype(int)
        changed = {
            "features": np.concatenate([pack_features(values, coarse=coarse) for values, (_, coarse) in parts]),
            "peaks": pack_peaks(
                np.column_stack([moved[:, 0], (moved[:, 1] - FIRST_BIN) % (LAST_BIN - FIRST_BIN) + FIRST_BIN])
            ),
        }
        yield replace(windows[own], data=pack_window(unpack_window(windows[own].data) | changed))


def path_of(number: int) -> str:
    return f"set {number % 97}/take {number}.wav"


def fill(store: Store, windows: Iterable[Window], names: Sequence[str]) -> None:
    """Make a library of sounds that have no files. The first have ``names`` for labels."""
    choice = choose_preset(None, PRESET.name, (), store.settings.cache_dir)
    with store.write() as db:
        library = libraries.create(db, LIBRARY, choice)
        folders = files.Folders(db, library, store.uploads_dir(library.uid))
        folder = folders.home("/synthetic/")[0]
    shared = {"folder_id": folder, "size": 0, "mtime_ns": 0, "missing": False, "keywords": []}
    for batch in batches(enumerate(windows)):
        found = {
            hashlib.sha256(b"%d" % number).hexdigest(): Analysis(
                Facts(each.end, each.category, "audio/wav"), [], [each]
            )
            for number, each in batch
        }
        rows = [
            {"content_hash": digest, "path": path_of(number), **analysis.facts._asdict(), **shared}
            for (number, _), (digest, analysis) in zip(batch, found.items(), strict=True)
        ]
        with store.write() as db:
            analyses.add(db, library, choice.analysis_key, found)
            files.add_sounds(db, library, rows)
    with store.write() as db:
        analyses.release(db, library)
        given = {id_: [labels.GivenLabel(name, None, None, labels.MANUAL, "")] for id_, name in enumerate(names, 1)}
        labels.replace(db, library, given)
