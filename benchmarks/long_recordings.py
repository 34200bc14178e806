"""Find clips that were planted in a long recording, and see how memory grows with a recording's length.

Some clips are moved from the library into an hour of pink noise, and each is then searched for with the real command.
For memory, a recording of one hour and one of ten are each indexed alone. They need 1.2 GB of temporary space.
"""

import wave
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from benchmarks.common import hardware, load, markdown, parser_for, run, sample, sound_names
from benchmarks.degrade import pink_noise, rms
from benchmarks.memory import watch_children
from benchmarks.product import Product, copy_sounds, scratch_folder, warm_up
from retrieval.types import Array, Seconds

RATE = 16000
RECORDING = "long-recording.wav"
NOISE_LEVEL = 0.002
TOLERANCE: Seconds = 3
RESULTS = 100
_MINUTE = 60 * RATE


def write_recording(path: Path, minutes: int, planted: Mapping[int, Array], seed: int) -> None:
    """Noise that never repeats, with each signal of ``planted`` added at the sample that is its key."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for minute in range(minutes):
            block = NOISE_LEVEL * pink_noise(_MINUTE, RATE, seed + minute)
            for place, signal in planted.items():
                offset = place - minute * _MINUTE
                part = signal[max(0, -offset) : max(0, _MINUTE - offset)]
                block[max(0, offset) :][: len(part)] += part
            file.writeframes(np.round(np.clip(block, -1, 1) * 32767).astype(np.int16).tobytes())


def plant(clips: list[Path], path: Path, minutes: int, snr: float, seed: int) -> list[Seconds]:
    """Write a recording with each clip at a random place in its own share of it. Returns where each begins."""
    random, share = np.random.default_rng(seed), minutes * _MINUTE // len(clips)
    planted = {}
    for number, clip in enumerate(clips):
        signal = load(clip, RATE)
        audible = np.flatnonzero(np.abs(signal) > np.abs(signal).max() / 1000)
        signal = signal[audible[0] : audible[-1] + 1][: share // 2]
        place = number * share + int(random.integers(share // 2))
        planted[place] = signal * NOISE_LEVEL * 10 ** (snr / 20) / rms(signal)
    write_recording(path, minutes, planted, seed)
    return [place / RATE for place in planted]


def search_table(product: Product, places: Mapping[Path, Seconds]) -> str:
    rows, found = [], 0
    for clip, place in places.items():
        _, results = product.search(clip, RESULTS)
        hits = [(rank, hit["start"] - place) for rank, hit in enumerate(results, 1) if hit["path"] == RECORDING]
        outcome = [hits[0][0], f"{hits[0][1]:+.1f} s"] if hits else [f"over {RESULTS}", ""]
        rows.append([clip.name, f"{place:.1f} s", *outcome])
        found += any(rank == 1 and abs(error) <= TOLERANCE for rank, error in hits)
    table = markdown(["Clip", "Planted at", "Rank of the recording", "Error in `start`"], rows)
    return f"{table}\n\n{found} of {len(places)} came first and within {TOLERANCE} s."


def memory_table(scratch: Path, preset: str, lengths: list[int], seed: int) -> str:
    figures = []
    for number, minutes in enumerate(lengths):
        folder, product = scratch / "alone", Product(scratch / f"store-{number}", preset)
        write_recording(folder / RECORDING, minutes, {}, seed)
        with watch_children() as peaks:
            product.index(folder)
        stored = sum(path.stat().st_size for path in product.data_dir.rglob("*") if path.is_file())
        figures.append(np.array([peaks.worker, peaks.parent, stored]) / 2**20)
    rows = [
        [f"{minutes / 60:g} h", *(f"{size:.0f} MiB" for size in row)]
        for minutes, row in zip(lengths, figures, strict=True)
    ]
    short, long = figures
    rows.append(["Ratio", *(f"{ratio:.2f}" for ratio in long / short)])
    rows.append(
        [
            "Ratio, less the growth in stored results",
            *(f"{ratio:.2f}" for ratio in ((long - long[2] + short[2]) / short)[:2]),
            "",
        ]
    )
    return markdown(["Recording", "Worker's peak", "Parent's peak", "Stored results"], rows)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--clips", type=int, default=10, help="how many to plant")
    parser.add_argument("--snr", type=float, default=20, help="their level above the noise, in dB")
    parser.add_argument("--minutes", type=int, default=60, help="the length of the shorter recording")
    parser.add_argument("--only", choices=["search", "memory"])
    options = parser.parse_args()
    names = sound_names(options.folder)
    with scratch_folder() as scratch:
        if options.only != "memory":
            clips = [options.folder / name for name in sample(names, options.clips, options.seed)]
            moved = {clip.read_bytes() for clip in clips}
            others = [name for name in names if (options.folder / name).read_bytes() not in moved]
            library = copy_sounds(options.folder, others, scratch / "sounds")
            places = plant(clips, library / RECORDING, options.minutes, options.snr, options.seed)
            product = Product(scratch / "store", options.preset)
            _, report = product.index(library, options.labels)
            print(search_table(product, dict(zip(clips, places, strict=True))), end=" ")
            print(f"The library held {report.added:,} sounds; the noise was {options.snr:g} dB below the clips.\n")
        if options.only != "search":
            warm_up(options.preset)
            print(memory_table(scratch, options.preset, [options.minutes, 10 * options.minutes], options.seed), "\n")
    print(f"Preset `{options.preset}`. {hardware()}.")


if __name__ == "__main__":
    run(main)
