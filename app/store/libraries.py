"""Libraries: their presets, their revision counter and their published model."""

import re
import uuid
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.errors import InvalidInputError, NotFoundError
from app.store.schema import libraries

_NAME = re.compile(r"\w([\w .-]{0,62}[\w.-])?")
_NAMED = select(libraries).where(libraries.c.name == bindparam("name"))


@dataclass(frozen=True)
class PresetChoice:
    """A preset's JSON with its encoders pinned, the JSON as it was asked for, and the key of its analyses."""

    preset: str
    requested_preset: str
    analysis_key: str


@dataclass(frozen=True)
class Library:
    """``revision`` rises with every change that calls for a new fit; ``model_revision`` is the one last fitted."""

    id: int
    name: str
    uid: str
    preset: str
    requested_preset: str
    analysis_key: str
    revision: int
    model_revision: int | None
    model_file: str | None
    model_key: str | None
    model_preset: str | None
    accuracy: float | None
    tested: int | None
    fit_demanded_at: int | None
    """The revision at which ``demand_fit`` was last called."""


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidInputError(
            f"{name!r} cannot name a library: use up to 64 letters, digits, spaces, dots, hyphens and underscores, "
            "starting with a letter or digit"
        )


def find(db: Connection, name: str) -> Library | None:
    row = db.execute(_NAMED, {"name": name}).first() if _NAME.fullmatch(name) else None
    return Library(**row._mapping) if row else None


def get(db: Connection, name: str) -> Library:
    if library := find(db, name):
        return library
    raise NotFoundError(f"there is no library named {name!r}")


def every(db: Connection) -> list[Library]:
    return [Library(**row._mapping) for row in db.execute(select(libraries).order_by(libraries.c.name))]


def create(db: Connection, name: str, choice: PresetChoice, *, uid: str | None = None) -> Library:
    db.execute(insert(libraries).values(name=name, uid=uid or uuid.uuid4().hex, revision=0, **vars(choice)))
    return get(db, name)


def remove(db: Connection, library: Library) -> None:
    db.execute(delete(libraries).where(libraries.c.id == library.id))


def set_preset(db: Connection, library: Library, choice: PresetChoice) -> None:
    db.execute(update(libraries).where(libraries.c.id == library.id).values(**vars(choice)))


def bump_revision(db: Connection, library: Library) -> None:
    db.execute(update(libraries).where(libraries.c.id == library.id).values(revision=libraries.c.revision + 1))


def demand_fit(db: Connection, library: Library) -> None:
    """Say that predictions are wrong which amending a large library's model would leave as they are."""
    db.execute(update(libraries).where(libraries.c.id == library.id).values(fit_demanded_at=libraries.c.revision))


def publish_model(
    db: Connection, library: Library, *, file: str | None, key: str, accuracy: float | None, tested: int
) -> bool:
    """Make a model fitted on ``library``'s revision the current one. False if the library is gone."""
    model = {"model_revision": library.revision, "model_file": file, "model_key": key, "model_preset": library.preset}
    change = update(libraries).where(libraries.c.id == library.id).values(**model, accuracy=accuracy, tested=tested)
    return bool(db.execute(change).rowcount)
