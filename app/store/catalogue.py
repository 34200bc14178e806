"""Sounds and libraries as users see them, in the shapes that the API and ``--json`` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Connection, Row, bindparam, exists, func, select

from app.errors import NotFoundError
from app.paths import shown
from app.store import labels as given_labels
from app.store import predictions as guesses
from app.store.database import batches
from app.store.files import Folders, Stamp
from app.store.libraries import Library, every
from app.store.schema import labels, predictions, sounds
from retrieval.preset import Preset
from retrieval.types import Seconds

View: TypeAlias = dict[str, Any]


class Details(NamedTuple):
    """``text`` is a sound's embedded description and keywords."""

    content_hash: str
    text: str


class SoundFile(NamedTuple):
    location: Path
    path: str
    stamp: Stamp
    content_hash: str
    media_type: str
    duration: Seconds


_FIRST_LABEL = (
    select(labels.c.name)
    .where(labels.c.sound_id == sounds.c.id)
    .order_by(labels.c.start.is_not(None), labels.c.id)
    .limit(1)
    .scalar_subquery()
)
_VIEWS = select(
    *sounds.c["id", "path", "duration", "category", "missing"],
    _FIRST_LABEL,
    *predictions.c["label", "confidence", "suspect"],
).outerjoin_from(sounds, predictions)
_PRESENT = _VIEWS.where(sounds.c.id.in_(bindparam("ids", expanding=True)), ~sounds.c.missing)


def _view(row: Row[*tuple[Any, ...]]) -> View:
    id_, path, duration, category, missing, given, predicted, confidence, suspect = row
    source: str | None
    if given is not None:
        label, source, confidence = given, "given", 1.0
    elif predicted is not None:
        label, source = predicted, "predicted"
    else:
        label = source = confidence = None
    return {
        "id": id_,
        "path": shown(path),
        "duration": duration,
        "category": category,
        "label": label,
        "label_source": source,
        "confidence": confidence,
        "suggestion": predicted if suspect and given not in (None, predicted) else None,
        "missing": missing,
    }


def present(db: Connection, ids: Iterable[int]) -> dict[int, View]:
    """Those of ``ids`` that are neither missing nor pruned."""
    return {row[0]: _view(row) for batch in batches(ids) for row in db.execute(_PRESENT, {"ids": batch}).all()}


def everything(db: Connection, library: Library) -> dict[int, View]:
    """All the present sounds."""
    rows = db.execute(_VIEWS.where(sounds.c.library_id == library.id, ~sounds.c.missing).order_by(sounds.c.id))
    return {row[0]: _view(row) for row in rows.all()}


def details(db: Connection, library: Library) -> dict[int, Details]:
    query = select(*sounds.c["id", "content_hash", "description", "keywords"]).where(sounds.c.library_id == library.id)
    return {
        id_: Details(digest, " ".join([description or "", *keywords]))
        for id_, digest, description, keywords in db.execute(query).all()
    }


def page(db: Connection, library: Library, *, limit: int, after: int, suspect: bool, missing: bool) -> View:
    query = _VIEWS.where(sounds.c.library_id == library.id, sounds.c.id > after, sounds.c.missing == missing)
    if suspect:
        query = query.where(predictions.c.suspect)
    items = [_view(row) for row in db.execute(query.order_by(sounds.c.id).limit(limit + 1))]
    return {"items": items[:limit], "next": str(items[limit - 1]["id"]) if len(items) > limit else None}


def _row(db: Connection, library: Library, sound_id: int) -> Row[*tuple[Any, ...]]:
    row = db.execute(select(sounds).where(sounds.c.id == sound_id, sounds.c.library_id == library.id)).first()
    if row is None:
        raise NotFoundError(f"the library {library.name!r} has no sound {sound_id}")
    return row


def sound(db: Connection, library: Library, sound_id: int) -> View:
    """One sound, with all its given labels and its embedded text."""
    row = _row(db, library, sound_id)
    given = dict.fromkeys(label[:3] for label in given_labels.of_sound(db, sound_id))
    return _view(db.execute(_VIEWS.where(sounds.c.id == sound_id)).one()) | {
        "labels": [{"label": name, "start": start, "end": end} for name, start, end in given],
        "rejected": guesses.rejected_for(db, sound_id),
        "description": row.description,
        "keywords": row.keywords,
    }


def sound_file(db: Connection, library: Library, sound_id: int, uploads: Path) -> SoundFile:
    row = _row(db, library, sound_id)
    if row.missing:
        raise NotFoundError(f"{shown(row.path)} was missing when its folder was last indexed")
    location = Path(Folders(db, library, uploads).by_id[row.folder_id], row.path)
    return SoundFile(
        location, shown(row.path), (row.size, row.mtime_ns), row.content_hash, row.media_type, row.duration
    )


def summary(db: Connection, library: Library) -> View:
    count = select(func.count()).select_from(sounds).where(sounds.c.library_id == library.id)
    preset = Preset.from_json(library.preset)
    return {
        "name": library.name,
        "preset": preset.name,
        "describable": any(part.name == "clap" for part in preset.features),
        "sounds": db.scalar(count.where(~sounds.c.missing)),
        "labelled": db.scalar(count.where(~sounds.c.missing, exists().where(labels.c.sound_id == sounds.c.id))),
        "missing": db.scalar(count.where(sounds.c.missing)),
        "up_to_date": library.model_revision == library.revision,
    }


def summaries(db: Connection) -> View:
    return {"items": [summary(db, library) for library in every(db)]}


def detail(db: Connection, library: Library) -> View:
    estimate = {"accuracy": library.accuracy, "tested": library.tested or 0}
    return summary(db, library) | estimate | {"labels": label_counts(db, library)}


def label_counts(db: Connection, library: Library) -> list[View]:
    """For each label, how many present sounds were given it, and how many others are predicted to have it."""
    here = (sounds.c.library_id == library.id, ~sounds.c.missing)
    given = select(labels.c.name, func.count(labels.c.sound_id.distinct())).join(sounds).where(*here)
    guessed = (
        select(predictions.c.label, func.count())
        .join(sounds)
        .where(*here, ~exists().where(labels.c.sound_id == sounds.c.id))
    )
    predicted = dict(db.execute(guessed.group_by(predictions.c.label)).all())
    return [
        {"label": name, "given": count, "predicted": predicted.get(name, 0)}
        for name, count in db.execute(given.group_by(labels.c.name).order_by(labels.c.name))
    ]
