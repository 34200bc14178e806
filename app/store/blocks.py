"""Counters that say where a library has changed, so that what is kept in memory is read again only there.

Sounds are grouped by id into blocks. Whatever writes to ``sounds``, ``labels`` or ``predictions`` counts the change
here, in the same transaction.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, and_, insert, select, update

from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import blocks, sounds

SIZE = 4096
"""Stored rows depend on it, so another size needs a migration."""


class Version(NamedTuple):
    """``files`` rises when a block's sounds change, and ``labels`` when their labels or predictions do."""

    files: int
    labels: int


class Block(NamedTuple):
    library: Library
    number: int

    def covers(self, sound_id: ColumnElement[int]) -> ColumnElement[bool]:
        """Other libraries' sounds may lie in the range too. Unlike a join, this leaves a planner no slow choice."""
        return sound_id.between(self.number * SIZE, (self.number + 1) * SIZE - 1)

    @property
    def members(self) -> ColumnElement[bool]:
        return and_(sounds.c.library_id == self.library.id, self.covers(sounds.c.id))


def every(db: Connection, library: Library) -> list[Block]:
    return [Block(library, number) for number in versions(db, library)]


def versions(db: Connection, library: Library) -> dict[int, Version]:
    """Every block that holds a sound of the library, or once did, in order."""
    query = select(*blocks.c["number", "files", "labels"]).filter_by(library_id=library.id).order_by(blocks.c.number)
    return {number: Version(files, labels) for number, files, labels in db.execute(query).all()}


def sounds_added(db: Connection, library: Library, ids: Iterable[int]) -> None:
    numbers = {id_ // SIZE for id_ in ids}
    for number in sorted(numbers - versions(db, library).keys()):
        db.execute(insert(blocks).values(library_id=library.id, number=number, files=0, labels=0))
    _count(db, blocks.c.files, numbers)


def sounds_changed(db: Connection, ids: Iterable[int]) -> None:
    _count(db, blocks.c.files, {id_ // SIZE for id_ in ids})


def labels_changed(db: Connection, ids: Iterable[int]) -> None:
    _count(db, blocks.c.labels, {id_ // SIZE for id_ in ids})


def all_labels_changed(db: Connection, library: Library) -> None:
    _count(db, blocks.c.labels, versions(db, library))


def _count(db: Connection, counter: Column[int], numbers: Iterable[int]) -> None:
    """Another library that has sounds in the same block merely reads them again."""
    for batch in batches(numbers):
        db.execute(update(blocks).where(blocks.c.number.in_(batch)).values({counter: counter + 1}))
