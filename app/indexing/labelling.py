"""Bring the labels of label files and folder names into a library, without disturbing those from elsewhere."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from sqlalchemy import Connection

from app.indexing.report import Problem
from app.labels.match import Matched, labels_from_folders, match_labels
from app.labels.names import clean_label, label_key
from app.labels.read import Columns, read_labels
from app.paths import base_name, real_path, shown
from app.store import labels, problems
from app.store.files import KnownSound
from app.store.labels import GivenLabel
from app.store.libraries import Library
from app.store.renaming import Aliases

Target: TypeAlias = tuple[str, KnownSound | None]
"""A path that a row may name, with its sound unless the file was skipped."""

_FILE = "file:"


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
    return LabelSource(_FILE + shown(real_path(path)), match, complete=True)


def import_labels(
    db: Connection, library: Library, sources: Sequence[LabelSource], own: Sequence[Target], rest: Sequence[Target]
) -> list[Problem]:
    """Apply ``sources`` to the run's ``own`` files. Label files, but not folder names, reach the ``rest`` too."""
    stored = labels.of_library(db, library)
    fresh: dict[int, list[GivenLabel]] = defaultdict(list)
    superseded: dict[int, set[str]] = defaultdict(set)
    warnings: list[Problem] = []
    for origin in problems.origins(db, library):
        if origin.startswith(_FILE) and not os.path.exists(origin.removeprefix(_FILE)):  # noqa: PTH110
            problems.replace_unused_rows(db, library, origin, [])

    for source in sources:
        targets = own if own and source is FOLDER_NAMES else [*own, *rest]
        found, unused = _read(source, targets, stored)
        unnamed = {sound.id: stored.get(sound.id, []) for _, sound in targets if sound and sound.id not in found}
        for id_ in found.keys() | _dropped(source, unnamed):
            fresh[id_] += found.get(id_, [])
            superseded[id_].add(base_name(source.origin))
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


def _read(
    source: LabelSource, targets: Sequence[Target], stored: Mapping[int, Sequence[GivenLabel]]
) -> tuple[dict[int, list[GivenLabel]], list[Problem]]:
    """The labels that ``source`` gives each sound that it names, and the rows that could not be used."""
    by_path: dict[str, list[KnownSound]] = defaultdict(list)
    for path, sound in targets:
        by_path[path].extend([sound] if sound else [])
    matched, name = source.match(list(by_path)), base_name(source.origin)
    found = {}
    unused = [(clean_label(path), reason) for path, reason in matched.warnings]
    aliases = Aliases(stored, source.origin)
    for path, named in matched.labels.items():
        contents = matched.by_content.get(path, {})
        ambiguous = max(len(by_path[path]), len(contents)) > 1 and source is not FOLDER_NAMES
        fitting = [sound for sound in by_path[path] if sound.content_hash in contents or not ambiguous]
        if ambiguous and not fitting:
            unused.append((path, f"{name} was not used: several sounds have this path"))
        for sound in fitting:
            given = [
                aliases.apply(sound.id, GivenLabel(label.name, label.start, label.end, source.origin, path))
                for label in contents.get(sound.content_hash, named)
            ]
            found[sound.id] = [label for label in given if label.start is not None or not sound.curated]
            if sound.curated and _contradicts(given, stored.get(sound.id, ())):
                unused.append((path, f"keeps the label that was set on it, not the one from {name}"))
    return found, unused


def _dropped(source: LabelSource, unnamed: Mapping[int, Sequence[GivenLabel]]) -> set[int]:
    """The sounds whose rows were deleted, unlike those that were renamed or whose rows have become ambiguous."""
    subjects = {id_: x.subject for id_, given in unnamed.items() for x in given if x.origin == source.origin}
    if not source.complete or not subjects:
        return set()
    still_named = source.match(list(set(subjects.values()))).labels
    return {id_ for id_, subject in subjects.items() if subject not in still_named}


def _contradicts(found: Sequence[GivenLabel], stored: Sequence[GivenLabel]) -> bool:
    whole = {label_key(label.name) for label in found if label.start is None}
    return bool(whole - {label_key(label.name) for label in stored})


def _keys(given: Sequence[GivenLabel]) -> set[GivenLabel]:
    return {label._replace(name=label_key(label.name)) for label in given}
