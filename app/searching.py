"""Answering searches from a library's published model, for the command line and the API alike."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from app.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from app.indexing.fitting import model_path, needs_fit
from app.paths import content_hash, stamp_of
from app.roster import Filter, Memory, Roster
from app.store import analyses, catalogue, libraries
from app.store.catalogue import SoundFile, View
from app.store.database import Store
from app.store.files import DETACHED
from app.store.libraries import Library
from app.workers.tasks import Recipe, analyse_query, embed_text
from retrieval.errors import RetrievalError
from retrieval.model import LibraryModel
from retrieval.preset import Preset
from retrieval.search import search, search_text
from retrieval.steering import Steering
from retrieval.types import Category, Hit, Ranking, Seconds, Window

MOST_EXAMPLES = 100

_MODELS_KEPT = 8


@dataclass(frozen=True)
class Options:
    """``start`` and ``end`` choose a part of the first example. ``like`` and ``unlike`` are sounds of the library."""

    limit: int = 20
    every_hit: bool = False
    start: Seconds | None = None
    end: Seconds | None = None
    like: Sequence[int] = ()
    unlike: Sequence[int] = ()
    keywords: str | None = None
    filter: Filter = field(default_factory=Filter)

    def __post_init__(self) -> None:
        if len(self.like) + len(self.unlike) > MOST_EXAMPLES:
            raise InvalidInputError(f"a search takes at most {MOST_EXAMPLES} sounds to be like or unlike")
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
    if file.location.is_relative_to(DETACHED):
        raise NotFoundError(f"{file.path} was restored without access to its folder; run `soundalike index` on that")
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
        self._memory = lru_cache(_MODELS_KEPT)(lambda uid: Memory())

    def find(self, name: str, options: Options, *, files: Sequence[Path] = (), text: str | None = None) -> View:
        """Search with whatever was given. The first example leads: a file, else a description, else a liked sound."""
        if files and text is not None:
            raise InvalidInputError("give either clips or a description, not both")
        if files:
            return self.by_file(name, files[0], options, more=files[1:])
        if text is None and options.like:
            return self.by_sound(name, options.like[0], replace(options, like=options.like[1:]))
        if (options.start, options.end) != (None, None):
            raise InvalidInputError("start and end choose a part of an example, and there is none")
        return self.by_keywords(name, options) if text is None else self.by_text(name, text, options)

    def by_file(self, name: str, path: Path, options: Options, *, more: Sequence[Path] = ()) -> View:
        loaded = self.loaded(name)
        rank = partial(search, loaded.model, self._analyse(loaded, path, options))
        return self._rank(rank, self._steering(name, loaded, options, more), options)

    def by_text(self, name: str, text: str, options: Options) -> View:
        loaded = self.loaded(name)
        rank = partial(search_text, loaded.model, self._run(embed_text, loaded.recipe, text))
        return self._rank(rank, self._steering(name, loaded, options), options)

    def by_sound(self, name: str, sound_id: int, options: Options) -> View:
        loaded = self.loaded(name)
        rank = partial(search, loaded.model, self._windows(name, loaded, sound_id, options))
        answer = self._rank(rank, self._steering(name, loaded, options), options)
        answer["results"].sort(key=lambda result: (-result["score"], result["id"] != sound_id))
        return answer

    def by_keywords(self, name: str, options: Options) -> View:
        """Only the sounds that some word fits are returned."""
        if options.keywords is None or options.unlike:
            raise InvalidInputError("give something to search with: a clip, a sound to be like, keywords or text")
        with self.roster(name) as roster:
            fits = roster.best_matches(options.keywords, options.filter, options.limit)
            sounds = catalogue.present(roster.db, fits)
        scores = {id_: round(fit, 6) for id_, fit in fits.items()}
        hits = [Hit(id_, 0, sounds[id_]["duration"], score, {"keywords": score}) for id_, score in scores.items()]
        return _answer(None, (), hits, sounds)

    @contextmanager
    def roster(self, name: str) -> Iterator[Roster]:
        """The library's sounds in a transaction of their own. Only what has changed since the last is read again."""
        with self._store.read() as db:
            library = libraries.get(db, name)
            yield Roster(db, library, self._memory(library.uid))

    def preload(self, library: Library) -> None:
        if len(self._models) < _MODELS_KEPT:
            self._load(library)

    def forget(self, name: str) -> None:
        with self._loading:
            self._models.pop(name, None)
        self._memory.cache_clear()

    def _steering(self, name: str, loaded: Loaded, options: Options, files: Sequence[Path] = ()) -> Steering:
        like, unlike = (
            [self._windows(name, loaded, id_, Options()) for id_ in dict.fromkeys(ids)]
            for ids in (options.like, options.unlike)
        )
        steering = Steering(more=[*(self._analyse(loaded, path, Options()) for path in files), *like], less=unlike)
        if options.keywords is None and options.filter == Filter():
            return steering
        with self.roster(name) as roster:
            keywords = None if options.keywords is None else roster.matching(options.keywords)
            allowed = None if options.filter == Filter() else roster.passing(options.filter)
        return replace(steering, keywords=keywords, allowed=allowed)

    def _windows(self, name: str, loaded: Loaded, sound_id: int, options: Options) -> list[Window]:
        """The analysis of one of the library's own sounds. Only a range of it needs its file."""
        stored: list[Window] = []
        if options.start is None and options.end is None:
            with self._store.read() as db:
                library = libraries.get(db, name)
                file = catalogue.sound_file(db, library, sound_id, self._store.uploads_dir(library.uid))
                if file.duration > (limit := self._store.settings.max_query_seconds):
                    raise TooLargeError(f"{file.path} is longer than {limit:g} s; choose a part with start and end")
                stored = list(analyses.windows_of(db, loaded.analysis_key, file.content_hash))
        return stored or self._analyse(loaded, indexed_file(self._store, name, sound_id).location, options)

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

    def _rank(self, rank: Callable[..., Ranking], steering: Steering, options: Options) -> View:
        wanted = options.limit
        while True:  # A model that lags behind the store may offer sounds that have gone missing since.
            ranking = rank(limit=wanted, every_hit=options.every_hit, steering=steering)
            with self._store.read() as db:
                sounds = catalogue.present(db, {hit.key for hit in ranking.hits})
            hits = [hit for hit in ranking.hits if hit.key in sounds]
            if len(hits) >= options.limit or len(ranking.hits) < wanted:
                break
            wanted *= 4
        return _answer(ranking.category, ranking.labels, hits[: options.limit], sounds)


def _answer(
    category: Category | None, labels: Sequence[tuple[str, float]], hits: Sequence[Hit], sounds: Mapping[int, View]
) -> View:
    return {
        "query": {"category": category, "labels": [{"label": label, "probability": share} for label, share in labels]},
        "results": [
            sounds[hit.key] | {"score": hit.score, "start": hit.start, "end": hit.end, "channels": hit.channels}
            for hit in hits
        ],
    }
