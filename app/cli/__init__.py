"""The ``soundalike`` command. Each command imports what it needs only when it runs, to keep starts quick."""

import gc
import sys
from typing import Annotated

import typer

from app.cli import backup, labels, libraries, overview
from app.cli.classify import classify
from app.cli.cut import cut
from app.cli.evaluate import evaluate
from app.cli.index import index
from app.cli.output import say
from app.cli.search import search
from app.cli.serve import serve
from app.failures import EXPECTED, explained

cli = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(serve, index, search, classify, cut),
    *(overview.review, labels.label, labels.labels, labels.rename, labels.undo, labels.export),
    *(libraries.libraries, libraries.report, overview.duplicates, libraries.prune, libraries.delete),
    *(backup.backup, backup.restore, libraries.token),
):
    cli.command()(command)
cli.add_typer(evaluate, name="evaluate")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"soundalike {version('soundalike')}")
        raise typer.Exit


@cli.callback()
def soundalike(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")] = False,
) -> None:
    """A search engine for sounds: index a folder, then find what sounds like a clip."""


def main() -> None:
    gc.set_threshold(50_000)  # Imports allocate much and free little.
    try:
        cli(prog_name="soundalike")
    except EXPECTED as error:
        say(f"error: {explained(error)}")
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the interpreter a last collection over every imported module.
