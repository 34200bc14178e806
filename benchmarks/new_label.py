"""How long a new label takes to show in search results, with the refit: python -m benchmarks.new_label FOLDER

The library is indexed, and a server started. Each round gives one sound a label that the library has never had, and
times a search with that sound that the refitted model answers. Round 1 follows the server's start.
"""

import time

from app.client import Client
from benchmarks.common import hardware, markdown, parser_for, run, sample
from benchmarks.product import LIBRARY, Product, scratch_folder

_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 600


def measure(client: Client, sound_id: int | str, label: str) -> tuple[float, float]:
    """Seconds until a search shows the label on its sound, and until one is answered by a model that knows it."""
    began = time.perf_counter()
    client.label(LIBRARY, sound_id, label)
    if label not in [result.label for result in client.similar(LIBRARY, sound_id).results]:
        raise SystemExit(f"the sound {sound_id} did not show its new label")
    shown = time.perf_counter() - began
    while not client.library(LIBRARY).up_to_date:
        if time.perf_counter() - began > _PATIENCE_SECONDS:
            raise SystemExit("the library was not refitted")
        time.sleep(_POLL_SECONDS)
    client.similar(LIBRARY, sound_id)  # The first search with a new model loads it.
    return shown, time.perf_counter() - began


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with scratch_folder() as scratch:
        product = Product(scratch, args.preset)
        product.index(args.folder, args.labels)
        with product.serving() as client:
            ids = [str(sound.id) for sound in client.sounds(LIBRARY)]
            chosen = enumerate(sample(ids, args.rounds, args.seed), 1)
            rows = [(number, *measure(client, id_, f"new label {number}")) for number, id_ in chosen]
    print(f"{len(ids)} sounds, preset {args.preset}; {hardware()}\n")
    headings = ["round", "shown on the sound (s)", "searched with the refitted model (s)"]
    print(markdown(headings, [(number, f"{shown:.2f}", f"{fitted:.2f}") for number, shown, fitted in rows]))


if __name__ == "__main__":
    run(main)
