"""A library's labels, for taking elsewhere."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal

from sqlalchemy import Connection, select

from app.labels.exported import Record, write_export
from app.paths import shown
from app.store.libraries import Library
from app.store.schema import labels, predictions, sounds
from app.store.streaming import streamed


def export_labels(db: Connection, library: Library, form: Literal["csv", "json"]) -> Iterator[bytes]:
    """Every present sound, and every missing one that has given labels, by path. Read it before ``db`` ends."""
    return write_export(_records(db, library), form)


def _records(db: Connection, library: Library) -> Iterator[Record]:
    query = (
        select(*sounds.c["id", "path", "content_hash"], *predictions.c["label", "confidence"])
        .add_columns(*labels.c["name", "start", "end"])
        .select_from(sounds.outerjoin(predictions).outerjoin(labels))
        .where(sounds.c.library_id == library.id, ~sounds.c.missing | labels.c.id.is_not(None))
        .order_by(sounds.c.path, sounds.c.id, labels.c.id)
    )
    for (_, path, digest, guess, confidence), rows in groupby(streamed(db, query), itemgetter(slice(5))):
        given = list(dict.fromkeys(row[5:] for row in rows if row[5] is not None))
        yield Record(shown(path), digest, given, (guess, confidence) if guess and not given else None)
