"""Given labels. Each remembers where it came from, so that an import replaces only its own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from app.labels.names import label_key
from app.store import blocks, libraries
from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import labels, sounds
from retrieval.types import Seconds

MANUAL = "manual"
FOLDERS = "folders"


class GivenLabel(NamedTuple):
    """``origin`` is ``MANUAL``, ``FOLDERS`` or a label file; ``subject`` is the sound's path when it was named.

    ``renamed_from`` is the name that its origin gave it, if it has been renamed since.
    """

    name: str
    start: Seconds | None
    end: Seconds | None
    origin: str
    subject: str
    renamed_from: str | None = None


_COLUMNS = labels.c[GivenLabel._fields]


def of_sound(db: Connection, sound_id: int) -> list[GivenLabel]:
    rows = db.execute(select(*_COLUMNS).where(labels.c.sound_id == sound_id).order_by(labels.c.id))
    return [GivenLabel(*row) for row in rows]


def of_library(db: Connection, library: Library, *, only_ranges: bool = False) -> dict[int, list[GivenLabel]]:
    query = select(labels.c.sound_id, *_COLUMNS).join(sounds).where(sounds.c.library_id == library.id)
    if only_ranges:
        query = query.where(labels.c.end.is_not(None))
    given = defaultdict(list)
    for sound_id, *rest in db.execute(query.order_by(labels.c.id)).all():
        given[sound_id].append(GivenLabel(*rest))
    return dict(given)


def exist(db: Connection, library: Library) -> bool:
    return db.scalar(select(labels.c.id).join(sounds).where(sounds.c.library_id == library.id).limit(1)) is not None


def counts(db: Connection, library: Library, wanted: Iterable[str]) -> dict[str, int]:
    """How many labels have each of some names."""
    query = select(labels.c.name, func.count()).join(sounds).where(sounds.c.library_id == library.id)
    query = query.group_by(labels.c.name)
    return {name: n for batch in batches(wanted) for name, n in db.execute(query.where(labels.c.name.in_(batch)))}


def names(db: Connection, library: Library) -> list[str]:
    query = select(labels.c.name).distinct().join(sounds).where(sounds.c.library_id == library.id)
    return list(db.scalars(query.order_by(labels.c.name)))


def replace(db: Connection, library: Library, changed: Mapping[int, Sequence[GivenLabel]]) -> None:
    """Give each sound exactly these labels, in this order, spelt as the rest of the library spells them."""
    if not changed:
        return
    for ids in batches(changed):
        db.execute(delete(labels).where(labels.c.sound_id.in_(ids)))
    in_use = names(db, library)
    spelling = _spellings([*in_use, *dict.fromkeys(label.name for given in changed.values() for label in given)])
    rows = (
        {**label._asdict(), "name": spelling[label.name], "sound_id": sound_id}
        for sound_id, given in changed.items()
        for label in given
    )
    for batch in batches(rows):
        db.execute(insert(labels), batch)
    blocks.labels_changed(db, changed)
    libraries.bump_revision(db, library)


def set_manual(db: Connection, library: Library, sound_id: int, name: str | None) -> None:
    """Make ``name``, or nothing, the label of the whole sound, and shield it from imports. Ranges stay."""
    ranged = [label for label in of_sound(db, sound_id) if label.start is not None]
    whole = [GivenLabel(name, None, None, MANUAL, "")] if name else []
    replace(db, library, {sound_id: whole + ranged})
    db.execute(update(sounds).where(sounds.c.id == sound_id).values(curated=True))


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to the first that differs from it only in case or spacing."""
    first: dict[str, str] = {}
    return {name: first.setdefault(label_key(name), name) for name in names}
