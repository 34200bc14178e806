"""Files that commands write for the user."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from app.errors import ConflictError, NotFoundError
from app.paths import real_path, shown, written_atomically

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")]


def save(file: Path, chunks: Iterable[bytes], *, overwrite: bool) -> None:
    """Write a file whole or not at all."""
    if file.exists() and not (overwrite and file.is_file()):
        advice = "--overwrite replaces it" if file.is_file() else "it is not a regular file"
        raise ConflictError(f"{shown(file)} exists; {advice}")
    if not file.parent.is_dir():
        raise NotFoundError(f"the folder {shown(file.parent)} does not exist")
    with written_atomically(real_path(file)) as partial, partial.open("wb") as stream:
        stream.writelines(chunks)
