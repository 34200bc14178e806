"""Sounds and libraries as users see them, in the shapes that the API and ``--json`` share."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import Connection, Row, bindparam, func, select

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


def in_order(db: Connection, ids: Iterable[int]) -> list[View]:
    found = present(db, ids := list(ids))
    return [found[id_] for id_ in ids if id_ in found]


def paths(db: Connection, ids: Iterable[int]) -> Iterator[tuple[int, str]]:
    for batch in batches(ids):
        for id_, path in db.execute(select(*sounds.c["id", "path"]).where(sounds.c.id.in_(batch))).all():
            yield id_, shown(path)


def contents(db: Connection, library: Library, ids: Iterable[int]) -> dict[int, str]:
    """The content hashes of present sounds: those of ``ids``, and all that share theirs with another."""
    here = sounds.c.library_id == library.id, ~sounds.c.missing
    shared = select(sounds.c.content_hash).where(*here).group_by(sounds.c.content_hash).having(func.count() > 1)
    query = select(*sounds.c["id", "content_hash", "library_id", "missing"])
    conditions = [
        *(sounds.c.content_hash.in_(batch) for batch in batches(db.scalars(shared).all())),
        *(sounds.c.id.in_(batch) for batch in batches(ids)),
    ]
    rows = (row for condition in conditions for row in db.execute(query.where(condition)).all())
    return {id_: digest for id_, digest, owner, missing in rows if owner == library.id and not missing}


def page(db: Connection, library: Library, *, limit: int, after: int, suspect: bool, missing: bool) -> View:
    query = _VIEWS.where(sounds.c.library_id == library.id, sounds.c.id > after, sounds.c.missing == missing)
    if suspect:
        query = query.where(predictions.c.suspect)
    return page_of([_view(row) for row in db.execute(query.order_by(sounds.c.id).limit(limit + 1))], limit)


def page_of(items: list[View], limit: int) -> View:
    """An item past the limit shows that there is another page."""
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


def summary(db: Connection, library: Library, counts: tuple[int, int] | None = None) -> View:
    """``counts`` are those of the present and the labelled sounds, if the caller has them."""
    count = select(func.count()).select_from(sounds).where(sounds.c.library_id == library.id)
    here = count.where(~sounds.c.missing)
    total, labelled = counts or (db.scalar(here), db.scalar(here.where(sounds.c.id.in_(select(labels.c.sound_id)))))
    preset = Preset.from_json(library.preset)
    return {
        "name": library.name,
        "preset": preset.name,
        "describable": any(part.name == "clap" for part in preset.features),
        "sounds": total,
        "labelled": labelled,
        "missing": db.scalar(count.where(sounds.c.missing)),
        "up_to_date": library.model_revision == library.revision,
    }


def summaries(db: Connection) -> View:
    return {"items": [summary(db, library) for library in every(db)]}
