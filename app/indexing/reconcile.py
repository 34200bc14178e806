"""Write what a run found into a library's sounds."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from app.indexing.analysis import Examined
from app.indexing.identity import Identities
from app.store import files, libraries
from app.store.analyses import Facts
from app.store.files import Folders, Stamp
from app.store.libraries import Library

_SHAPES_THE_MODEL = frozenset({"content_hash", "missing", "path"})
_ROWS_AT_ONCE = 2000


def reconcile(
    db: Connection,
    library: Library,
    folders: Folders,
    *,
    roots: Sequence[str],
    stamps: Mapping[str, Stamp],
    examined: Examined,
    facts: Mapping[str, Facts],
    identities: Identities,
) -> bool:
    """Add, update and mark sounds, and say whether any changed. ``facts`` covers the contents that may be new."""
    homes = [folders.home(root) for root in sorted(roots, key=lambda root: (root != folders.uploads, len(root)))]
    added, adding = 0, []
    changes: dict[int, dict[str, Any]] = {sound.id: {"missing": True} for sound in identities.lost if not sound.missing}
    for location in sorted(examined.hashes):
        digest, sound = examined.hashes[location], identities.sounds.get(location)
        folder_id, folder = next(home for home in homes if location.startswith(home[1]))
        row: dict[str, Any] = {}
        if sound is None or sound.folder != folder:
            row["folder_id"] = folder_id
        if sound is None or sound.path != location.removeprefix(folder):
            row["path"] = location.removeprefix(folder)
        if sound is None or sound.missing:
            row["missing"] = False
        if sound is None or sound.content_hash != digest:
            row["content_hash"] = digest
        if sound is None or sound.stamp != stamps[location]:
            row["size"], row["mtime_ns"] = stamps[location]
        if digest in facts:
            row |= facts[digest]._asdict()
        if location in examined.texts:
            row |= examined.texts[location]._asdict()
        if sound is None:
            added += 1
            adding.append(row)
        elif row:
            changes[sound.id] = row
        if len(adding) == _ROWS_AT_ONCE:
            files.add_sounds(db, library, adding)
            adding.clear()

    files.add_sounds(db, library, adding)
    files.update_sounds(db, changes)
    for root in roots:
        folders.replace_skips(root, {at: skip for at, skip in examined.skipped.items() if at.startswith(root)})
    if added or any(_SHAPES_THE_MODEL & row.keys() for row in changes.values()):
        libraries.bump_revision(db, library)
    return bool(added or changes)
