"""``soundalike backup`` and ``soundalike restore``."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli import options
from app.cli.output import progress_display, say, show, show_json, show_problems
from app.cli.saving import Overwrite, save


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip archive to write.")],
    overwrite: Overwrite = False,
    library: options.Library = "default",
) -> None:
    """Save a library's labels, uploads and analyses. Files in indexed folders are not copied."""
    from app.backup import writing

    with options.open_store() as store:
        pieces = writing.backup(store, library, on_wait=lambda: say("waiting for an indexer"))
        with closing(pieces):
            save(file, pieces, overwrite=overwrite)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")],
    library: Annotated[
        str | None, typer.Option("--library", metavar="NAME", help="A new name; by default, the one that it had.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Make a new library from a backup. No library is ever overwritten."""
    from app.backup import restoring

    with options.open_store() as store, progress_display() as progress:
        name, report = restoring.restore(store, restoring.Restore(file, library), progress)
    if as_json:
        show_json(report.as_json())
        return
    show_problems(report.as_json())
    show(f"restored {name!r}: {report.added} sounds, {report.missing} missing")
