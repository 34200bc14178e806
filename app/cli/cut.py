"""``soundalike cut``."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app.cli import options
from app.cli.output import show
from app.cli.saving import Overwrite, save
from app.errors import InvalidInputError
from app.paths import shown


def cut(
    sound: Annotated[str, typer.Argument(metavar="SOUND", help="Its id, its file, or its path in the library.")],
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="Cut from here.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Cut up to here.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, the sound's name and the times.")
    ] = None,
    overwrite: Overwrite = False,
    library: options.Library = "default",
) -> None:
    """Save a part of a sound as WAV, with the original's channels and rate."""
    from app.media.clips import write_cut
    from app.media.part import Part
    from app.searching import indexed_file
    from app.store import libraries
    from app.store.finding import find_sound

    part = Part.checked(start, end)
    with options.open_store() as store:
        with store.read() as db:
            found = libraries.get(db, library)
            sound_id = find_sound(db, found, sound, store.uploads_dir(found.uid))
        file = indexed_file(store, library, sound_id)
    target = output or Path(part.file_name(file.path, file.duration))
    if target.suffix.lower() != ".wav":
        raise InvalidInputError(f"a cut is a WAV file, so {shown(target)} must end in .wav")
    with TemporaryDirectory(prefix="soundalike-cut-") as folder:
        write_cut(file.location, Path(folder, "cut"), *part)
        with Path(folder, "cut").open("rb") as stream:
            save(target, iter(lambda: stream.read(2**20), b""), overwrite=overwrite)
    show(shown(target))
