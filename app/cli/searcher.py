"""A searcher for commands, which work without a server."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from app.cli.output import say

if TYPE_CHECKING:
    from app.searching import Searcher
    from app.store.database import Store


def call_here(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def local_searcher(store: "Store", *, run: Callable[..., Any] = call_here) -> "Searcher":
    from app.indexing.fitting import refit
    from app.searching import Searcher

    def refit_here(name: str, *, wait: bool) -> None:
        say("fitting")
        refit(store, name, wait=wait)

    return Searcher(store, run=run, refit=refit_here)


def label_cell(sound: dict[str, Any]) -> str:
    if sound["label_source"] == "predicted":
        return f"{sound['label']}? {sound['confidence']:.0%}"
    return sound["label"] or "-"
