"""Find the sound that a user names on the command line."""

import re
import unicodedata
from pathlib import Path

from sqlalchemy import Connection, select

from app.errors import InvalidInputError, NotFoundError
from app.paths import base_name, real_path, shown
from app.store.files import Folders
from app.store.libraries import Library
from app.store.schema import MAX_ID, sounds
from app.store.streaming import streamed


def find_sound(db: Connection, library: Library, text: str, uploads: Path) -> int:
    """The id of the sound with this id, this file, this path in the library, or a path that ends so."""
    folders, own = Folders(db, library, uploads).by_id, sounds.c.library_id == library.id
    is_id = re.fullmatch("[1-9][0-9]{0,18}", text) and int(text) <= MAX_ID
    if is_id and db.scalar(select(sounds.c.id).where(own, sounds.c.id == int(text))):
        return int(text)
    place, name = {str(real_path(text)), str(real_path(Path(text).parent) / base_name(text))}, _composed(text)
    files, paths, endings = [], [], []
    query = select(*sounds.c["id", "folder_id", "path"]).where(own, ~sounds.c.missing).order_by(sounds.c.id)
    for id_, folder_id, path in streamed(db, query):
        if folders[folder_id] + path in place:
            files.append(id_)
        elif (composed := _composed(path)) == name:
            paths.append(id_)
        elif composed.endswith(f"/{name}"):
            endings.append(id_)
    found: list[int] = files or paths or endings
    if not found:
        raise NotFoundError(f"the library {library.name!r} has no sound {shown(text)}")
    if len(found) > 1:
        raise InvalidInputError(
            f"{len(found)} sounds fit {shown(text)}, such as those with ids {found[0]} and {found[1]}; "
            "give the whole path or the id"
        )
    return found[0]


def _composed(path: str) -> str:
    return path if path.isascii() else unicodedata.normalize("NFC", shown(path))
