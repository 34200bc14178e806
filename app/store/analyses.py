"""Analyses and their windows, shared by every sound and library with the same content and analysis key."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import analyses, libraries, sounds, windows
from app.store.streaming import streamed
from retrieval.types import Category, Seconds, Window


class Facts(NamedTuple):
    """What an analysis says of the whole file."""

    duration: Seconds
    category: Category
    media_type: str


@dataclass(frozen=True)
class Analysis:
    facts: Facts
    warnings: list[str]
    windows: Iterable[Window]


_EXISTS = select(analyses.c.id).where(
    analyses.c.content_hash == bindparam("digest"), analyses.c.analysis_key == bindparam("key")
)
_WINDOWS = (
    select(windows.c.start, windows.c.end, windows.c.category, windows.c.data)
    .where(windows.c.analysis_id == _EXISTS.scalar_subquery())
    .order_by(windows.c.position)
)


def facts(db: Connection, key: str, digests: Iterable[str]) -> dict[str, Facts]:
    """The facts of those of ``digests`` that have been analysed."""
    query = select(*analyses.c["content_hash", "duration", "category", "media_type"]).where(
        analyses.c.analysis_key == key
    )
    return {
        digest: Facts(*rest)
        for batch in batches(digests)
        for digest, *rest in db.execute(query.where(analyses.c.content_hash.in_(batch)))
    }


def add(db: Connection, library: Library, key: str, found: Mapping[str, Analysis]) -> None:
    """Store analyses by content hash. ``library`` holds them against garbage collection until ``release``."""
    stored = facts(db, key, found)
    common = {"analysis_key": key, "held_by": library.id}
    rows = [
        {"content_hash": digest, "warnings": analysis.warnings or None, **analysis.facts._asdict(), **common}
        for digest, analysis in found.items()
        if digest not in stored
    ]
    if not rows:
        return
    ids = db.execute(insert(analyses).returning(analyses.c.id, analyses.c.content_hash), rows).all()
    window_rows = (
        {"analysis_id": id_, "position": position, **vars(window)}
        for id_, digest in ids
        for position, window in enumerate(found[digest].windows)
    )
    for batch in batches(window_rows, 500):
        db.execute(insert(windows), batch)


def release(db: Connection, library: Library) -> None:
    db.execute(update(analyses).where(analyses.c.held_by == library.id).values(held_by=None))


def collect_garbage(db: Connection) -> None:
    """Delete the analyses that no sound uses and no unfinished run holds."""
    used = exists().where(
        sounds.c.content_hash == analyses.c.content_hash,
        sounds.c.library_id == libraries.c.id,
        libraries.c.analysis_key == analyses.c.analysis_key,
    )
    db.execute(delete(analyses).where(analyses.c.held_by.is_(None), ~used))


def windows_of(db: Connection, key: str, digest: str) -> Iterator[Window]:
    """Stream them: a long recording has hundreds of megabytes."""
    for row in streamed(db, _WINDOWS.params(digest=digest, key=key), at_once=256):
        yield Window(*row)
