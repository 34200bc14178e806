"""A library at a glance: what to label next, its map, and its duplicates."""

import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from app.searching import Loaded, Searcher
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
        self._locks = {"map": threading.Lock(), "duplicates": threading.Lock()}

    def review(self, name: str, limit: int) -> View:
        model, sounds = self._searcher.loaded(name).model, self._searcher.roster(name).sounds
        labelled = {id_ for id_, sound in sounds.items() if sound["label_source"] == "given"}
        ids = (id_ for id_ in worth_labelling(model, labelled=labelled) if id_ in sounds)
        items = [sounds[id_] | {"reason": "uncertain" if sounds[id_]["label"] else "new"} for id_ in islice(ids, limit)]
        suspects = (sound for sound in sounds.values() if sound["suggestion"])
        for place, sound in enumerate(islice(suspects, limit), 1):
            items.insert(place * SUSPECT_EVERY - 1, sound | {"reason": "suspect"})
        return {"items": items[:limit]}

    def map(self, name: str) -> View:
        loaded, sounds = self._searcher.loaded(name), self._searcher.roster(name).sounds
        place = partial(lay_out, run=partial(self._run, embed))
        positions = self._remembered("map", name, loaded, lambda: place(loaded.model).round(5))
        shown = np.isin(loaded.model.keys, list(sounds))
        ids = loaded.model.keys[shown].tolist()
        labels = sorted({sounds[id_]["label"] for id_ in ids} - {None})
        numbers = {label: number for number, label in enumerate(labels)}
        return {
            "ids": ids,
            "x": positions[shown, 0].tolist(),
            "y": positions[shown, 1].tolist(),
            "labels": labels,
            "label": [numbers.get(sounds[id_]["label"], -1) for id_ in ids],
            "given": [sounds[id_]["label_source"] == "given" for id_ in ids],
        }

    def duplicates(self, name: str) -> View:
        loaded, roster = self._searcher.loaded(name), self._searcher.roster(name)
        found = self._remembered("duplicates", name, loaded, lambda: duplicate_groups(loaded.model))
        digests = {id_: details.content_hash for id_, details in roster.details.items()}
        # Files of equal bytes always belong together, even those with no peaks to compare.
        leaders = {digests[id_]: f"{ids[0]}" for ids in found for id_ in ids if id_ in digests}
        groups = defaultdict(list)
        for id_, sound in sorted(roster.sounds.items(), key=lambda item: item[1]["path"]):
            groups[leaders.get(digests[id_], digests[id_])].append(sound)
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
