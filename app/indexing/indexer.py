"""One run of the indexer.

It has three steps, and may be killed in any of them. Analyses are saved by content as they arrive. Then one
transaction changes the library's sounds, labels and preset. Last, the model is fitted if it lags behind.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from sqlalchemy import Connection

from app.errors import NotFoundError
from app.indexing.analysis import Examined, Examiner
from app.indexing.fitting import needs_fit, refit
from app.indexing.identity import Identities, identify, is_gone
from app.indexing.labelling import FOLDER_NAMES, LabelSource, Target, import_labels
from app.indexing.presets import choose_preset
from app.indexing.reconcile import reconcile
from app.indexing.report import NoAudioError, Progress, Report, partly_read
from app.indexing.scan import Scan, look_at, scan
from app.indexing.upkeep import discard, exclusive
from app.paths import as_prefix, shown, stamp_of
from app.store import analyses, libraries
from app.store.database import Store
from app.store.files import Folders, KnownSound
from app.store.libraries import Library, PresetChoice

Delivery: TypeAlias = Callable[[Path, Report], Mapping[str, str]]
"""Puts uploaded files in a folder, reports those it cannot, and maps the path of each to the name it was sent as."""


@dataclass(frozen=True)
class Order:
    """What to index: a user's ``folder`` (absolute, links resolved) or uploads. With neither, only labels change."""

    library: str
    folder: Path | None = None
    deliver: Delivery | None = None
    labels: Sequence[LabelSource] = ()
    preset: str | Path | None = None
    encoders: Sequence[str] = ()
    confine: Sequence[Path] | None = None


def index(store: Store, order: Order, progress: Progress = lambda stage, done, total: None) -> Report:
    """Bring a library up to date, creating it if need be. Raises ``NoAudioError`` if nothing could be indexed."""
    libraries.check_name(order.library)
    with exclusive(store, order.library, on_wait=lambda: progress("waiting for another indexer", 0, 0)):
        run = _Run(store, order, progress)
        while not run.attempt():
            pass
        with store.read() as db:
            library = libraries.get(db, order.library)
        if run.is_empty:
            discard(store, library)
        elif needs_fit(store, library):
            progress("fitting", run.usable, run.usable)
            refit(store, order.library)
    if not run.usable and (order.folder or order.deliver):
        raise NoAudioError(_why_nothing(order.folder, run.report), run.report)
    return run.report


class _Run:
    def __init__(self, store: Store, order: Order, progress: Progress) -> None:
        self._store = store
        self._order = order
        self._progress = progress
        self.report = Report()
        self.usable = 0
        self.is_empty = False

        progress("scanning", 0, 0)
        scanned = self._scan(order.folder) if order.folder else None
        self._library, self._choice = self._open_library(scanned)
        self._reanalysing = self._choice.analysis_key != self._library.analysis_key
        self._uploads = store.uploads_dir(self._library.uid)
        self._root = as_prefix(order.folder or self._uploads)
        self._sent_as: dict[str, str] = {}
        # An upload looks only at its own files, unless this marks an earlier one that was never recorded.
        self._unrecorded = store.library_dir(self._library.uid) / "unrecorded"
        self._narrow = bool(order.deliver) and not (scanned or self._reanalysing or self._unrecorded.exists())
        if order.deliver:
            self._unrecorded.mkdir(parents=True, exist_ok=True)
            self._sent_as = {
                self._root + path: name for path, name in order.deliver(self._uploads, self.report).items()
            }
        self._found = scanned or (look_at(self._sent_as) if self._narrow else self._scan(self._uploads))

    def attempt(self) -> bool:
        """Examine the files and commit. False if that must be done again, as when an analysis has been deleted."""
        key = self._choice.analysis_key
        with self._store.read() as db:
            folders = Folders(db, self._library, self._uploads)
            known = folders.sounds_at(self._sent_as) if self._narrow else folders.sounds()
            remembered = folders.skips()
            returnable = analyses.facts(db, key, {sound.content_hash for sound in known if sound.missing})
        stamps, skipped = self._found.files, dict(self._found.skipped)
        if self._narrow:
            untouched = {at: skip for at, skip in remembered.items() if at.startswith(self._root)}
            for at in self._sent_as:
                untouched.pop(at, None)
            if not all(skip.stamp for skip in untouched.values()):  # Its cause may have passed.
                return self._widen()
            skipped |= untouched
        others = [sound for sound in known if not sound.missing and self._is_unscanned(sound)]
        roots = list(dict.fromkeys([self._root, *(sound.folder for sound in others)]))
        stamps = dict(stamps) if others else stamps
        for sound in others:
            with suppress(OSError):
                stamps[sound.location] = stamp_of(Path(sound.location).stat())

        trusted = {}
        if self._reanalysing:
            skipped |= {at: skip for at, skip in remembered.items() if not at.startswith(self._root)}
        else:
            usable = (sound for sound in known if not sound.missing or sound.content_hash in returnable)
            trusted = {s.location: s.content_hash for s in usable if stamps.get(s.location) == s.stamp}
            skipped |= {at: skip for at, skip in remembered.items() if skip.stamp and stamps.get(at) == skip.stamp}

        unread = {at: stamp for at, stamp in stamps.items() if at not in trusted and at not in skipped}
        examined = Examined()
        if unread:
            examined = Examiner(self._store, self._library, self._choice, self._progress).examine(unread)
        read = set(examined.hashes.values())
        examined.hashes |= trusted
        examined.skipped |= skipped
        if self._narrow and self._may_have_moved(read):
            return self._widen()
        identities = identify(roots, examined.hashes, known)

        with self._store.write() as db:
            facts = analyses.facts(db, key, read)
            if len(facts) < len(read):
                return False
            facts |= returnable
            folders = Folders(db, self._library, self._uploads)
            changed = reconcile(
                db,
                self._library,
                folders,
                roots=roots,
                stamps=stamps,
                examined=examined,
                facts=facts,
                identities=identities,
            )
            if self._choice.preset != self._library.preset or self._reanalysing:
                libraries.set_preset(db, self._library, self._choice)
                libraries.bump_revision(db, self._library)
            self._summarise(db, folders, examined, identities)
            if self._order.labels:
                if self._narrow and all(source is FOLDER_NAMES for source in self._order.labels):
                    known = folders.sounds_at(self._sent_as)
                elif changed or self._narrow:
                    known = folders.sounds()
                self._import_labels(db, known, examined)
            folders.drop_empty()
            analyses.release(db, self._library)
        if not self._order.folder:
            with suppress(FileNotFoundError):
                self._unrecorded.rmdir()
        return True

    def _widen(self) -> bool:
        """Have the next attempt look at all the uploads."""
        self._narrow, self._found = False, self._scan(self._uploads)
        return False

    def _may_have_moved(self, digests: set[str]) -> bool:
        """Whether an upload has the content of a sound whose file is gone, and so may continue that sound."""
        with self._store.read() as db:
            twins = Folders(db, self._library, self._uploads).sounds_with(digests)
        return any(is_gone(sound) for sound in twins if sound.location not in self._sent_as)

    def _scan(self, folder: Path) -> Scan:
        return scan(as_prefix(folder), avoid=self._store.settings.data_dir, confine=self._order.confine)

    def _open_library(self, scanned: Scan | None) -> tuple[Library, PresetChoice]:
        order, cache_dir = self._order, self._store.settings.cache_dir
        with self._store.read() as db:
            library = libraries.find(db, order.library)
        if scanned and not scanned.files:  # A mistyped folder must neither make a library nor re-analyse one.
            if library:
                return library, PresetChoice(library.preset, library.requested_preset, library.analysis_key)
            self.report.skipped = [(shown(at), skip.reason) for at, skip in scanned.skipped.items()]
            raise NoAudioError(_why_nothing(order.folder, self.report), self.report)
        if library is None and not (order.folder or order.deliver):
            raise NotFoundError(f"there is no library named {order.library!r} to label")
        choice = choose_preset(library, order.preset, order.encoders, cache_dir)
        if library is None:
            with self._store.write() as db:
                library = libraries.create(db, order.library, choice)
        return library, choice

    def _is_unscanned(self, sound: KnownSound) -> bool:
        """Whether this run must look at a sound that the scan did not reach."""
        if sound.location.startswith(self._root):  # The data folder may lie inside the folder, and is never scanned.
            return sound.folder == as_prefix(self._uploads) != self._root
        return self._reanalysing  # Vectors of two presets never mix, so every folder is analysed again.

    def _concerns(self, location: str) -> bool:
        """Whether a file is part of what was asked for: the folder, or this one upload."""
        return location.startswith(self._root) if self._order.folder else location in self._sent_as

    def _relative(self, location: str) -> str:
        return shown(location.removeprefix(self._root)) or "."

    def _summarise(self, db: Connection, folders: Folders, examined: Examined, identities: Identities) -> None:
        report = self.report
        for location, digest in examined.hashes.items():
            sound = identities.sounds.get(location)
            if not (self._reanalysing or self._concerns(location)):
                continue
            if sound is None or sound.content_hash != digest or self._reanalysing:
                report.added += 1
            elif sound.location != location:
                report.moved += 1
            else:
                report.unchanged += 1
        report.missing = len(identities.lost)
        skipped = sorted(at for at in examined.skipped if self._concerns(at))
        report.skipped += [(self._relative(at), examined.skipped[at].reason) for at in skipped]
        damaged = partly_read(db, replace(self._library, analysis_key=self._choice.analysis_key), folders)
        report.warnings += sorted(
            (self._relative(sound.location), reason) for sound, reason in damaged if self._concerns(sound.location)
        )
        self.usable = sum(map(self._concerns, examined.hashes))
        self.is_empty = not folders.has_sounds()

    def _import_labels(self, db: Connection, sounds: list[KnownSound], examined: Examined) -> None:
        """Rows may name the folder's files or, in an upload, its files and the rest of the library."""
        present = {sound.location: sound for sound in sounds if not sound.missing}
        own = [
            (self._sent_as.get(at) or self._relative(at), present.get(at))
            for at in (*present, *examined.skipped)
            if self._concerns(at)
        ]
        rest: list[Target] = []
        if not self._order.folder:
            sent = set(self._sent_as.values())
            others = (sound for at, sound in present.items() if at not in self._sent_as)
            rest = [(path, sound) for sound in others if (path := shown(sound.path)) not in sent]
        self.report.warnings += import_labels(db, self._library, self._order.labels, own, rest)


def _why_nothing(folder: Path | None, report: Report) -> str:
    if folder and not folder.is_dir():
        message = (
            f"{shown(folder)} is not a folder" if folder.exists() else f"the folder {shown(folder)} does not exist"
        )
    else:
        message = f"{shown(folder) if folder else 'the upload'} holds no usable audio"
    if report.skipped:
        message += " ({}: {})".format(*report.skipped[0])
    if report.missing:
        message += f"; {report.missing} sounds are marked missing and keep their labels"
    return message
