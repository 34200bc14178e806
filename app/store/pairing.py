"""Tie a database to one data folder.

Processes with different folders would miss each other's uploads, and refit each other's libraries for ever. So the
database and a file in the folder keep the same count, which rises before every change to the folder. Another folder
has no such file, and a copy soon falls behind. The file is written first, so a crash leaves it ahead, which is allowed.
"""

import os
import uuid
from pathlib import Path

from sqlalchemy import Connection, insert, select, update

from app.errors import StorageError
from app.paths import shown
from app.store.schema import pairing


def check(db: Connection, data_dir: Path) -> bool:
    """Refuse the wrong folder. False if the database is new, or the user has emptied the file to adopt it."""
    row = db.execute(select(pairing)).first()
    if row is None:
        return False
    path = _path(data_dir, row.uid)
    count = path.read_bytes().strip() if path.exists() else b"0"
    if count and not (count.isdigit() and int(count) >= row.changes):
        raise StorageError(
            f"the database is used with another data folder than {shown(data_dir)}; set SOUNDALIKE_DATA_DIR to that "
            f"one or, if this one replaces it, make {shown(path)} an empty file"
        )
    return bool(count)


def advance(db: Connection, data_dir: Path) -> None:
    """Raise the count in both places. ``db`` is a write."""
    check(db, data_dir)
    raised = update(pairing).values(changes=pairing.c.changes + 1).returning(pairing)
    first = insert(pairing).values(uid=uuid.uuid4().hex, changes=1).returning(pairing)
    row = db.execute(raised).first() or db.execute(first).one()
    # In place and at one width, which needs no room: a library can still be deleted from a full disk.
    with os.fdopen(os.open(_path(data_dir, row.uid), os.O_WRONLY | os.O_CREAT, 0o666), "wb", buffering=0) as file:
        file.write(b"%020d\n" % row.changes)
        os.fsync(file.fileno())


def _path(data_dir: Path, uid: str) -> Path:
    return data_dir / f"database-{uid}"
