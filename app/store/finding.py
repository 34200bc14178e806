"""Find the sound that a user names on the command line."""

import unicodedata
from pathlib import Path

from sqlalchemy import Connection

from app.errors import InvalidInputError, NotFoundError
from app.paths import base_name, real_path, shown
from app.store.files import Folders
from app.store.libraries import Library


def find_sound(db: Connection, library: Library, text: str, uploads: Path) -> int:
    """The id of the sound with this id, this file, this path in the library, or a path that ends so."""
    known = Folders(db, library, uploads).sounds()
    place, name = {str(real_path(text)), str(real_path(Path(text).parent) / base_name(text))}, _composed(text)
    present = [(sound.id, _composed(sound.path)) for sound in known if not sound.missing]
    found = (
        [sound.id for sound in known if str(sound.id) == text]
        or [sound.id for sound in known if sound.location in place and not sound.missing]
        or [id_ for id_, path in present if path == name]
        or [id_ for id_, path in present if path.endswith(f"/{name}")]
    )
    if not found:
        raise NotFoundError(f"the library {library.name!r} has no sound {shown(text)}")
    if len(found) > 1:
        raise InvalidInputError(
            f"{len(found)} sounds fit {shown(text)}, such as those with ids {found[0]} and {found[1]}; "
            "give the whole path or the id"
        )
    return found[0]


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", shown(path))
