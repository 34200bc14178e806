"""Time every command and every endpoint on a copy of a data folder whose default library is fitted and has labels.

Commands are timed from start to exit. Endpoints are timed at their first call and then as the median of five more.
Jobs that go through the whole library run once, by one of the two ways, and include the fit that ends them.
"""

import argparse
import json
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from app.client import Client
from app.evaluation.service import temporary_service
from app.labels.spreadsheet import write_csv
from app.paths import shown
from app.store import libraries
from app.store.files import Folders, KnownSound
from benchmarks.common import hardware, markdown, run
from benchmarks.product import LIBRARY, Product, open_store, scratch_folder

READ, ADMIN = f"libraries/{LIBRARY}", f"admin/libraries/{LIBRARY}"
REPEATS = 5
PATIENCE_SECONDS = 3600


class Timings:
    """The table: for each call, its command's time, and its endpoint's first and later times."""

    def __init__(self, product: Product) -> None:
        self._product = product
        self._rows: dict[str, list[str]] = {}

    def command(self, name: str, *arguments: str | Path) -> None:
        self._note(name, 0, self._product.run(*arguments)[0])

    def endpoint(self, name: str, call: Callable[[], object], *, repeats: int = REPEATS) -> None:
        times = []
        for _ in range(1 + repeats):
            began = time.perf_counter()
            call()
            times.append(time.perf_counter() - began)
        self._note(name, 1, times[0])
        if repeats:
            self._note(name, 2, median(times[1:]))

    def table(self) -> str:
        rows = ([name, *cells] for name, cells in self._rows.items())
        return markdown(["Call", "Command, ms", "HTTP first, ms", "HTTP later, ms"], rows)

    def _note(self, name: str, column: int, seconds: float) -> None:
        self._rows.setdefault(name, ["", "", ""])[column] = f"{1000 * seconds:,.0f}"


def present_sounds(data_dir: Path) -> list[KnownSound]:
    with open_store(data_dir) as store, store.read() as db:
        library = libraries.get(db, LIBRARY)
        folders = Folders(db, library, store.uploads_dir(library.uid))
        return [sound for sound in folders.sounds() if not sound.missing]


def send(http: httpx.Client, method: str, path: str, *, body: object = None, clip: bytes = b"", **params: Any) -> None:
    files = {"file": clip} if clip else None
    with http.stream(method, path, params=params, json=body, files=files) as answer:
        if not answer.is_success:
            raise SystemExit(f"{method} {path} failed: {answer.read().decode()}")
        for _ in answer.iter_raw():
            pass


def time_reading(timings: Timings, http: httpx.Client, clip: Path, sound: KnownSound, label: str) -> None:
    get, post = partial(send, http, "GET"), partial(send, http, "POST", clip=clip.read_bytes())
    path, id_ = shown(sound.path), str(sound.id)
    words, folder = Path(path).stem, str(Path(path).parent)
    calls: dict[str, tuple[list[str | Path], Callable[[], None]]] = {
        "Health": ([], partial(get, "../healthz")),
        "Readiness": ([], partial(get, "../readyz")),
        "Metrics": ([], partial(get, "../metrics")),
        "The page": ([], partial(get, "../")),
        "The token": (["token"], partial(get, "admin/token")),
        "List the libraries": (["libraries"], partial(get, "libraries")),
        "A library and its labels": (["labels"], partial(get, READ)),
        "Report": (["report"], partial(get, f"{READ}/report")),
        "A page of sounds": ([], partial(get, f"{READ}/sounds", cursor=id_)),
        "A page of one label": ([], partial(get, f"{READ}/sounds", label=label)),
        "A page of suspects": ([], partial(get, f"{READ}/sounds", suspect=True)),
        "A page of missing sounds": ([], partial(get, f"{READ}/sounds", missing=True)),
        "One sound (the command finds it by name)": (["label", path], partial(get, f"{READ}/sounds/{id_}")),
        "Search by a clip": (["search", clip], partial(post, f"{READ}/search")),
        "With a filter": (["search", clip, "--folder", folder], partial(post, f"{READ}/search", folder=folder)),
        "Search by a sound": (["search", "--like", id_], partial(get, f"{READ}/sounds/{id_}/similar")),
        "Search by keywords": (["search", "--keywords", words], partial(get, f"{READ}/search", keywords=words)),
        "By a clip and keywords": ([], partial(post, f"{READ}/search", keywords=words)),
        "Classify": (["classify", clip], partial(post, f"{READ}/classify")),
        "Review queue": (["review"], partial(get, f"{READ}/review")),
        "Map": ([], partial(get, f"{READ}/map")),
        "Duplicates": (["duplicates"], partial(get, f"{READ}/duplicates")),
        "Play a query": ([], partial(post, "clip")),
        "Spectrogram of a query": ([], partial(post, "spectrogram")),
    }
    for name, (arguments, call) in calls.items():
        if arguments:
            timings.command(name, *arguments)
        timings.endpoint(name, call)
    timings.command("Export labels", "export")
    timings.endpoint("Export labels", partial(get, f"{READ}/labels"), repeats=0)


def time_an_upload(timings: Timings, http: httpx.Client, client: Client, clip: Path, scratch: Path) -> None:
    """The upload also gives the calls that need audio a sound that has some."""
    get, upload = partial(send, http, "GET"), scratch / f"benchmarked{clip.suffix}"
    shutil.copy(clip, upload)
    timings.endpoint(
        "Upload one sound, until searchable", lambda: client.wait(client.ingest(LIBRARY, upload)), repeats=0
    )
    by_name = partial(client.search, LIBRARY, keywords=upload.stem)
    timings.endpoint("Keywords after the upload", by_name, repeats=0)
    id_ = by_name().results[0].id
    timings.endpoint("A sound's file", partial(get, f"{READ}/sounds/{id_}/audio"))
    timings.endpoint("A sound's spectrogram", partial(get, f"{READ}/sounds/{id_}/spectrogram"))
    timings.command("Cut", "cut", str(id_), "--output", scratch / "cut.wav")
    timings.endpoint("Cut", partial(get, f"{READ}/sounds/{id_}/clip", download=True))


def time_edits(timings: Timings, http: httpx.Client, sound: KnownSound, label: str) -> None:
    """The server fits in the background meanwhile, as it does for a user."""
    post, own = partial(send, http, "POST"), f"{ADMIN}/sounds/{sound.id}"
    numbers, renamed = count(), [label]

    def set_label() -> None:
        send(http, "PUT", f"{own}/label", body={"label": f"new {next(numbers)}"})

    def rename() -> None:
        renamed.append(f"renamed {next(numbers)}")
        post(f"{ADMIN}/labels/rename", body={"label": renamed[-2], "to": renamed[-1]})

    timings.command("Set a label", "label", shown(sound.path), "new", "--no-fit")
    timings.command("Reject a label", "label", str(sound.id), label, "--reject", "--no-fit")
    timings.command("Rename a label", "rename", label, "renamed", "--no-fit")
    timings.command("Undo a renaming", "undo", "--no-fit")
    review = partial(send, http, "GET", f"{READ}/review")
    timings.endpoint("Review queue after a renaming", review, repeats=0)
    timings.endpoint("Set a label", set_label)
    timings.endpoint("Review queue after a label", review, repeats=0)
    timings.endpoint("Reject a label", partial(post, f"{own}/reject", body={"label": label}))
    timings.endpoint("Rename a label", rename)
    timings.endpoint("Undo a renaming", partial(post, f"{ADMIN}/undo"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path, help="a query")
    parser.add_argument("--data-dir", type=Path, required=True, help="it is copied, and never changed")
    options = parser.parse_args()
    with scratch_folder() as scratch:
        product = Product(shutil.copytree(options.data_dir, scratch / "data"))
        sounds, timings = present_sounds(product.data_dir), Timings(product)
        sound, archive, table = sounds[len(sounds) // 2], scratch / "backup.zip", scratch / "every.csv"
        product.search(options.clip)  # This brings the model up to date, if need be.
        counts = json.loads(product.run("labels", "--json")[1])["labels"]
        if not (names := [row["label"] for row in sorted(counts, key=lambda row: -row["given"])]):
            raise SystemExit("the library needs some labels")
        with (
            temporary_service(environment={"SOUNDALIKE_DATA_DIR": str(product.data_dir)}) as service,
            Client(service.url, token=service.token) as client,
            httpx.Client(base_url=f"{service.url}/v1/", timeout=PATIENCE_SECONDS, trust_env=False) as http,
        ):
            http.headers["Authorization"] = f"Bearer {service.token}"
            time_reading(timings, http, options.clip, sound, names[0])
            timings.command("Re-scan, nothing changed", "index", sound.folder)
            time_an_upload(timings, http, client, options.clip, scratch)
            timings.command("Back up", "backup", archive)
            timings.command("Restore and fit", "restore", archive, "--library", "restored")
            timings.endpoint("Delete a library", partial(client.delete_library, "restored"), repeats=0)
            time_edits(timings, http, sound, names[0])
        rows = ((shown(each.path), names[each.id % len(names)]) for each in sounds)
        table.write_bytes(write_csv(("filename", "label"), rows))
        timings.command("Import a label for every sound, and fit", "index", sound.folder, "--labels", table)
        timings.command("Prune", "prune")
        timings.command("Delete a library", "delete", LIBRARY, "--yes")
    print(timings.table())
    print(f"\n{len(sounds):,} sounds. {hardware()}.")


if __name__ == "__main__":
    run(main)
