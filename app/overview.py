"""A library at a glance: what to label next, its map, and its duplicates."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from app.roster.columns import UNKNOWN
from app.searching import Loaded, Searcher
from app.store import catalogue
from app.store.catalogue import View
from retrieval.duplicates import duplicate_groups
from retrieval.layout import embed, lay_out
from retrieval.review import worth_labelling

SUSPECT_EVERY = 4
"""While there are suspect labels, every fourth place in the review queue goes to one."""

_RESULTS_KEPT = 8


class Overview:
    """``run(function, *args)`` makes a slow call wherever it does not hold up searches."""

    def __init__(self, searcher: Searcher, *, run: Callable[..., Any]) -> None:
        self._searcher = searcher
        self._run = run
        self._results: dict[tuple[str, str], tuple[int, Any]] = {}
        self._digests: tuple[object, dict[int, str]] | None = None
        self._locks = {"map": threading.Lock(), "duplicates": threading.Lock()}

    def review(self, name: str, limit: int) -> View:
        model = self._searcher.loaded(name).model
        with self._searcher.roster(name) as roster:
            ranked, best = worth_labelling(model, labelled=roster.labelled()), list[View]()
            while ids := list(islice(ranked, limit - len(best))):  # The model may know of sounds that are now missing.
                best += catalogue.in_order(roster.db, ids)
            suspects = catalogue.in_order(roster.db, roster.suspects()[:limit].tolist())
        items = [sound | {"reason": "uncertain" if sound["label"] else "new"} for sound in best]
        for place, sound in enumerate(suspects, 1):
            items.insert(place * SUSPECT_EVERY - 1, sound | {"reason": "suspect"})
        return {"items": items[:limit]}

    def map(self, name: str) -> View:
        """Every column but ``labels`` is an array."""
        loaded = self._searcher.loaded(name)
        place = partial(lay_out, run=partial(self._run, embed))
        positions = self._remembered("map", name, loaded, lambda: place(loaded.model).round(5))
        with self._searcher.roster(name) as roster:
            present, names, label, given = roster.shown_labels()
        shown = np.isin(loaded.model.keys, present)
        rows = np.searchsorted(present, ids := loaded.model.keys[shown])
        used = np.setdiff1d(label[rows], [UNKNOWN])
        return {
            "ids": ids,
            "x": positions[shown, 0],
            "y": positions[shown, 1],
            "labels": [names[number] for number in used],
            "label": np.where(label[rows] == UNKNOWN, UNKNOWN, np.searchsorted(used, label[rows])),
            "given": given[rows],
        }

    def duplicates(self, name: str) -> View:
        loaded = self._searcher.loaded(name)
        found = self._remembered("duplicates", name, loaded, lambda: duplicate_groups(loaded.model))
        with self._searcher.roster(name) as roster:
            version = roster.library.uid, roster.file_versions, found
            if (kept := self._digests) is None or kept[0] != version:
                kept = self._digests = (
                    version,
                    catalogue.contents(roster.db, roster.library, chain.from_iterable(found)),
                )
            digests = kept[1]
            sounds = catalogue.in_order(roster.db, sorted(digests))
        # Files of equal bytes always belong together, even those with no peaks to compare.
        leaders = {digests[id_]: f"{ids[0]}" for ids in found for id_ in ids if id_ in digests}
        groups = defaultdict(list)
        for sound in sorted(sounds, key=lambda sound: sound["path"]):
            groups[leaders.get(digests[sound["id"]], digests[sound["id"]])].append(sound)
        return {
            "groups": [
                {
                    "kind": "identical" if len({digests[s["id"]] for s in group}) == 1 else "same recording",
                    "sounds": group,
                }
                for group in groups.values()
                if len(group) > 1
            ]
        }

    def _remembered(self, kind: str, name: str, loaded: Loaded, work: Callable[[], Any]) -> Any:
        """Labels change neither result, so each is kept for as long as the library has the same sounds."""
        model = loaded.model
        version = hash((loaded.analysis_key, model.contents))
        with self._locks[kind]:
            kept = self._results.pop((kind, name), None)
            self._results[kind, name] = kept if kept and kept[0] == version else (version, work())
            if len(self._results) > _RESULTS_KEPT:
                del self._results[next(iter(self._results))]
            return self._results[kind, name][1]
