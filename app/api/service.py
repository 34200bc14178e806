"""What a running server holds, and the parameters that its routes share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Path, Request

from app.classifying import Classifier
from app.errors import AudioError, BusyError, WorkerError
from app.indexing.fitting import needs_fit
from app.jobs.refitter import Refitter
from app.jobs.runner import JobRunner
from app.overview import Overview
from app.searching import Searcher
from app.settings import Settings
from app.store import libraries
from app.store.catalogue import View
from app.store.database import Store
from app.store.schema import MAX_ID
from app.workers.pool import LocalPool
from app.workers.tasks import Recipe, embed_text, warm_up


class Service:
    """The store and the workers. Making one returns when searches can be answered at full speed."""

    def __init__(self, settings: Settings, cleanup: ExitStack) -> None:
        self.settings = settings
        self.store = cleanup.enter_context(Store(settings))
        with self.store.read() as db:
            known = libraries.every(db)
        recipes = list(dict.fromkeys(Recipe(library.preset, settings.cache_dir) for library in known))
        self._pool = cleanup.enter_context(
            LocalPool(settings.query_processes, stall_seconds=settings.stall_seconds, warm_up=partial(warm_up, recipes))
        )
        self.refitter = cleanup.enter_context(closing(Refitter(settings)))
        self.searcher = Searcher(self.store, run=self._analyse, refit=self.refitter.request)
        self.overview = Overview(self.searcher, run=self._analyse)
        self.classifier = Classifier(self.store, self.searcher, run=self._analyse)
        for library in known:
            self.searcher.preload(library)
            if needs_fit(self.store, library):
                self.refitter.request(library.name, wait=False)
        self._pool.wait_until_warm()
        if known:
            self.refitter.wait_until_warm()
        self.jobs = cleanup.enter_context(closing(JobRunner(self.store)))
        self.searches = 0
        # Searches have threads of their own, so that a crowd of them never holds up other calls.
        self._search_threads = CapacityLimiter(settings.max_queued_searches)

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """A place in the bounded queue of searches. Used only on the event loop, so the count needs no lock."""
        if self.searches >= self.settings.max_queued_searches:
            raise BusyError("too many searches are waiting; try again shortly")
        self.searches += 1
        try:
            yield
        finally:
            self.searches -= 1

    async def in_thread(self, search: Callable[..., View], *args: Any) -> View:
        return await to_thread.run_sync(search, *args, limiter=self._search_threads)

    async def in_worker(self, function: Callable[..., Any], *args: Any) -> Any:
        return await to_thread.run_sync(self._analyse, function, *args, limiter=self._search_threads)

    def _analyse(self, function: Callable[..., Any], *args: Any) -> Any:
        try:
            return self._pool.submit(function, *args).result()
        except WorkerError as error:
            if self._pool.closed.is_set():
                raise BusyError("the server is shutting down") from error
            if function is embed_text:  # No text can be to blame.
                raise
            raise AudioError(f"the audio could not be analysed: {error}") from error


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


Running = Annotated[Service, Depends(_service)]
LibraryName = Annotated[str, Path(description="The library's name.", examples=["default"])]
SoundId = Annotated[int, Path(alias="id", ge=0, le=MAX_ID, examples=[1])]
