"""Rename a label wherever a library uses it, in a way that can be taken back and that imports respect."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from sqlalchemy import Connection, bindparam, select, update

from app.labels.names import label_key
from app.paths import base_name
from app.store import blocks, libraries
from app.store import predictions as guesses
from app.store.database import batches
from app.store.labels import GivenLabel
from app.store.libraries import Library
from app.store.schema import labels, predictions, sounds


class Renaming(TypedDict):
    """What undoing needs. Imports rewrite rows, so labels are told apart by ``renamed_from`` and not by id."""

    old: str
    new: str
    merged: bool
    first_names: list[str]
    """The ``renamed_from`` of the labels that were changed."""
    bystanders: list[str]
    """The labels that had the new name and one of those first names already."""
    rejections: dict[str, list[str]]
    """The earlier rejections of each sound that had rejected the old name."""


def rename(db: Connection, library: Library, old: str, new: str) -> tuple[int, Renaming]:
    """Return the number of sounds whose given labels changed, and the record for ``take_back``."""
    moving, staying = _rows(db, library, old), _rows(db, library, new) if new != old else {}
    first_names = {id_: first or old for id_, (_, first, _) in moving.items()}
    _set(db, new, first_names)
    _repredict(db, library, old, new)
    key, taken = label_key(old), set(first_names.values())
    rejected = {id_: names for id_, names in guesses.rejected(db, library).items() if key in map(label_key, names)}
    guesses.set_rejected(
        db,
        {
            id_: list(dict.fromkeys(new if label_key(name) == key else name for name in names))
            for id_, names in rejected.items()
        },
    )
    guesses.withdraw_rejected(db, library)  # A merger may have made a prediction a rejected one.
    blocks.all_labels_changed(db, library)
    return len({sound for sound, _, _ in moving.values()}), Renaming(
        old=old,
        new=new,
        merged=bool(staying),
        first_names=sorted(taken),
        bystanders=[place for _, first, place in staying.values() if first in taken],
        rejections={str(id_): names for id_, names in rejected.items()},
    )


def take_back(db: Connection, library: Library, record: Renaming) -> None:
    old, bystanders = record["old"], set(record["bystanders"])
    returning = {
        id_: None if first == old else first
        for id_, (_, first, place) in _rows(db, library, record["new"]).items()
        if first in record["first_names"] and place not in bystanders
    }
    _set(db, old, returning)
    if record["merged"]:  # Only a fit can tell their predictions apart again.
        libraries.demand_fit(db, library)
    else:
        _repredict(db, library, record["new"], old)
    blocks.all_labels_changed(db, library)
    asked = batches(map(int, record["rejections"]))
    remaining = {id_ for ids in asked for id_ in db.scalars(select(sounds.c.id).where(sounds.c.id.in_(ids)))}
    guesses.set_rejected(db, {int(id_): names for id_, names in record["rejections"].items() if int(id_) in remaining})


class Aliases:
    """What the names in a label file have become since they were imported."""

    def __init__(self, stored: Mapping[int, Sequence[GivenLabel]], origin: str) -> None:
        every = [label for given in stored.values() for label in given]
        renamed = [label for label in every if label.renamed_from]
        self._new = _by_first_name(renamed)
        # Another source's renaming does not apply to a name that has come into use again.
        for name in {label.name for label in every}:
            self._new.pop(label_key(name), None)
        self._new |= _by_first_name(label for label in renamed if base_name(label.origin) == base_name(origin))
        self._own: dict[tuple[object, ...], GivenLabel] = {}
        if renamed:  # A name that the sound has now wins over one that it had, as after swapping two.
            placed = [(id_, label) for id_, given in stored.items() for label in given]
            self._own = {_place(id_, label, label.renamed_from): label for id_, label in placed if label.renamed_from}
            self._own |= {_place(id_, label, label.name): label for id_, label in placed}

    def apply(self, sound_id: int, label: GivenLabel) -> GivenLabel:
        if not self._own:
            return label
        known = self._own.get(_place(sound_id, label, label.name)) or self._new.get(label_key(label.name))
        return label._replace(name=known.name, renamed_from=known.renamed_from) if known else label


def _place(sound_id: int, label: GivenLabel, name: str) -> tuple[object, ...]:
    return sound_id, label.start, label.end, label_key(name)


def _by_first_name(given: Iterable[GivenLabel]) -> dict[str, GivenLabel]:
    return {label_key(label.renamed_from): label for label in given if label.renamed_from}


def _rows(db: Connection, library: Library, name: str) -> dict[int, tuple[int, str | None, str]]:
    """For each label of that name: its sound, its first name, and its place as text."""
    query = select(labels).join(sounds).where(sounds.c.library_id == library.id, labels.c.name == name)
    return {
        row.id: (row.sound_id, row.renamed_from, f"{row.sound_id} {row.start} {row.end} {base_name(row.origin)}")
        for row in db.execute(query)
    }


def _set(db: Connection, name: str, first_names: Mapping[int, str | None]) -> None:
    if rows := [{"row": id_, "name": name, "renamed_from": first} for id_, first in first_names.items()]:
        db.execute(update(labels).where(labels.c.id == bindparam("row")), rows)


def _repredict(db: Connection, library: Library, old: str, new: str) -> None:
    members = select(sounds.c.id).where(sounds.c.library_id == library.id)
    db.execute(
        update(predictions).where(predictions.c.sound_id.in_(members), predictions.c.label == old).values(label=new)
    )
