"""Predictions, and what users have said about them: rejections, and given labels that they vouch for."""

from collections import defaultdict
from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select

from app.labels.names import label_key
from app.store import labels
from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import predictions, rejections, sounds
from retrieval.types import Prediction

UNKNOWN = Prediction(None, None)

_COLUMNS = predictions.c["label", "confidence", "suspect"]


def of_sound(db: Connection, sound_id: int) -> Prediction:
    row = db.execute(select(*_COLUMNS).where(predictions.c.sound_id == sound_id)).first()
    return Prediction(*row) if row else UNKNOWN


def of_library(db: Connection, library: Library) -> dict[int, Prediction]:
    query = select(predictions.c.sound_id, *_COLUMNS).join(sounds).where(sounds.c.library_id == library.id)
    return {id_: Prediction(*rest) for id_, *rest in db.execute(query).all()}


def put(db: Connection, predicted: Mapping[int, Prediction]) -> None:
    for ids in batches(predicted):
        db.execute(delete(predictions).where(predictions.c.sound_id.in_(ids)))
        db.execute(insert(predictions), [{"sound_id": id_, **vars(predicted[id_])} for id_ in ids])


def publish(
    db: Connection, library: Library, predicted: Mapping[int, Prediction], *, others_stand: bool = False
) -> None:
    """Store a fit's predictions, but not against a rejection, confirmation or renaming that came while it ran."""
    members = select(*sounds.c["id", "confirmed"]).where(sounds.c.library_id == library.id)
    names, refused, old = {None, *labels.names(db, library)}, rejected(db, library), of_library(db, library)
    new = {}
    for id_, confirmed in db.execute(members).all():
        guess = predicted.get(id_, old.get(id_, UNKNOWN) if others_stand else UNKNOWN)
        if guess.label not in names:
            guess = old.get(id_, UNKNOWN)
        if guess.label not in names or label_key(guess.label or "") in map(label_key, refused.get(id_, ())):
            guess = UNKNOWN
        if confirmed:
            guess = Prediction(guess.label, guess.confidence)
        if guess != old.get(id_):
            new[id_] = guess
    put(db, new)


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
