"""Folders and the files in them, as the indexer sees them: by absolute path."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from app.paths import as_prefix, base_name, shown
from app.store import blocks
from app.store.database import batches
from app.store.libraries import Library
from app.store.schema import folders, skips, sounds
from app.store.streaming import streamed

Stamp = tuple[int, int]

_UPLOADS = ""
"""Stands for the library's own folder of uploads, so that the data folder can be moved."""

DETACHED = "/dev/null/detached"
"""Goes before a restored folder that may not be read. No file can lie there, so its sounds are like those of an
unplugged drive, and indexing the real folder finds them again by content."""


class KnownSound(NamedTuple):
    id: int
    folder: str
    location: str
    stamp: Stamp
    content_hash: str
    missing: bool
    curated: bool

    @property
    def path(self) -> str:
        return self.location[len(self.folder) :]


class Skip(NamedTuple):
    """Why a file was left out. Without a ``stamp`` the cause may pass, and the next run tries again."""

    reason: str
    stamp: Stamp | None = None


class Folders:
    """A library's folders, each as an absolute path that ends in a slash."""

    def __init__(self, db: Connection, library: Library, uploads: Path) -> None:
        self._db = db
        self._library = library
        self.uploads = as_prefix(uploads)
        rows = db.execute(select(*folders.c["id", "path"]).where(folders.c.library_id == library.id).order_by("id"))
        self.by_id: dict[int, str] = {id_: path or self.uploads for id_, path in rows}

    def home(self, root: str) -> tuple[int, str]:
        """The outermost folder that holds ``root``; ``root`` itself, newly added, if none does."""
        holders = [(id_, path) for id_, path in self.by_id.items() if root.startswith(path)]
        if root == self.uploads:
            holders = [holder for holder in holders if holder[1] == root]
        if holders:
            return min(holders, key=lambda holder: len(holder[1]))
        id_ = add_folder(self._db, self._library, _UPLOADS if root == self.uploads else root)
        self.by_id[id_] = root
        return id_, root

    def sounds(self, *conditions: ColumnElement[bool]) -> list[KnownSound]:
        return list(self.each_sound(*conditions))

    def each_sound(self, *conditions: ColumnElement[bool]) -> Iterator[KnownSound]:
        """The sounds that meet every condition, in order of id."""
        columns = sounds.c["id", "folder_id", "path", "size", "mtime_ns", "content_hash", "missing", "curated"]
        query = select(*columns).where(sounds.c.library_id == self._library.id, *conditions).order_by("id")
        for id_, folder_id, path, size, mtime_ns, digest, missing, curated in streamed(self._db, query):
            folder = self.by_id[folder_id]
            yield KnownSound(id_, folder, folder + path, (size, mtime_ns), digest, missing, curated)

    def sounds_at(self, locations: Collection[str]) -> list[KnownSound]:
        paths = {at.removeprefix(folder) for folder in self.by_id.values() for at in locations if at.startswith(folder)}
        found = (sound for batch in batches(paths) for sound in self.each_sound(sounds.c.path.in_(batch)))
        return sorted(sound for sound in found if sound.location in locations)

    def sounds_with(self, digests: Iterable[str]) -> list[KnownSound]:
        return [sound for batch in batches(digests) for sound in self.each_sound(sounds.c.content_hash.in_(batch))]

    def has_sounds(self) -> bool:
        return bool(self._db.scalar(select(exists().where(sounds.c.library_id == self._library.id))))

    def skips(self) -> dict[str, Skip]:
        return {location: skip for _, location, skip in self._skip_rows()}

    def skipped_paths(self) -> list[tuple[str, str]]:
        """Each skipped file's path within its folder, and the reason."""
        query = select(*skips.c["path", "reason"]).where(skips.c.folder_id.in_(self.by_id)).order_by(skips.c.id)
        return [(shown(path), reason) for path, reason in self._db.execute(query)]

    def replace_skips(self, root: str, skipped: Mapping[str, Skip]) -> None:
        """Remember exactly these skipped files under ``root``."""
        old = [row for row in self._skip_rows() if row[1].startswith(root)]
        if {location: skip for _, location, skip in old} == skipped and not self._encloses_others(root):
            return
        for ids in batches(id_ for id_, _, _ in old):
            self._db.execute(delete(skips).where(skips.c.id.in_(ids)))
        folder_id, home = self.home(root)
        rows = (
            {"folder_id": folder_id, "path": location.removeprefix(home), "reason": skip.reason}
            | dict(zip(("size", "mtime_ns"), skip.stamp or (None, None), strict=True))
            for location, skip in skipped.items()
        )
        for batch in batches(rows):
            self._db.execute(insert(skips), batch)

    def drop_empty(self) -> None:
        """Forget the folders that no sound belongs to."""
        used = exists().where(sounds.c.folder_id == folders.c.id)
        self._db.execute(delete(folders).where(folders.c.library_id == self._library.id, ~used))

    def _encloses_others(self, root: str) -> bool:
        return any(path != root and path.startswith(root) for path in self.by_id.values())

    def _skip_rows(self) -> list[tuple[int, str, Skip]]:
        rows = self._db.execute(select(skips).where(skips.c.folder_id.in_(self.by_id)).order_by("id"))
        return [
            (r.id, self.by_id[r.folder_id] + r.path, Skip(r.reason, None if r.size is None else (r.size, r.mtime_ns)))
            for r in rows
        ]


def texts(
    db: Connection, library: Library, digests: Collection[str]
) -> dict[tuple[str, str], tuple[str | None, tuple[str, ...]]]:
    """The descriptions and keywords of a few contents, by the hash and file name that together decide them."""
    # Given the library as well, SQLite may go through all its sounds.
    query = select(*sounds.c["library_id", "content_hash", "path", "description", "keywords"])
    return {
        (digest, base_name(path)): (description, tuple(keywords))
        for owner, digest, path, description, keywords in db.execute(query.where(sounds.c.content_hash.in_(digests)))
        if owner == library.id
    }


def add_folder(db: Connection, library: Library, path: str) -> int:
    id_: int = db.execute(insert(folders).values(library_id=library.id, path=path).returning(folders.c.id)).scalar_one()
    return id_


def add_sounds(db: Connection, library: Library, rows: Iterable[Mapping[str, Any]]) -> list[int]:
    """Return their ids, which rise with the order of the rows."""
    ids: list[int] = []
    for batch in batches({"library_id": library.id, "curated": False, "confirmed": False, **row} for row in rows):
        ids += sorted(db.scalars(insert(sounds).returning(sounds.c.id), batch))
    blocks.sounds_added(db, library, ids)
    return ids


def update_sounds(db: Connection, changes: Mapping[int, Mapping[str, Any]]) -> None:
    """Set columns by sound id, with one statement for each combination of columns."""
    blocks.sounds_changed(db, changes)
    for batch in batches(changes.items()):
        groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for id_, values in batch:
            groups.setdefault(tuple(values), []).append({"sound": id_, **values})
        for rows in groups.values():
            db.execute(update(sounds).where(sounds.c.id == bindparam("sound")), rows)


def remove_missing(db: Connection, library: Library) -> int:
    """No block counts this as a change, since missing sounds are not kept in memory."""
    return db.execute(delete(sounds).filter_by(library_id=library.id, missing=True)).rowcount
