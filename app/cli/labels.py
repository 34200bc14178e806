"""Commands that change labels, list them and export them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import options
from app.cli.output import say, show, show_json, show_table
from app.cli.saving import Overwrite, save
from app.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from app.store.libraries import Library

Fit = Annotated[bool, typer.Option("--fit/--no-fit", help="Refit now, or leave that to the next search.")]


def label(
    sound: Annotated[str, typer.Argument(metavar="SOUND", help="A sound's file, its path in the library, or its id.")],
    name: Annotated[str | None, typer.Argument(metavar="[LABEL]", help="Without one, show the sound's labels.")] = None,
    confirm: Annotated[bool, typer.Option("--confirm", help="Vouch for the label that it shows now.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Never predict LABEL, or its prediction, for it.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the labels on the whole sound.")] = False,
    fit: Fit = True,
    library: options.Library = "default",
    as_json: options.AsJson = False,
) -> None:
    """Set, confirm, reject or remove the label of a sound."""
    from app.store import catalogue, curation, libraries
    from app.store.finding import find_sound

    if confirm + remove + (reject or name is not None) > 1:
        raise InvalidInputError("give only one of LABEL, --confirm, --remove and --reject [LABEL]")
    if name is not None and not name.strip():
        raise InvalidInputError("the label is empty; --remove takes a label away")
    with options.open_store() as store, store.read() as db:
        found = libraries.get(db, library)
        view = catalogue.sound(db, found, find_sound(db, found, sound, store.uploads_dir(found.uid)))
    if confirm or (reject and name is None):
        name = view["suggestion"] if reject and view["label_source"] == "given" else view["label"]
        if name is None:
            raise ConflictError(f"{view['path']} has no prediction to {'reject' if reject else 'confirm'}")
    if name or remove:
        with _changing(library, fit) as (db, found):
            change = curation.reject if reject else curation.set_label
            view = change(db, found, view["id"], name or "")
    if as_json:
        show_json(view)
        return
    given = [x["label"] + ("" if x["start"] is None else f" ({x['start']:g}-{x['end']:g} s)") for x in view["labels"]]
    show(f"{view['path']}: {'; '.join(given) or (view['label'] + '?' if view['label'] else 'no label')}")
    for heading, names in (("sounds like", filter(None, [view["suggestion"]])), ("rejected", view["rejected"])):
        for other in names:
            show(f"  {heading}: {other}")


def labels(library: options.Library = "default", as_json: options.AsJson = False) -> None:
    """List a library's labels with their counts, and the estimated accuracy."""
    from app.roster import Memory, Roster
    from app.store import libraries

    with options.open_store() as store, store.read() as db:
        found = Roster(db, libraries.get(db, library), Memory()).detail()
    if as_json:
        show_json(found)
    elif found["labels"]:
        show_table(("label", "given", "predicted"), [list(row.values()) for row in found["labels"]])
        if found["accuracy"] is not None:
            say(f"Predictions are about {found['accuracy']:.0%} right, judging by {found['tested']} labels.")
    else:
        say("There are no labels yet. Give one with `soundalike label SOUND LABEL`.")


def rename(
    old: Annotated[str, typer.Argument(metavar="LABEL")],
    new: Annotated[str, typer.Argument(metavar="TO", help="A label that exists already merges the two.")],
    fit: Fit = True,
    library: options.Library = "default",
) -> None:
    """Rename a label, or merge it into another."""
    from app.store import curation

    with _changing(library, fit) as (db, found):
        changed = curation.rename(db, found, old, new)
    show(f"{changed} changed")


def undo(fit: Fit = True, library: options.Library = "default") -> None:
    """Take back the latest label, rejection or renaming."""
    from app.store import curation

    with _changing(library, fit) as (db, found):
        undone = curation.undo(db, found)["undone"]
    show(f"undone: {undone}")


def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="By default, standard output.")] = None,
    form: Annotated[
        Literal["csv", "json"] | None, typer.Option("--format", help="By default csv, unless FILE ends in .json.")
    ] = None,
    overwrite: Overwrite = False,
    library: options.Library = "default",
) -> None:
    """Write every sound's labels as a file that --labels reads."""
    from app.store import libraries
    from app.store.export import export_labels

    form = form or ("json" if file and file.suffix.lower() == ".json" else "csv")
    with options.open_store() as store, store.read() as db:
        pieces = export_labels(db, libraries.get(db, library), form)
        if file:
            save(file, pieces, overwrite=overwrite)
        else:
            sys.stdout.buffer.writelines(pieces)


@contextmanager
def _changing(name: str, fit: bool) -> Iterator[tuple["Connection", "Library"]]:
    from app.indexing.fitting import refit
    from app.store import libraries

    with options.open_store() as store:
        with store.write() as db:
            yield db, libraries.get(db, name)
        if fit:
            refit(store, name)
