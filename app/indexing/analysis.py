"""Hash new and changed files, and have workers analyse the contents that the store has not seen."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from app.errors import AudioError, ClusterError, SoundalikeError, TooLargeError, WorkerError
from app.indexing.fitting import warm_up
from app.indexing.report import Progress
from app.indexing.scan import unreadable
from app.paths import base_name, content_hash, shown, stamp_of
from app.settings import MIB
from app.store import analyses
from app.store.analyses import Analysis, Facts
from app.store.database import Store
from app.store.files import Skip, Stamp, texts
from app.store.libraries import Library, PresetChoice
from app.workers.pool import LocalPool, Pool
from app.workers.tasks import Reading, Recipe, Text, analyse_file, describe_file
from retrieval.errors import RetrievalError
from retrieval.preset import Preset

_BRIEF_BYTES = 2 * MIB
_LOOKUP_FILES, _LOOKUP_BYTES = 64, 8 * MIB
_SAVE_SECONDS = 1.0
# Enough queued to keep workers busy while this process writes, and little enough to be in the page cache still.
_AHEAD_FILES = 512
_AHEAD_BYTES = 256 * MIB


@dataclass
class Examined:
    """By absolute path: the content hash and text of each usable file, and the skipped files."""

    hashes: dict[str, str] = field(default_factory=dict)
    texts: dict[str, Text] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)


class _File(NamedTuple):
    location: str
    stamp: Stamp
    digest: str


class Examiner:
    """Analyses are saved as they arrive, under their content's hash, so an interrupted run loses about a second."""

    def __init__(self, store: Store, library: Library, choice: PresetChoice, progress: Progress) -> None:
        self._store = store
        self._library = library
        self._key = choice.analysis_key
        self._recipe = Recipe(choice.preset, store.settings.cache_dir)
        self._progress = progress
        self._cleanup = ExitStack()
        self._outcome = Examined()
        self._finished: SimpleQueue[tuple[_File, Future[Any]]] = SimpleQueue()
        self._analysed: set[str] = set()
        self._texts: dict[tuple[str, str], tuple[str | None, tuple[str, ...]]] = {}
        self._twins: dict[str, list[_File]] = {}
        self._unsaved: dict[str, Analysis] = {}
        self._saved_at = time.monotonic()
        self._running = self._running_bytes = 0

    def examine(self, files: Mapping[str, Stamp]) -> Examined:
        self._total = len(files)
        with self._cleanup:
            try:
                for batch in self._hashed(files):
                    self._look_up({file.digest for file in batch} - self._analysed)
                    for file in batch:
                        self._dispatch(file)
                    self._collect(until_idle=False)
                self._collect(until_idle=True)
            except (KeyboardInterrupt, ClusterError):
                self._save()
                raise
        self._save()
        return self._outcome

    def _hashed(self, files: Mapping[str, Stamp]) -> Iterator[list[_File]]:
        """A few at a time, so that the store is asked neither for each file nor for all that it holds."""
        batch: list[_File] = []
        for location, stamp in files.items():
            try:
                batch.append(_File(location, stamp, content_hash(location)))
            except OSError as error:
                self._outcome.skipped[location] = unreadable(error)
            if len(batch) == _LOOKUP_FILES or sum(file.stamp[0] for file in batch) >= _LOOKUP_BYTES:
                yield batch
                batch = []
        yield batch

    def _look_up(self, digests: set[str]) -> None:
        with self._store.read() as db:
            if stored := analyses.facts(db, self._key, digests):
                self._analysed.update(stored)
                self._texts |= texts(db, self._library, list(stored))

    @cached_property
    def _pool(self) -> Pool:
        """Where contents are analysed."""
        settings = self._store.settings
        if settings.scheduler:
            from app.workers.cluster import ClusterPool

            cluster = ClusterPool(settings.scheduler, self._recipe, wait_seconds=settings.scheduler_wait_seconds)
            return self._cleanup.enter_context(cluster)
        from retrieval.analysis import prepare

        prepare(Preset.from_json(self._recipe.preset), settings.cache_dir)
        return self._local_pool

    @cached_property
    def _local_pool(self) -> Pool:
        settings = self._store.settings
        return self._cleanup.enter_context(LocalPool(settings.processes, stall_seconds=settings.stall_seconds))

    def _analyse(self, file: _File) -> Future[Reading]:
        settings = self._store.settings
        limit, brief = settings.max_sound_seconds, file.stamp[0] < _BRIEF_BYTES
        if settings.scheduler:
            from app.workers.node import SharedFile, analyse_shared_file

            shared = SharedFile(file.location, file.digest)
            return self._pool.submit(analyse_shared_file, self._recipe, shared, limit, brief=brief)
        return self._pool.submit(analyse_file, self._recipe, file.location, limit, brief=brief)

    def _dispatch(self, file: _File) -> None:
        future: Future[Any]
        if file.digest in self._twins:
            self._twins[file.digest].append(file)
            return
        if file.digest not in self._analysed:
            self._twins[file.digest] = []
            future = self._analyse(file)
        elif (text := self._texts.get((file.digest, base_name(file.location)))) is None:
            future = self._local_pool.submit(describe_file, file.location, brief=True)
        else:
            self._outcome.hashes[file.location] = file.digest
            self._outcome.texts[file.location] = Text(*text)
            return
        self._running += 1
        self._running_bytes += file.stamp[0]
        future.add_done_callback(lambda done: self._finished.put((file, done)))

    def _collect(self, *, until_idle: bool) -> None:
        """Take in what has finished, waiting while too much (or, with ``until_idle``, anything) is under way."""
        while True:
            wait = self._running > 0 and (until_idle or self._is_far_ahead())
            if wait:  # A fit follows, and its slow imports are best paid for while there is nothing else to do.
                warm_up()
            with suppress(Empty):
                self._receive(*self._finished.get(block=wait, timeout=_SAVE_SECONDS))
            if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                self._save()
            self._progress("analysing", len(self._outcome.hashes) + len(self._outcome.skipped), self._total)
            if not wait and self._finished.empty():
                return

    def _is_far_ahead(self) -> bool:
        crowded = self._running >= _AHEAD_FILES or self._running_bytes >= _AHEAD_BYTES
        return crowded and self._running > self._pool.size

    def _receive(self, file: _File, future: Future[Any]) -> None:
        self._running -= 1
        self._running_bytes -= file.stamp[0]
        try:
            if stamp_of(Path(file.location).stat()) != file.stamp:
                raise WorkerError("the file changed while it was being read")
            result = future.result()
        except (RetrievalError, ClusterError):
            raise
        except (SoundalikeError, OSError, RuntimeError) as error:
            self._outcome.skipped[file.location] = _skip(error, file.stamp)
        else:
            if isinstance(result, Reading):
                facts = Facts(result.duration, result.category, result.media_type)
                self._unsaved[file.digest] = Analysis(facts, result.warnings, result.windows)
                self._analysed.add(file.digest)
                result = result.text
            self._outcome.hashes[file.location] = file.digest
            self._outcome.texts[file.location] = result
        for twin in self._twins.pop(file.digest, ()):
            self._dispatch(twin)

    def _save(self) -> None:
        if self._unsaved:
            with self._store.write() as db:
                analyses.add(db, self._library, self._key, self._unsaved)
            self._unsaved.clear()
        self._saved_at = time.monotonic()


def _skip(error: Exception, stamp: Stamp) -> Skip:
    """Only a verdict on the content itself is remembered. Anything else, a limit included, may pass."""
    if isinstance(error, OSError):
        return unreadable(error)
    reason = shown(" ".join(str(error).split()))
    if isinstance(error, AudioError):
        return Skip(reason, stamp)
    return Skip(reason if isinstance(error, TooLargeError) else f"could not be analysed: {reason}")
