"""Stream a backup from one snapshot of the store, while others go on changing the library."""

import io
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, Select, func, select

from app.backup import format as form
from app.indexing.upkeep import exclusive
from app.jobs.uploads import link_or_copy
from app.paths import shown, stamp_of
from app.settings import MIB
from app.store import blocks, libraries, predictions
from app.store.database import Store, batches
from app.store.files import DETACHED, Folders
from app.store.libraries import Library
from app.store.schema import analyses, labels, skips, sounds, windows
from app.store.streaming import streamed


class _Uploads(NamedTuple):
    """Each upload's path. Its file is pinned in ``scratch``, under its position in that list."""

    scratch: Path
    paths: list[str]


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


def _snapshot(store: Store, name: str, cleanup: ExitStack) -> tuple[Connection, Library, _Uploads, bool]:
    """Open a snapshot, pin its uploads with hard links, and say whether they all were as it describes them."""
    db = cleanup.enter_context(store.read())
    library = libraries.get(db, name)
    folders = Folders(db, library, store.uploads_dir(library.uid))
    uploads = [id_ for id_, path in folders.by_id.items() if path == folders.uploads]
    staging = store.settings.data_dir / "jobs"  # Whatever a killed process leaves there is swept up.
    staging.mkdir(exist_ok=True)
    scratch = Path(cleanup.enter_context(TemporaryDirectory(dir=staging, ignore_cleanup_errors=True)))
    paths: list[str] = []
    settled = True
    for sound in folders.each_sound(sounds.c.folder_id.in_(uploads), ~sounds.c.missing):
        try:
            link_or_copy(file := Path(sound.location), scratch / str(len(paths)))
            paths.append(sound.path)
            settled &= stamp_of(file.stat()) == sound.stamp
        except FileNotFoundError:
            settled = False
    return db, library, _Uploads(scratch, paths), settled


def _entries(
    db: Connection, library: Library, folders: Folders, audio: _Uploads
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
    skipped = streamed(db, select(skips).where(skips.c.folder_id.in_(numbers)).order_by(skips.c.id))
    yield form.SKIPS, _lines(_record(form.SkipRecord, row, folder=numbers[row.folder_id]) for row in skipped)

    used = (
        analyses.c.analysis_key == library.analysis_key,
        analyses.c.content_hash.in_(select(sounds.c.content_hash).where(own)),
    )
    count = select(func.count()).where(windows.c.analysis_id == analyses.c.id).scalar_subquery()
    records = streamed(db, select(analyses, count.label("windows")).where(*used).order_by(analyses.c.id))
    yield form.ANALYSES, _lines(_record(form.AnalysisRecord, row) for row in records)
    yield form.WINDOWS, _windows(db, select(analyses.c.id).where(*used).order_by(analyses.c.id))
    for position, path in enumerate(audio.paths):
        with (audio.scratch / str(position)).open("rb", buffering=0) as source:
            yield form.AUDIO + shown(path), iter(partial(source.read, MIB), b"")


def _sounds(db: Connection, library: Library, numbers: Mapping[int, int]) -> Iterator[BaseModel]:
    rejected = predictions.rejected(db, library)
    for block in blocks.every(db, library):
        given = defaultdict(list)
        for row in db.execute(select(labels).where(block.covers(labels.c.sound_id)).order_by(labels.c.id)).all():
            given[row.sound_id].append(_record(form.LabelRecord, row, label=row.name))
        for row in db.execute(select(sounds).where(block.members).order_by(sounds.c.id)).all():
            own = {"labels": given.get(row.id, []), "rejected": rejected.get(row.id, [])}
            yield _record(form.SoundRecord, row, folder=numbers[row.folder_id], **own)


def _windows(db: Connection, ids: Select[int]) -> Iterator[bytes]:
    query = select(*windows.c["start", "end", "category", "data"]).order_by(windows.c.analysis_id, windows.c.position)
    for batch in batches((id_ for (id_,) in streamed(db, ids)), 500):
        for start, end, category, data in streamed(db, query.where(windows.c.analysis_id.in_(batch)), at_once=200):
            yield form.WINDOW_HEADER.pack(start, end, form.CATEGORIES.index(category), len(data)) + data


def _record(shape: type[BaseModel], row: Any, /, **more: Any) -> BaseModel:
    """Validation is for reading, where it also decodes paths."""
    return shape.model_construct(**row._asdict(), **more)


def _lines(records: Iterable[BaseModel]) -> Iterator[bytes]:
    return (record.model_dump_json().encode() + b"\n" for record in records)
