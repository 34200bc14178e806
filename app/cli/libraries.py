"""Commands that look at libraries and tidy them."""

from typing import Annotated

import typer

from app.cli import options
from app.cli.output import say, show, show_json, show_problems, show_table


def libraries(as_json: options.AsJson = False) -> None:
    """List the libraries."""
    from app.store import catalogue

    with options.open_store() as store, store.read() as db:
        found = catalogue.summaries(db)
    if as_json:
        show_json(found)
    elif found["items"]:
        headings = ("name", "preset", "sounds", "labelled", "missing")
        show_table(headings, [[library[heading] for heading in headings] for library in found["items"]])
    else:
        say("There are no libraries yet. Make one with `soundalike index FOLDER`.")


def report(library: options.Library = "default", as_json: options.AsJson = False) -> None:
    """List skipped, partly read and missing files, and unused labels."""
    from app.indexing.report import stored_report

    with options.open_store() as store:
        found = stored_report(store, library)
    if as_json:
        show_json(found)
        return
    show_problems(found)
    for path in found["missing"]:
        show(f"missing: {path}")
    if not any(found.values()):
        say("Nothing to report.")


def prune(library: options.Library = "default") -> None:
    """Forget a library's missing sounds, with their labels."""
    from app.indexing import upkeep

    with options.open_store() as store:
        show(f"{upkeep.prune(store, library)} pruned")


def delete(
    library: Annotated[str, typer.Argument(metavar="LIBRARY")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a library. Files in indexed folders are never touched."""
    from app.indexing import upkeep

    if not yes:
        typer.confirm(f"Delete the library {library!r}, with its labels and uploads?", abort=True, err=True)
    with options.open_store() as store:
        upkeep.delete_library(store, library)


def token(read_only: Annotated[bool, typer.Option("--read-only", help="The token that cannot write.")] = False) -> None:
    """Print the token of the HTTP API."""
    from app import tokens
    from app.settings import load_settings

    show(tokens.token(load_settings(), "read" if read_only else "admin"))
