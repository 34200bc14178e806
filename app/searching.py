"""Answering searches from a library's published model, for the command line and the API alike."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from app.indexing.fitting import model_path, needs_fit
from app.paths import content_hash, stamp_of
from app.store import analyses, catalogue, libraries
from app.store.catalogue import SoundFile, View
from app.store.database import Store
from app.store.libraries import Library
from app.workers.tasks import Recipe, analyse_query, embed_text
from retrieval.errors import RetrievalError
from retrieval.model import LibraryModel
from retrieval.preset import Preset
from retrieval.search import search, search_text
from retrieval.types import Ranking, Seconds, Window

_MODELS_KEPT = 8


@dataclass(frozen=True)
class Options:
    """``start`` and ``end`` choose a part of the query."""

    limit: int = 20
    every_hit: bool = False
    start: Seconds | None = None
    end: Seconds | None = None

    def __post_init__(self) -> None:
        if not all(math.isfinite(time) and time >= 0 for time in (self.start, self.end) if time is not None):
            raise InvalidInputError("start and end are in seconds, from 0")
        if self.end is not None and self.end <= (self.start or 0):
            raise InvalidInputError("end must come after start")


@dataclass(frozen=True)
class Loaded:
    path: Path
    recipe: Recipe
    analysis_key: str
    model: LibraryModel


def indexed_file(store: Store, name: str, sound_id: int) -> SoundFile:
    """A sound's file, provided that it still holds what was indexed."""
    with store.read() as db:
        library = libraries.get(db, name)
        file = catalogue.sound_file(db, library, sound_id, store.uploads_dir(library.uid))
    try:
        stamp = stamp_of(file.location.stat())
        if stamp == file.stamp or (stamp[0] == file.stamp[0] and content_hash(file.location) == file.content_hash):
            file.location.open("rb").close()
            return file
    except OSError as error:
        raise NotFoundError(f"{file.path} cannot be read: {error.strerror}") from error
    raise NotFoundError(f"{file.path} has changed since it was indexed; index its folder again")


class Searcher:
    """Keeps models in memory and notices new ones. Safe to share between threads.

    ``run(function, *args)`` makes a call wherever audio may be decoded. ``refit(name, wait=...)`` brings a model up to
    date, and is asked to wait only when there is no older model to use meanwhile.
    """

    def __init__(self, store: Store, *, run: Callable[..., Any], refit: Callable[..., None]) -> None:
        self._store = store
        self._run = run
        self._refit = refit
        self._models: OrderedDict[str, Loaded] = OrderedDict()
        self._loading = threading.Lock()

    def by_file(self, name: str, path: Path, options: Options) -> View:
        loaded = self.loaded(name)
        return self._rank(partial(search, loaded.model, self._analyse(loaded, path, options)), options)

    def by_text(self, name: str, text: str, options: Options) -> View:
        loaded = self.loaded(name)
        return self._rank(partial(search_text, loaded.model, self._run(embed_text, loaded.recipe, text)), options)

    def by_sound(self, name: str, sound_id: int, options: Options) -> View:
        """Search with one of the library's own sounds. Only a range of it needs its file."""
        loaded = self.loaded(name)
        query: list[Window] = []
        if options.start is None and options.end is None:
            with self._store.read() as db:
                library = libraries.get(db, name)
                file = catalogue.sound_file(db, library, sound_id, self._store.uploads_dir(library.uid))
                if file.duration > (limit := self._store.settings.max_query_seconds):
                    raise TooLargeError(f"{file.path} is longer than {limit:g} s; choose a part with start and end")
                query = list(analyses.windows_of(db, loaded.analysis_key, file.content_hash))
        query = query or self._analyse(loaded, indexed_file(self._store, name, sound_id).location, options)
        answer = self._rank(partial(search, loaded.model, query), options)
        answer["results"].sort(key=lambda result: (-result["score"], result["id"] != sound_id))
        return answer

    def preload(self, library: Library) -> None:
        if len(self._models) < _MODELS_KEPT:
            self._load(library)

    def forget(self, name: str) -> None:
        with self._loading:
            self._models.pop(name, None)

    def _analyse(self, loaded: Loaded, path: Path, options: Options) -> list[Window]:
        limit = self._store.settings.max_query_seconds
        windows: list[Window] = self._run(analyse_query, loaded.recipe, path, options.start or 0.0, options.end, limit)
        return windows

    def loaded(self, name: str) -> Loaded:
        """The newest model of a library that is ready, which is fitted first if there is none."""
        asked = False
        while True:
            with self._store.read() as db:
                library = libraries.get(db, name)
            if loaded := self._load(library):
                if library.model_revision == library.revision or asked:
                    return loaded
            elif not needs_fit(self._store, library):
                raise ConflictError(f"the library {name!r} has no sounds: it is not indexed yet, or all are missing")
            self._refit(name, wait=loaded is None)
            asked = True

    def _load(self, library: Library) -> Loaded | None:
        if (loaded := self._models.get(library.name)) and loaded.path.name == library.model_file:
            return loaded
        with self._loading:
            if (path := model_path(self._store, library)) is None or library.model_preset is None:
                return None
            if (loaded := self._models.get(library.name)) and loaded.path == path:
                return loaded
            try:
                model = LibraryModel.load(path)
            except (FileNotFoundError, RetrievalError):  # Replaced a moment ago, or damaged: either way, not needed.
                path.unlink(missing_ok=True)
                return None
            recipe = Recipe(library.model_preset, self._store.settings.cache_dir)
            loaded = Loaded(path, recipe, Preset.from_json(recipe.preset).analysis_key, model)
            self._models[library.name] = loaded
            self._models.move_to_end(library.name)
            if len(self._models) > _MODELS_KEPT:
                self._models.popitem(last=False)
            return loaded

    def _rank(self, rank: Callable[..., Ranking], options: Options) -> View:
        wanted = options.limit
        while True:  # A model that lags behind the store may offer sounds that have gone missing since.
            ranking = rank(limit=wanted, every_hit=options.every_hit)
            with self._store.read() as db:
                sounds = catalogue.present(db, {hit.key for hit in ranking.hits})
            hits = [hit for hit in ranking.hits if hit.key in sounds]
            if len(hits) >= options.limit or len(ranking.hits) < wanted:
                break
            wanted *= 4
        return {
            "query": {
                "category": ranking.category,
                "labels": [{"label": label, "probability": probability} for label, probability in ranking.labels],
            },
            "results": [
                sounds[hit.key] | {"score": hit.score, "start": hit.start, "end": hit.end, "channels": hit.channels}
                for hit in hits[: options.limit]
            ],
        }
