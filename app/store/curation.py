"""The changes that users make to labels. Each is recorded, so that it can be undone, and calls for a new fit."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from app.errors import ConflictError, InvalidInputError, NotFoundError
from app.labels.cells import MAX_LABEL_CHARACTERS, quoted
from app.labels.names import clean_label, label_key
from app.store import catalogue, labels, libraries, predictions, renaming
from app.store.catalogue import View
from app.store.labels import GivenLabel
from app.store.libraries import Library
from app.store.schema import edits, sounds
from retrieval.types import Prediction

MOST_UNDOS = 10_000


def set_label(db: Connection, library: Library, sound_id: int, text: str | None) -> View:
    """Set or remove the label of a whole sound. Answering a suspicion, or repeating the label, vouches for it."""
    sound, name = catalogue.sound(db, library, sound_id), _name(text or "", required=False)
    before, guess = _state(db, sound_id), predictions.of_sound(db, sound_id)
    key = label_key(name)
    repeated = any(label_key(label["label"]) == key for label in sound["labels"])
    labels.set_manual(db, library, sound_id, name)
    db.execute(update(sounds).filter_by(id=sound_id).values(confirmed=bool(name) and (guess.suspect or repeated)))
    predictions.put(db, {sound_id: Prediction(guess.label, guess.confidence)})
    predictions.set_rejected(db, {sound_id: [other for other in sound["rejected"] if label_key(other) != key]})
    summary = f"labelled {sound['path']} as {quoted(name)}" if name else f"removed the label of {sound['path']}"
    _record(db, library, "label", summary, before, sound_id)
    return catalogue.sound(db, library, sound_id)


def reject(db: Connection, library: Library, sound_id: int, text: str) -> View:
    """Rule out a label as a prediction for one sound."""
    sound, guess = catalogue.sound(db, library, sound_id), predictions.of_sound(db, sound_id)
    name = _known(library, text, [*labels.names(db, library), *filter(None, [guess.label])])
    if any(label["label"] == name for label in sound["labels"]):
        raise ConflictError(
            f"{quoted(name)} is a given label of {sound['path']}, not a prediction; change or remove it"
        )
    _record(db, library, "reject", f"rejected {quoted(name)} for {sound['path']}", _state(db, sound_id), sound_id)
    predictions.set_rejected(db, {sound_id: list(dict.fromkeys([*sound["rejected"], name]))})
    if label_key(guess.label or "") == label_key(name):
        predictions.put(db, {sound_id: predictions.UNKNOWN})
    return catalogue.sound(db, library, sound_id)


def rename(db: Connection, library: Library, text: str, to: str) -> int:
    """Rename a label, or merge it into one that exists, and say how many sounds had been given it."""
    names = labels.names(db, library)
    old, new = _known(library, text, names), _name(to)
    new = next((name for name in names if name != old and label_key(name) == label_key(new)), new)
    changed, record = renaming.rename(db, library, old, new)
    summary = "merged {} into {}" if record["merged"] else "renamed {} to {}"
    _record(db, library, "rename", summary.format(quoted(old), quoted(new)), record)
    return changed


def undo(db: Connection, library: Library) -> View:
    """Take back the latest change that still stands. What has been imported since stays."""
    edit = db.execute(select(edits).filter_by(library_id=library.id).order_by(edits.c.id.desc()).limit(1)).first()
    if edit is None:
        raise ConflictError(f"there is nothing to undo in the library {library.name!r}")
    sound_id, before = edit.sound_id, edit.before
    if edit.kind == "rename":
        renaming.take_back(db, library, before)
    else:
        predictions.set_rejected(db, {sound_id: before["rejected"]})
        predictions.put(db, {sound_id: Prediction(**before["prediction"])})
    if edit.kind == "label":
        ranged = [label for label in labels.of_sound(db, sound_id) if label.start is not None]
        labels.replace(db, library, {sound_id: [GivenLabel(*label) for label in before["labels"]] + ranged})
        db.execute(update(sounds).filter_by(id=sound_id).values(before["flags"]))
    db.execute(delete(edits).filter_by(id=edit.id))
    libraries.bump_revision(db, library)
    return {"undone": edit.summary, "sound": sound_id}


def _name(text: str, *, required: bool = True) -> str:
    name = clean_label(text)
    if len(name) > MAX_LABEL_CHARACTERS:
        raise InvalidInputError(f"the label {quoted(name)} is longer than {MAX_LABEL_CHARACTERS} characters")
    if required and not name:
        raise InvalidInputError("the label is empty")
    return name


def _known(library: Library, text: str, names: list[str]) -> str:
    """The library's spelling of a label."""
    key = label_key(_name(text))
    for name in names:
        if label_key(name) == key:
            return name
    raise NotFoundError(f"the library {library.name!r} has no label {quoted(clean_label(text))}")


def _state(db: Connection, sound_id: int) -> dict[str, Any]:
    return {
        "labels": [label for label in labels.of_sound(db, sound_id) if label.start is None],
        "flags": db.execute(select(*sounds.c["curated", "confirmed"]).filter_by(id=sound_id)).one()._asdict(),
        "rejected": predictions.rejected_for(db, sound_id),
        "prediction": vars(predictions.of_sound(db, sound_id)),
    }


def _record(
    db: Connection, library: Library, kind: str, summary: str, before: Mapping[str, Any], sound_id: int | None = None
) -> None:
    line = " ".join(summary.splitlines())
    db.execute(insert(edits).values(library_id=library.id, sound_id=sound_id, kind=kind, summary=line, before=before))
    newest = select(edits.c.id).filter_by(library_id=library.id).order_by(edits.c.id.desc())
    if (too_old := db.scalar(newest.offset(MOST_UNDOS).limit(1))) is not None:
        db.execute(delete(edits).where(edits.c.library_id == library.id, edits.c.id <= too_old))
    libraries.bump_revision(db, library)
