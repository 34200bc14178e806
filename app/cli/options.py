"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.store.database import Store

Library = Annotated[str, typer.Option("--library", metavar="NAME", help="The library to use.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Labels = Annotated[list[Path] | None, typer.Option("--labels", metavar="FILE", help="A label file. Repeatable.")]
Columns = Annotated[
    str | None,
    typer.Option("--columns", metavar="SPEC", help="The label file's columns: file=A,label=B,start=C,end=D."),
]
FromFolders = Annotated[bool, typer.Option("--labels-from-folders", help="Label each sound with its folder's name.")]
Preset = Annotated[
    str | None,
    typer.Option(
        "--preset",
        metavar="NAME_OR_FILE",
        help="default, offline (no download), thesis, or a .toml or .json file. A library keeps it.",
    ),
]
Encoders = Annotated[
    list[str] | None,
    typer.Option("--encoder", metavar="NAME_OR_PATH", help="An encoder to use instead of the preset's. Repeatable."),
]


def preset_source(text: str | None) -> str | Path | None:
    """What ``--preset`` was given: a file if it has a suffix or a folder, and otherwise a name."""
    return Path(text) if text and (Path(text).suffix or Path(text).name != text) else text


def open_store() -> "Store":
    from app.settings import load_settings
    from app.store.database import Store

    return Store(load_settings())
