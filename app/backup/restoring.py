"""Make a new library from a backup.

As in indexing, analyses are stored first and change no library, one transaction then adds the sounds, and the fit comes
last. A failure at any point removes the library.
"""

import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from sqlalchemy import Connection, insert

from app.backup.format import SoundRecord
from app.backup.reading import Backup, damaged, open_backup, sources
from app.errors import ConflictError, ForbiddenError
from app.failures import EXPECTED
from app.indexing.fitting import OUTDATED, refit
from app.indexing.report import Progress, Report
from app.indexing.scan import is_within
from app.indexing.upkeep import discard, exclusive
from app.paths import content_hash, shown, stamp_of
from app.settings import MIB
from app.store import analyses, files, labels, libraries, predictions, schema
from app.store.analyses import Analysis
from app.store.database import Store, batches
from app.store.files import DETACHED
from app.store.labels import GivenLabel
from app.store.libraries import Library, PresetChoice
from retrieval.encoders.sources import CLAP
from retrieval.errors import EncoderError
from retrieval.preset import Preset

_PUBLIC_ENCODER = re.compile(rf"openai/whisper-[a-z0-9.-]+|{re.escape(CLAP)}")
_BATCH_ANALYSES, _BATCH_BYTES = 2000, 16 * MIB
_SOUND_COLUMNS = [name for name in SoundRecord.model_fields if name in schema.sounds.c]
_UNVERIFIED = -1
"""A modification time that no file has, so the file is served only if its content is the one that was indexed."""


@dataclass(frozen=True)
class Restore:
    """Without ``library``, the backup's own name is used. With ``confine``, no file outside those folders is opened.

    ``uid`` becomes the library's, so that a job that was interrupted knows its own work.
    """

    archive: Path
    library: str | None = None
    confine: Sequence[Path] | None = None
    uid: str | None = None


def check(store: Store, order: Restore) -> None:
    """Refuse at once what the manifest shows to be hopeless."""
    with open_backup(order.archive) as backup:
        _admit(store, order, backup)


def check_free(store: Store, name: str, uid: str | None = None) -> Library | None:
    """Refuse a name that is taken. Return the library of that name if it is only what an interrupted run left."""
    libraries.check_name(name)
    with store.read() as db:
        library = libraries.find(db, name)
    if library and library.revision and library.uid != uid:
        raise ConflictError(f"the library {name!r} exists, and a restore never overwrites one; choose another name")
    return library


def restore(store: Store, order: Restore, progress: Progress = lambda stage, done, total: None) -> tuple[str, Report]:
    """Return the new library's name and a report."""
    with open_backup(order.archive) as backup:
        name = _admit(store, order, backup)
        with exclusive(store, name, on_wait=lambda: progress("waiting for another indexer", 0, 0)):
            library, manifest, report = check_free(store, name, order.uid), backup.manifest, Report()
            if library and library.revision:
                report.added = manifest.sounds
                _fit(store, library, backup, report)
                return name, report
            if library:
                discard(store, library)
            choice = PresetChoice(manifest.preset, manifest.requested_preset, manifest.analysis_key)
            with store.write() as db:
                library = libraries.create(db, name, choice, uid=order.uid)
            try:
                _add_analyses(store, library, backup, progress)
                placed = _place_sounds(store, library, backup, order.confine, report, progress)
                with store.write() as db:
                    _add_sounds(db, library, backup, placed)
                progress("fitting", manifest.sounds, manifest.sounds)
                _fit(store, library, backup, report)
            except BaseException:
                discard(store, library)
                raise
    return name, report


def _admit(store: Store, order: Restore, backup: Backup) -> str:
    name = backup.manifest.library if order.library is None else order.library
    check_free(store, name, order.uid)
    if order.confine is not None:
        with store.read() as db:
            in_use = [source for other in libraries.every(db) for source in sources(Preset.from_json(other.preset))]
        wanted = [*sources(backup.preset), *sources(Preset.from_json(backup.manifest.requested_preset))]
        if not all(source in in_use or _PUBLIC_ENCODER.fullmatch(str(source)) for source in wanted):
            raise ForbiddenError("the backup names an encoder of its own; restore it with `soundalike restore`")
    return name


def _add_analyses(store: Store, library: Library, backup: Backup, progress: Progress) -> None:
    """In short transactions, so that labelling other libraries is not held up. Stored analyses are never replaced."""
    done = 0
    for batch in _in_batches(backup.analyses()):
        progress("restoring analyses", done, max(done, backup.manifest.sounds))
        with store.write() as db:
            analyses.add(db, library, library.analysis_key, batch)
        done += len(batch)


def _in_batches(stream: Iterable[tuple[str, Analysis]]) -> Iterator[dict[str, Analysis]]:
    """Read windows ahead until a batch is full. Its last analysis reads the rest of its own as they are stored."""
    batch: dict[str, Analysis] = {}
    room = _BATCH_BYTES
    for digest, analysis in stream:
        ahead, rest = [], iter(analysis.windows)
        for window in rest:
            ahead.append(window)
            if (room := room - len(window.data)) <= 0:
                break
        batch.setdefault(digest, replace(analysis, windows=chain(ahead, rest)))
        if room <= 0 or len(batch) == _BATCH_ANALYSES:
            yield batch
            batch, room = {}, _BATCH_BYTES
    yield batch


def _place_sounds(
    store: Store, library: Library, backup: Backup, confine: Sequence[Path] | None, report: Report, progress: Progress
) -> list[tuple[str, int]]:
    """Unpack the uploads, and give each sound its folder and modification time. Files are checked, never believed."""
    uploads, placed = store.uploads_dir(library.uid), []
    absent, barred = Counter[str](), Counter[str]()
    for done, sound in enumerate(backup.sounds()):
        progress("checking files", done, max(done, backup.manifest.sounds))
        folder, time = backup.folder(sound.folder), _UNVERIFIED
        location = Path(folder or uploads, sound.path)
        if folder and not _may_read(location, store, confine):
            barred[folder] += 1
            folder = DETACHED + folder
        elif not sound.missing:
            if not folder:
                backup.extract_upload(sound.path, uploads)
            time = _verified_time(location, sound)
            absent[folder] += time == _UNVERIFIED
        placed.append((folder, time))
        report.added += not sound.missing
        report.missing += sound.missing
    if not placed or len(placed) != backup.manifest.sounds:
        raise damaged(f"it holds {len(placed)} of its {backup.manifest.sounds} sounds")
    for counts, cause in ((absent, "are absent or have changed"), (barred, "lie outside the folders that may be read")):
        for folder, count in (+counts).items():
            advice = "they can be searched, and played once their folder is indexed again"
            report.warnings.append((shown(folder) or "uploads", f"{count} files {cause}; {advice}"))
    return placed


def _may_read(location: Path, store: Store, confine: Sequence[Path] | None) -> bool:
    return confine is None or (is_within(location, confine) and not is_within(location, [store.settings.data_dir]))


def _verified_time(location: Path, sound: SoundRecord) -> int:
    with suppress(OSError):
        status = location.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size == sound.size:
            return stamp_of(status)[1] if content_hash(location) == sound.content_hash else _UNVERIFIED
    return _UNVERIFIED


def _add_sounds(db: Connection, library: Library, backup: Backup, placed: Sequence[tuple[str, int]]) -> None:
    folder_ids = {path: files.add_folder(db, library, path) for path in dict.fromkeys(path for path, _ in placed)}
    given, rejected = {}, {}
    for batch in batches(zip(backup.sounds(), placed, strict=True), 1000):
        present = {sound.content_hash for sound, _ in batch if not sound.missing}
        if len(analyses.facts(db, library.analysis_key, present)) < len(present):
            raise damaged("a sound has no analysis")
        rows = (
            {name: getattr(sound, name) for name in _SOUND_COLUMNS}
            | {"folder_id": folder_ids[folder], "mtime_ns": time}
            for sound, (folder, time) in batch
        )
        for id_, (sound, _) in zip(files.add_sounds(db, library, rows), batch, strict=True):
            if sound.labels:
                given[id_] = [
                    GivenLabel(x.label, x.start, x.end, x.origin, x.subject, x.renamed_from) for x in sound.labels
                ]
            if sound.rejected:
                rejected[id_] = sound.rejected
    labels.replace(db, library, given)
    predictions.set_rejected(db, rejected)
    skipped = (
        {"folder_id": folder_id, "path": skip.path, "reason": skip.reason}
        for skip in backup.skips()
        if (folder_id := folder_ids.get(folder := backup.folder(skip.folder)) or folder_ids.get(DETACHED + folder))
    )
    for skip_rows in batches(skipped):
        db.execute(insert(schema.skips), skip_rows)
    analyses.release(db, library)
    libraries.bump_revision(db, library)


def _fit(store: Store, library: Library, backup: Backup, report: Report) -> None:
    from retrieval.analysis import prepare

    if backup.preset.analysis_key != library.analysis_key:
        report.warnings.append((library.name, OUTDATED))
        return
    try:
        refit(store, library.name)
        with_encoders = [part for part in backup.preset.features if "source" in part.options]
        prepare(replace(backup.preset, features=tuple(with_encoders)), store.settings.cache_dir)
    except EncoderError as error:
        report.warnings.append((library.name, f"cannot analyse new clips until its encoder is here: {error}"))
    except EXPECTED:
        raise
    except Exception as error:
        raise damaged("its analyses do not fit its preset") from error
