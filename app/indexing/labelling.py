"""Bring the labels of label files and folder names into a library, without disturbing those from elsewhere."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from app.indexing.report import Problem
from app.labels.match import Matched, labels_from_folders, match_labels
from app.labels.names import label_key
from app.labels.read import Columns, read_labels
from app.paths import base_name, shown
from app.store import labels, problems
from app.store.files import KnownSound
from app.store.labels import GivenLabel
from app.store.libraries import Library
from retrieval.types import Label


@dataclass(frozen=True)
class LabelSource:
    """``complete`` says that a sound which the source no longer names loses the labels that it had from there."""

    origin: str
    match: Callable[[Sequence[str]], Matched]
    complete: bool = False


FOLDER_NAMES = LabelSource(labels.FOLDERS, lambda paths: Matched(labels_from_folders(paths), []))


def label_file(path: Path, columns: Columns | None, *, uploaded_as: str | None = None) -> LabelSource:
    """Read a label file now, so that a bad one is refused before any audio is analysed.

    Uploads often share a name while each covers only its own batch, so they are never taken as complete.
    """
    match = partial(match_labels, read_labels(path, columns=columns, name=uploaded_as))
    if uploaded_as is not None:
        return LabelSource(f"upload:/{base_name(uploaded_as)}", match)
    return LabelSource(f"file:{shown(path.resolve())}", match, complete=True)


def import_labels(
    db: Connection, library: Library, sources: Sequence[LabelSource], targets: Sequence[tuple[str, KnownSound | None]]
) -> list[Problem]:
    """Apply ``sources`` to ``targets``: the paths that rows may name, each with its sound unless it was skipped."""
    by_path: dict[str, list[KnownSound]] = defaultdict(list)
    for path, sound in targets:
        by_path[path].extend([sound] if sound else [])
    sounds = {sound.id: sound for _, sound in targets if sound}
    stored = labels.of_library(db, library)
    fresh: dict[int, list[GivenLabel]] = defaultdict(list)
    superseded: dict[int, set[str]] = defaultdict(set)
    warnings: list[Problem] = []

    for source in sources:
        matched = source.match(list(by_path))
        unused = list(matched.warnings)
        named = set()
        for path, found in matched.labels.items():
            if len(by_path[path]) > 1 and source is not FOLDER_NAMES:
                unused.append((path, f"{base_name(source.origin)} was not used: several sounds have this path"))
                continue
            for sound in by_path[path]:
                named.add(sound.id)
                taken = [label for label in found if label.start is not None or not sound.curated]
                fresh[sound.id] += [GivenLabel(x.name, x.start, x.end, source.origin, path) for x in taken]
                if sound.curated and _contradicts(found, stored.get(sound.id, ())):
                    unused.append(
                        (path, f"keeps the label that was set on it, whatever {base_name(source.origin)} says")
                    )
        unnamed = {id_: stored[id_] for id_ in sounds.keys() - named if id_ in stored}
        for id_ in named | _dropped(source, unnamed):
            superseded[id_].add(base_name(source.origin))
        unused = [(shown(path).replace("\0", ""), reason) for path, reason in unused]
        problems.replace_unused_rows(db, library, source.origin, unused)
        warnings += unused

    changed = {}
    for id_, origins in sorted(superseded.items()):
        before = stored.get(id_, [])
        # Origins are compared by file name, so a label file that moved with its folder is still the same file.
        after = fresh[id_] + [label for label in before if base_name(label.origin) not in origins]
        if set(after) != set(before) and _keys(after) != _keys(before):
            changed[id_] = after
    labels.replace(db, library, changed)
    return warnings


def _dropped(source: LabelSource, unnamed: Mapping[int, Sequence[GivenLabel]]) -> set[int]:
    """The sounds whose rows were deleted, unlike those that were renamed or whose rows have become ambiguous."""
    subjects = {id_: x.subject for id_, given in unnamed.items() for x in given if x.origin == source.origin}
    if not source.complete or not subjects:
        return set()
    still_named = source.match(list(set(subjects.values()))).labels
    return {id_ for id_, subject in subjects.items() if subject not in still_named}


def _contradicts(found: Sequence[Label], stored: Sequence[GivenLabel]) -> bool:
    whole = {label_key(label.name) for label in found if label.start is None}
    return bool(whole - {label_key(label.name) for label in stored})


def _keys(given: Sequence[GivenLabel]) -> set[GivenLabel]:
    return {label._replace(name=label_key(label.name)) for label in given}
