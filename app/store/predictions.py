"""Predictions, and what users have said about them: rejections, and given labels that they vouch for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from sqlalchemy import Connection, delete, insert, select

from app.labels.names import label_key
from app.store import blocks, labels
from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import predictions, rejections, sounds
from retrieval.types import Prediction

UNKNOWN = Prediction(None, None)

Stored: TypeAlias = tuple[str | None, float | None, bool]
"""A ``Prediction``'s fields, which are quicker to make and compare."""

_COLUMNS = predictions.c["label", "confidence", "suspect"]


def of_sound(db: Connection, sound_id: int) -> Prediction:
    row = db.execute(select(*_COLUMNS).where(predictions.c.sound_id == sound_id)).first()
    return Prediction(*row) if row else UNKNOWN


def of_block(db: Connection, block: blocks.Block) -> dict[int, Stored]:
    rows = db.execute(select(predictions.c.sound_id, *_COLUMNS).where(block.covers(predictions.c.sound_id))).all()
    return {id_: (label, confidence, suspect) for id_, label, confidence, suspect in rows}


def put(db: Connection, predicted: Mapping[int, Prediction]) -> None:
    for ids in batches(predicted):
        db.execute(delete(predictions).where(predictions.c.sound_id.in_(ids)))
        db.execute(insert(predictions), [{"sound_id": id_, **vars(predicted[id_])} for id_ in ids])
    blocks.labels_changed(db, predicted)


def publish(
    db: Connection, library: Library, predicted: Mapping[int, Prediction], *, others_stand: bool = False
) -> None:
    """Store a fit's predictions, but not against a rejection, confirmation or renaming that came while it ran.

    A sound that has none becomes unknown, unless ``others_stand``.
    """
    names, refused = {None, *labels.names(db, library)}, rejected(db, library)
    touched = {id_ // blocks.SIZE for id_ in predicted}
    for block in blocks.every(db, library):
        if others_stand and block.number not in touched:
            continue
        old, new = of_block(db, block), {}
        for id_, confirmed in db.execute(select(*sounds.c["id", "confirmed"]).where(block.members)).all():
            if others_stand and id_ not in predicted:
                continue
            guess = predicted.get(id_, UNKNOWN)
            if guess.label not in names and id_ in old:
                guess = Prediction(*old[id_])
            if guess.label not in names or (id_ in refused and _is_among(guess.label, refused[id_])):
                guess = UNKNOWN
            if confirmed:
                guess = Prediction(guess.label, guess.confidence)
            if (guess.label, guess.confidence, guess.suspect) != old.get(id_):
                new[id_] = guess
        put(db, new)


def withdraw_rejected(db: Connection, library: Library) -> None:
    """Make unknown every sound whose prediction it has rejected."""
    refused, query = rejected(db, library), select(*predictions.c["sound_id", "label"])
    for ids in batches(refused):
        guesses = db.execute(query.where(predictions.c.sound_id.in_(ids))).all()
        put(db, {id_: UNKNOWN for id_, label in guesses if _is_among(label, refused[id_])})


def _is_among(label: str | None, names: Iterable[str]) -> bool:
    return label_key(label or "") in map(label_key, names)


def rejected(db: Connection, library: Library) -> dict[int, list[str]]:
    query = select(*rejections.c["sound_id", "name"]).join(sounds).where(sounds.c.library_id == library.id)
    found = defaultdict(list)
    for sound_id, name in db.execute(query.order_by(rejections.c.id)):
        found[sound_id].append(name)
    return dict(found)


def rejected_for(db: Connection, sound_id: int) -> list[str]:
    return list(db.scalars(select(rejections.c.name).filter_by(sound_id=sound_id).order_by(rejections.c.id)))


def set_rejected(db: Connection, changed: Mapping[int, list[str]]) -> None:
    for ids in batches(changed):
        db.execute(delete(rejections).where(rejections.c.sound_id.in_(ids)))
    for batch in batches({"sound_id": id_, "name": name} for id_, names in changed.items() for name in names):
        db.execute(insert(rejections), batch)
