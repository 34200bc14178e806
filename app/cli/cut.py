"""``soundalike cut``."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import options
from app.cli.output import show
from app.errors import InvalidInputError, NotFoundError
from app.paths import shown


def cut(
    sound_id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**31 - 1, help="As `search --json` gives it.")],
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="Cut from here.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Cut up to here.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, the sound's name and the times.")
    ] = None,
    library: options.Library = "default",
) -> None:
    """Save a part of a sound as WAV, with the original's channels and rate."""
    from app.media.clips import write_cut
    from app.media.part import Part
    from app.searching import indexed_file

    part = Part.checked(start, end)
    with options.open_store() as store:
        file = indexed_file(store, library, sound_id)
    target = output or Path(part.file_name(file.path, file.duration))
    if target.exists():
        raise InvalidInputError(f"{shown(target)} exists already; name another file with --output")
    if target.suffix.lower() != ".wav":
        raise InvalidInputError(f"a cut is a WAV file, so {shown(target)} must end in .wav")
    if not target.parent.is_dir():
        raise NotFoundError(f"{shown(target.parent)} is not a folder")
    with TemporaryDirectory(prefix=".soundalike-", dir=target.parent) as folder:
        write_cut(file.location, Path(folder, "cut"), *part)
        Path(folder, "cut").replace(target)
    show(shown(target))
