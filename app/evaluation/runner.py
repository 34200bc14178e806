"""Run trials against a service, over HTTP alone."""

import csv
import secrets
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from app.client import MAX_RESULTS, Client, Report, Result
from app.errors import AudioError, ServiceError, TooLargeError
from app.evaluation import methods
from app.evaluation.dataset import Item
from app.evaluation.protocol import Trial
from app.evaluation.scoring import Scorer
from retrieval.types import Prediction

BATCH_BYTES = 128 * 2**20
BATCH_FILES = 5000
QUERY_THREADS = 3
_REFUSED_CLIP = (TooLargeError.status, AudioError.status)


def neutral_name(position: int) -> str:
    """All that the service learns about a sound besides its bytes: its place in the shuffled library."""
    return f"{position:07d}.audio"


class Runner:
    """Makes a library for each trial, searches it and removes it.

    ``warn`` receives a name and a reason for each sound that the service could not use. ``leftovers`` names
    the libraries that the service failed to remove.
    """

    def __init__(self, client: Client, *, preset: str | None = None, warn: Callable[[str, str], None]) -> None:
        self._client = client
        self._preset = preset
        self._warn = warn
        self._batch_files = BATCH_FILES
        self._libraries: list[str] = []
        self.leftovers: list[str] = []

    def run(
        self, trials: Sequence[Trial], *, progress: Callable[[str, int, int], None] = lambda *_: None
    ) -> list[Scorer]:
        """Score each trial, telling ``progress`` the stage and the queries done and due. No library outlives this."""
        scorers = []
        done, total = 0, sum(len(trial.queries) for trial in trials)

        def advance(stage: str) -> None:
            nonlocal done
            done += 1
            progress(stage, done, total)

        try:
            for number, trial in enumerate(trials, 1):
                stage = f"evaluating library {number} of {len(trials)}"
                progress(stage, done, total)
                library = f"evaluate-{secrets.token_hex(8)}"
                self._libraries.append(library)
                self._upload(library, trial)
                # The service keeps an analysis only while a library holds its sound, so the last one goes only now.
                self._remove(keep=library)
                scorers.append(self._score(library, trial, partial(advance, stage)))
        finally:
            self._remove()
        return scorers

    def _remove(self, *, keep: str | None = None) -> None:
        for library in [name for name in self._libraries if name != keep]:
            try:
                self._client.delete_library(library)
            except ServiceError as error:
                if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    self.leftovers.append(library)
            self._libraries.remove(library)

    def _upload(self, library: str, trial: Trial) -> None:
        """Send the library in batches, halving them whenever the service finds one too large."""
        items = {neutral_name(position): item for position, item in enumerate(trial.library)}
        done = 0
        while done < len(trial.library):
            batch = range(done, done + _fitting(trial.library[done : done + self._batch_files]))
            try:
                report = self._ingest(library, trial, batch)
            except ServiceError as error:
                if error.status != TooLargeError.status and error.code != TooLargeError.code:
                    raise
                if len(batch) > 1:
                    self._batch_files = len(batch) // 2
                    continue
                self._warn(trial.library[done].name, f"left out: {error}")
                self._batch_files = BATCH_FILES
            else:
                for note in report.skipped:
                    self._warn(items[note.path].name if note.path in items else note.path, f"left out: {note.reason}")
            done = batch.stop

    def _ingest(self, library: str, trial: Trial, batch: range) -> Report:
        with _packed(trial, batch) as (archive, labels):
            job = self._client.ingest(library, [archive], labels=labels, preset=self._preset)
        return self._client.wait(job)

    def _score(self, library: str, trial: Trial, advance: Callable[[], None]) -> Scorer:
        positions = {neutral_name(position): position for position in range(len(trial.library))}
        sounds = list(self._client.sounds(library))
        if strangers := [sound.path for sound in sounds if sound.path not in positions]:
            raise ServiceError(f"the service lists a sound that it was not sent: {strangers[0]!r}", code="bad_answer")
        scorer = Scorer(trial, indexed={positions[sound.path] for sound in sounds})
        scorer.add_predictions(
            {
                positions[sound.path]: Prediction(sound.label, sound.confidence)
                for sound in sounds
                if sound.label_source == "predicted"
            }
        )

        def rank(query: Item) -> list[Result] | ServiceError:
            try:
                found = self._client.search(library, query.path, limit=min(len(sounds), MAX_RESULTS))
            except ServiceError as error:
                if error.status not in _REFUSED_CLIP:
                    raise
                return error
            return found.results

        pool = ThreadPoolExecutor(QUERY_THREADS)
        try:
            for query, results in zip(trial.queries, pool.map(rank, trial.queries), strict=True):
                if isinstance(results, ServiceError):
                    self._warn(query.name, f"left out: {results}")
                else:
                    ranking = [positions[result.path] for result in results]
                    scorer.add_ranking(query, ranking)
                    parts = [result.channels for result in results] if len(results) == len(sounds) else []
                    for method, own in methods.rankings(ranking, parts).items():
                        scorer.add_ranking(query, own, method=method)
                advance()
        finally:
            pool.shutdown(cancel_futures=True)
        return scorer


def _fitting(items: Sequence[Item]) -> int:
    """How many of the first sounds make one batch: at least one."""
    size = 0
    for count, item in enumerate(items):
        size += item.path.stat().st_size
        if count and size > BATCH_BYTES:
            return count
    return len(items)


@contextmanager
def _packed(trial: Trial, batch: range) -> Iterator[tuple[Path, Path | None]]:
    """An archive of some sounds, without their names, folders or dates, and a table of the labels that they keep."""
    with TemporaryDirectory(prefix="soundalike-batch-") as scratch:
        archive, table = Path(scratch, "sounds.zip"), Path(scratch, "labels.csv")
        with zipfile.ZipFile(archive, "w") as packed:
            for position in batch:
                entry = zipfile.ZipInfo(neutral_name(position))
                entry.file_size = trial.library[position].path.stat().st_size
                with trial.library[position].path.open("rb") as source, packed.open(entry, "w") as target:
                    copyfileobj(source, target)
        rows = [(neutral_name(position), trial.given[position]) for position in batch if position in trial.given]
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("filename", "label"), *rows])
        yield archive, table if rows else None
