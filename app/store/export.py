"""A library's labels, for taking elsewhere."""

from typing import Literal

from sqlalchemy import Connection, select

from app.labels.exported import ExportedLabel, ExportedPrediction, ExportedSound, write_export
from app.paths import shown
from app.store import labels, predictions
from app.store.libraries import Library
from app.store.schema import sounds


def export_labels(db: Connection, library: Library, form: Literal["csv", "json"]) -> bytes:
    """Every present sound, and every missing one that has given labels, by path."""
    given, guesses = labels.of_library(db, library), predictions.of_library(db, library)
    query = select(*sounds.c["id", "path", "content_hash", "missing"]).where(sounds.c.library_id == library.id)
    exported = []
    for id_, path, digest, missing in db.execute(query.order_by(sounds.c.path, sounds.c.id)):
        distinct = dict.fromkeys(label[:3] for label in given.get(id_, ()))
        own = [ExportedLabel(label=name, start=start, end=end) for name, start, end in distinct]
        sound, guess = ExportedSound(path=shown(path), content_sha256=digest, labels=own), guesses.get(id_)
        if guess and guess.label and not own:
            sound.prediction = ExportedPrediction(label=guess.label, confidence=guess.confidence)
        if own or not missing:
            exported.append(sound)
    return write_export(exported, form)
