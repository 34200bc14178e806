"""Warnings that outlive the run that met them: partly read files, and label rows that were not used."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select

from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import analyses, label_warnings, sounds


def audio_warnings(db: Connection, library: Library) -> dict[int, list[str]]:
    """The decoder's warnings, by the id of each present sound that has any."""
    query = (
        select(sounds.c.id, analyses.c.warnings)
        .join(analyses, analyses.c.content_hash == sounds.c.content_hash)
        .where(sounds.c.library_id == library.id, ~sounds.c.missing)
        .where(analyses.c.analysis_key == library.analysis_key, analyses.c.warnings.is_not(None))
    )
    return dict(db.execute(query).all())


def unused_rows(db: Connection, library: Library) -> list[tuple[str, str]]:
    query = select(*label_warnings.c["path", "reason"]).where(label_warnings.c.library_id == library.id)
    return [(path, reason) for path, reason in db.execute(query.order_by(label_warnings.c.id))]


def origins(db: Connection, library: Library) -> Sequence[str]:
    return db.scalars(select(label_warnings.c.origin).distinct().filter_by(library_id=library.id)).all()


def replace_unused_rows(db: Connection, library: Library, origin: str, warnings: Sequence[tuple[str, str]]) -> None:
    owner = {"library_id": library.id, "origin": origin}
    db.execute(delete(label_warnings).filter_by(**owner))
    for batch in batches({**owner, "path": path, "reason": reason} for path, reason in warnings):
        db.execute(insert(label_warnings), batch)
