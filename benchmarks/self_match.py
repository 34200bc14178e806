"""How often an indexed clip finds itself, over HTTP, after it has been degraded.

Byte-identical files count as the same clip. A query that the service refuses counts as a miss.
"""

import filecmp
import math
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from pathlib import Path

from app.client import Client
from app.errors import ServiceError
from benchmarks import degrade
from benchmarks.common import load, markdown, parser_for, run, sample
from benchmarks.product import LIBRARY, Product, scratch_folder
from retrieval.types import Array

#: The rate at which clips are degraded: that of the analysis, so that all the added noise is heard.
RATE = 16000
#: Each makes a query from a clip's signal and that of another clip.
QUERIES: dict[str, Callable[[Array, Array], bytes]] = {
    "MP3 at 44.1 kHz, 12 dB quieter": lambda signal, _: degrade.as_quiet_mp3(signal, RATE),
    "The loudest second": lambda signal, _: degrade.as_wav(degrade.loudest_second(signal, RATE), RATE),
    "Band-pass, 300-3,400 Hz": lambda signal, _: degrade.as_wav(degrade.telephone_band(signal, RATE), RATE),
    "Pink noise at 10 dB SNR": lambda signal, _: degrade.as_wav(
        degrade.with_pink_noise(signal, RATE, seed=zlib.crc32(signal.tobytes())), RATE
    ),
    "Overlapped by another clip, as loud": lambda signal, other: degrade.as_wav(
        degrade.overlapped(signal, other), RATE
    ),
}


def ranks_of(client: Client, clip: Path, other: Path, files: Mapping[str, Path]) -> list[float]:
    """The clip's rank for each of ``QUERIES``, or infinity if it is not in the first five. ``files`` go by result."""
    signal, intruder, ranks = load(clip, RATE), load(other, RATE), []
    for make in QUERIES.values():
        try:
            results = client.search(LIBRARY, make(signal, intruder), limit=5).results
        except ServiceError as error:
            if error.status != HTTPStatus.UNPROCESSABLE_ENTITY:
                raise
            results = []
        found = ((rank, files[result.path]) for rank, result in enumerate(results, 1) if result.path in files)
        same = (rank for rank, file in found if filecmp.cmp(file, clip, shallow=False))
        ranks.append(next(same, math.inf))
    return ranks


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--queries", type=int, help="how many clips to try (default: all)")
    options = parser.parse_args()
    with scratch_folder() as scratch:
        product = Product(scratch, options.preset)
        product.index(options.folder, options.labels)
        with product.serving() as client, ThreadPoolExecutor(3) as pool:
            names = sorted(sound.path for sound in client.sounds(LIBRARY))
            files = {name: options.folder / name for name in names}
            clips = [files[name] for name in sample(names, options.queries, options.seed)]
            ranks = list(pool.map(partial(ranks_of, client, files=files), clips, clips[1:] + clips[:1]))
    rows = [
        [query, *(f"{sum(rank <= cut for rank in column) / len(column):.1%}" for cut in (1, 5))]
        for query, column in zip(QUERIES, zip(*ranks, strict=True), strict=True)
    ]
    print(markdown(["Query", "First", "In the first five"], rows))
    print(f"\n{len(clips):,} clips in a library of {len(names):,}, preset `{options.preset}`.")


if __name__ == "__main__":
    run(main)
