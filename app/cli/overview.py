"""``soundalike review`` and ``soundalike duplicates``."""

from typing import Annotated

import typer

from app.cli import options
from app.cli.output import show, show_json, show_table
from app.cli.searcher import call_here, label_cell, local_searcher


def review(
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many sounds.")] = 20,
    library: options.Library = "default",
    as_json: options.AsJson = False,
) -> None:
    """List the sounds whose labels would teach most, and the suspect labels."""
    from app.overview import Overview

    with options.open_store() as store:
        queue = Overview(local_searcher(store), run=call_here).review(library, limit)
    if as_json:
        show_json(queue)
        return
    rows = [(s["id"], s["reason"], label_cell(s), s["suggestion"] or "", s["path"]) for s in queue["items"]]
    show_table(("id", "reason", "label", "sounds like", "path"), rows)


def duplicates(library: options.Library = "default", as_json: options.AsJson = False) -> None:
    """List the groups of files that hold the same recording. Nothing is deleted."""
    from app.overview import Overview

    with options.open_store() as store:
        found = Overview(local_searcher(store), run=call_here).duplicates(library)
    if as_json:
        show_json(found)
        return
    groups = enumerate(found["groups"], 1)
    rows = [(number, group["kind"], s["id"], s["path"]) for number, group in groups for s in group["sounds"]]
    if rows:
        show_table(("group", "kind", "id", "path"), rows)
    else:
        show("no duplicates")
