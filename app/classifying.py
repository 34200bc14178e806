"""Label a clip from a library, as a whole and along a timeline, for the command line and the API alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import ConflictError, InvalidInputError, NotFoundError
from app.labels import write
from app.searching import Options, Searcher, indexed_file
from app.store import labels, libraries
from app.store.catalogue import View
from app.store.database import Store
from app.store.labels import GivenLabel
from app.store.libraries import Library
from app.workers.scanning import Excerpt, Part, learn_calls, scan
from retrieval.detector import Detector
from retrieval.teaching import BACKGROUND
from retrieval.timeline import label_windows
from retrieval.types import Label, Seconds
from retrieval.windows import LENGTH

MOST_CALL_CLASSES = 32
MOST_CALLS = 240
MARGIN: Seconds = 3.0
"""What is read on each side of a labelled call, to learn its background from."""

_DETECTORS_KEPT = 8
Given = Mapping[int, Sequence[GivenLabel]]


class Classifier:
    """Safe to share between threads. ``run`` is the searcher's: it makes a call wherever audio may be decoded."""

    def __init__(self, store: Store, searcher: Searcher, *, run: Callable[..., Any]) -> None:
        self._store = store
        self._searcher = searcher
        self._run = run
        self._learn = lru_cache(_DETECTORS_KEPT)(partial(run, learn_calls))

    def classify(
        self, name: str, path: Path, *, start: Seconds | None = None, end: Seconds | None = None, threshold: float = 0.5
    ) -> View:
        """Times in the answer count from the start of the file, even if only a part of it is asked for."""
        options = Options(limit=1, start=start, end=end)
        if not 0 < threshold <= 1:
            raise InvalidInputError("the threshold must be above 0 and at most 1")
        loaded = self._searcher.loaded(name)
        with self._store.read() as db:
            library = libraries.get(db, name)
            if not labels.exist(db, library):
                raise ConflictError(
                    f"the library {name!r} has no labels to classify with; label some of its sounds first"
                )
            given = labels.of_library(db, library, only_ranges=True)
            classes = _call_classes(db, library, given)
        whole = self._searcher.by_file(name, path, options)["query"]

        detector, warnings = self._detector(name, given, classes)
        others = set(loaded.model.classes) - {BACKGROUND, *(detector.classes if detector else ())}
        part = Part(path, start or 0.0, end, self._store.settings.max_query_seconds)
        duration, calls, windows = self._run(scan, part, detector, threshold, loaded.recipe if others else None)
        timeline = [
            {"start": round(it.start, 3), "end": round(it.end, 3), "label": it.label, "score": round(it.score, 4)}
            for it in sorted(calls + label_windows(loaded.model, windows, classes=others, threshold=threshold))
        ]
        return {**whole, "duration": round(duration, 3), "timeline": timeline, "warnings": warnings}

    def _detector(self, name: str, given: Given, classes: tuple[str, ...]) -> tuple[Detector | None, list[str]]:
        warnings = []
        excerpts: list[Excerpt] = []
        for sound_id, calls in _choose_calls(given, classes).items():
            try:
                file = indexed_file(self._store, name, sound_id)
            except NotFoundError as error:
                warnings.append(f"some short calls could not be learnt: {error}")
                continue
            for start, end in _around(calls):
                inside = tuple(
                    Label(label.name, first - start, last - start)
                    for label, first, last in _ranges(given[sound_id])
                    if first <= end and last >= start
                )
                excerpts.append(Excerpt(file.location, file.content_hash, start, end, inside))
        return self._learn(tuple(excerpts), classes) if excerpts else None, warnings


def exported(answer: View, form: write.Format) -> str:
    """The timeline of an answer as a label file."""
    return write.WRITERS[form](write.Stretch(it["start"], it["end"], it["label"]) for it in answer["timeline"])


def _ranges(given: Sequence[GivenLabel]) -> Iterator[tuple[GivenLabel, Seconds, Seconds]]:
    return ((label, label.start, label.end) for label in given if label.start is not None and label.end is not None)


def _call_classes(db: Connection, library: Library, given: Given) -> tuple[str, ...]:
    """The classes most of whose labels are ranges shorter than a window: those with the most, if there are too many."""
    every = list(chain.from_iterable(given.values()))
    short = Counter(sorted(label.name for label, start, end in _ranges(every) if end - start < LENGTH))
    counts = labels.counts(db, library, short)
    return tuple([name for name, count in short.most_common() if 2 * count > counts[name]][:MOST_CALL_CLASSES])


def _choose_calls(given: Given, classes: Sequence[str]) -> dict[int, list[tuple[Seconds, Seconds]]]:
    """A bounded sample of short ranges, by sound. The classes take turns, as do the sounds within each class."""
    calls: dict[str, dict[int, list[tuple[int, Seconds, Seconds]]]] = {name: defaultdict(list) for name in classes}
    for sound_id, own in sorted(given.items()):
        for label, start, end in _ranges(own):
            if label.name in calls and end - start < LENGTH:
                calls[label.name][sound_id].append((sound_id, start, end))
    chosen = defaultdict(list)
    for sound_id, start, end in islice(_in_turn([_in_turn([*own.values()]) for own in calls.values()]), MOST_CALLS):
        chosen[sound_id].append((start, end))
    return chosen


def _in_turn(groups: Sequence[Any]) -> Iterator[Any]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _around(calls: Sequence[tuple[Seconds, Seconds]]) -> list[tuple[Seconds, Seconds]]:
    """Widen each range by the margin, and join those that then overlap."""
    joined: list[tuple[Seconds, Seconds]] = []
    for start, end in sorted(calls):
        first, last = joined.pop() if joined and start - MARGIN <= joined[-1][1] else (max(0, start - MARGIN), 0)
        joined.append((first, max(last, end + MARGIN)))
    return joined
