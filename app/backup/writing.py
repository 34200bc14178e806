"""Stream a backup from one snapshot of the store, while others go on changing the library."""

import io
import time
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from app.backup import format as form
from app.indexing.upkeep import exclusive
from app.jobs.uploads import link_or_copy
from app.paths import shown, stamp_of
from app.settings import MIB
from app.store import analyses, labels, libraries, predictions, schema
from app.store.database import Store
from app.store.files import DETACHED, Folders
from app.store.libraries import Library
from app.store.schema import skips, sounds, windows


class _Outlet(io.RawIOBase):
    """Where zipfile writes. It cannot seek, so what has been written can be sent on and forgotten."""

    def __init__(self) -> None:
        self.pending = bytearray()

    def write(self, data: Any) -> int:
        self.pending += data
        return len(data)

    def take(self) -> bytes:
        data, self.pending = bytes(self.pending), bytearray()
        return data


def backup(store: Store, name: str, *, on_wait: Callable[[], None] | None = None) -> Generator[bytes, None, None]:
    """The archive in pieces. The first is empty, and comes once the snapshot is taken. Close it if you stop early."""
    with ExitStack() as cleanup:
        db, library, audio, settled = _snapshot(store, name, cleanup)
        if not settled:  # An ingest may have replaced an upload, and not yet recorded that.
            cleanup.close()
            with exclusive(store, name, on_wait=on_wait):
                db, library, audio, _ = _snapshot(store, name, cleanup)
        yield b""
        outlet = _Outlet()
        with zipfile.ZipFile(outlet, "w") as archive:
            for entry, pieces in _entries(db, library, Folders(db, library, store.uploads_dir(library.uid)), audio):
                with archive.open(zipfile.ZipInfo(entry, time.localtime()[:6]), "w", force_zip64=True) as stream:
                    for piece in pieces:
                        stream.write(piece)
                        if len(outlet.pending) >= MIB:
                            yield outlet.take()
        yield outlet.take()


def _snapshot(store: Store, name: str, cleanup: ExitStack) -> tuple[Connection, Library, dict[str, Path], bool]:
    """Open a snapshot, pin its uploads with hard links, and say whether they all were as it describes them."""
    db = cleanup.enter_context(store.read())
    library = libraries.get(db, name)
    folders = Folders(db, library, store.uploads_dir(library.uid))
    uploads = [sound for sound in folders.sounds() if sound.folder == folders.uploads and not sound.missing]
    staging = store.settings.data_dir / "jobs"  # Whatever a killed process leaves there is swept up.
    staging.mkdir(exist_ok=True)
    scratch = Path(cleanup.enter_context(TemporaryDirectory(dir=staging, ignore_cleanup_errors=True)))
    audio, unchanged = {}, 0
    for sound in uploads:
        with suppress(FileNotFoundError):
            link_or_copy(Path(sound.location), scratch / str(sound.id))
            audio[sound.path] = scratch / str(sound.id)
            unchanged += stamp_of(Path(sound.location).stat()) == sound.stamp
    return db, library, audio, unchanged == len(uploads)


def _entries(
    db: Connection, library: Library, folders: Folders, audio: Mapping[str, Path]
) -> Iterator[tuple[str, Iterable[bytes]]]:
    numbers = {id_: number for number, id_ in enumerate(folders.by_id)}
    own = sounds.c.library_id == library.id
    manifest = form.Manifest.model_construct(
        format="soundalike-backup",
        version=form.VERSION,
        library=library.name,
        preset=library.preset,
        requested_preset=library.requested_preset,
        analysis_key=library.analysis_key,
        folders=["" if path == folders.uploads else path.removeprefix(DETACHED) for path in folders.by_id.values()],
        sounds=db.execute(select(func.count()).where(own)).scalar_one(),
    )
    yield form.MANIFEST, _lines([manifest])
    yield form.SOUNDS, _lines(_sounds(db, library, numbers))
    skipped = db.execute(select(skips).where(skips.c.folder_id.in_(numbers)).order_by(skips.c.id))
    yield form.SKIPS, _lines(_record(form.SkipRecord, row, folder=numbers[row.folder_id]) for row in skipped)

    table = schema.analyses
    count = select(func.count()).where(windows.c.analysis_id == table.c.id).scalar_subquery()
    used = select(table, count.label("windows")).order_by(table.c.id)
    used = used.where(
        table.c.analysis_key == library.analysis_key, table.c.content_hash.in_(select(sounds.c.content_hash).where(own))
    )
    yield form.ANALYSES, _lines(_record(form.AnalysisRecord, row) for row in db.execute(used))
    yield form.WINDOWS, _windows(db, library, (row.content_hash for row in db.execute(used)))
    for path, file in audio.items():
        with file.open("rb") as source:
            yield form.AUDIO + shown(path), iter(partial(source.read, MIB), b"")


def _sounds(db: Connection, library: Library, numbers: Mapping[int, int]) -> Iterator[BaseModel]:
    given, rejected = labels.of_library(db, library), predictions.rejected(db, library)
    for row in db.execute(select(sounds).where(sounds.c.library_id == library.id).order_by(sounds.c.id)):
        own = [_record(form.LabelRecord, label, label=label.name) for label in given.get(row.id, ())]
        yield _record(
            form.SoundRecord, row, folder=numbers[row.folder_id], labels=own, rejected=rejected.get(row.id, [])
        )


def _windows(db: Connection, library: Library, digests: Iterable[str]) -> Iterator[bytes]:
    for digest in digests:
        for window in analyses.windows_of(db, library.analysis_key, digest):
            category = form.CATEGORIES.index(window.category)
            yield form.WINDOW_HEADER.pack(window.start, window.end, category, len(window.data)) + window.data


def _record(shape: type[BaseModel], row: Any, /, **more: Any) -> BaseModel:
    """Validation is for reading, where it also decodes paths."""
    return shape.model_construct(**row._asdict(), **more)


def _lines(records: Iterable[BaseModel]) -> Iterator[bytes]:
    return (record.model_dump_json().encode() + b"\n" for record in records)
