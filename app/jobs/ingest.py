"""An ingest or restore job: accepted by the server, kept in the store and data folder, and run in its own process."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from app.backup import restoring
from app.errors import BusyError, ConflictError, ForbiddenError, InvalidInputError, UnavailableError
from app.failures import EXPECTED, explained
from app.indexing.indexer import Order, index
from app.indexing.labelling import FOLDER_NAMES, label_file
from app.indexing.report import NoAudioError
from app.indexing.scan import is_within
from app.jobs import uploads
from app.jobs.uploads import Upload
from app.labels.read import Columns
from app.paths import real_path
from app.settings import Settings
from app.store import jobs, libraries
from app.store.database import Store

_PROGRESS_SECONDS = 0.25


@dataclass(frozen=True)
class Ingest:
    """A request as it is stored. Files are pairs of the name as sent and the name in the job's folder."""

    files: Sequence[tuple[str, str]] = ()
    labels: Sequence[tuple[str, str]] = ()
    folder: str | None = None
    columns: str | None = None
    labels_from_folders: bool = False
    preset: str | None = None
    replace: bool = False


def job_dir(settings: Settings, uid: str) -> Path:
    return settings.data_dir / "jobs" / uid


def check_room(store: Store) -> None:
    with store.read() as db:
        if len(jobs.unfinished(db)) >= store.settings.max_queued_jobs:
            raise BusyError("too many ingest jobs are waiting; try again later")


def accept(store: Store, uid: str, library: str, request: Ingest) -> None:
    """Queue a job whose files are in its folder, unless it is already clear that it would fail."""
    if request.files and request.folder is not None:
        raise InvalidInputError("send files or name a folder, not both")
    if not request.files and request.folder is None:
        if not (request.labels or request.labels_from_folders or request.preset):
            raise InvalidInputError("send audio files or zip archives as 'files', or a label file as 'labels'")
        with store.read() as db:
            libraries.get(db, library)
    _order(store.settings, uid, library, request)
    uploads.check(_uploads(store.settings, uid, request.files), store.settings)
    _queue(store, uid, library, asdict(request))


def accept_restore(store: Store, uid: str, library: str, archive: Upload) -> None:
    """Queue the restore of a backup that is in the job's folder."""
    uploads.check([archive._replace(name="the backup")], store.settings)
    restoring.check(store, _restore(store.settings, uid, library, archive.path.name))
    _queue(store, uid, library, {"restore": archive.path.name})


def _queue(store: Store, uid: str, library: str, request: dict[str, Any]) -> None:
    check_room(store)
    with store.write() as db:
        jobs.add(db, uid, library, request)


def run_job(settings: Settings, uid: str) -> None:
    """Run a job unless it has ended. The lock keeps two servers on one data folder from both running it."""
    with Store(settings) as store, store.lock("jobs"):
        with store.read() as db:
            job = jobs.get(db, uid)
        report = failure = None
        try:
            progress = _Progress(store, uid)
            progress("starting", 0, 0)
            if archive := job.request.get("restore"):
                _, report = restoring.restore(store, _restore(settings, uid, job.library, archive), progress)
            else:
                report = index(store, _order(settings, uid, job.library, Ingest(**job.request)), progress)
        except UnavailableError:  # The job stays in the queue, and needs its files.
            raise
        except EXPECTED as error:
            failure = explained(error)
            report = error.report if isinstance(error, NoAudioError) else None
            shutil.rmtree(job_dir(settings, uid), ignore_errors=True)  # On a full disk, this makes room to say so.
        with store.write() as db:
            jobs.finish(db, uid, report=report.as_json() if report else None, error=failure)


class _Progress:
    def __init__(self, store: Store, uid: str) -> None:
        self._store = store
        self._uid = uid
        self._stage = ""
        self._written_at = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage or done == total or time.monotonic() - self._written_at > _PROGRESS_SECONDS:
            self._stage, self._written_at = stage, time.monotonic()
            with self._store.write() as db:
                if not jobs.advance(db, self._uid, stage, done, total):
                    raise ConflictError("the job has ended")


def _uploads(settings: Settings, uid: str, names: Sequence[tuple[str, str]]) -> list[Upload]:
    return [Upload(sent, job_dir(settings, uid) / stored) for sent, stored in names]


def _order(settings: Settings, uid: str, library: str, request: Ingest) -> Order:
    columns = Columns.parse(request.columns) if request.columns else None
    sources = [
        label_file(file.path, columns, uploaded_as=file.name) for file in _uploads(settings, uid, request.labels)
    ]
    files = _uploads(settings, uid, request.files)
    deliver = partial(uploads.deliver, files, scratch=job_dir(settings, uid) / "scratch", replace=request.replace)
    return Order(
        library,
        folder=None if request.folder is None else _server_folder(settings, request.folder),
        deliver=deliver if files else None,
        labels=sources + [FOLDER_NAMES] * request.labels_from_folders,
        preset=request.preset,
        confine=settings.ingest_roots,
    )


def _restore(settings: Settings, uid: str, library: str, archive: str) -> restoring.Restore:
    return restoring.Restore(job_dir(settings, uid) / archive, library, settings.ingest_roots, uid)


def _server_folder(settings: Settings, folder: str) -> Path:
    if "\0" in folder or not Path(folder).is_absolute() or not is_within(folder, settings.ingest_roots):
        raise ForbiddenError("only absolute folders under SOUNDALIKE_INGEST_ROOTS can be ingested over HTTP")
    return real_path(folder)
