"""A labelled set: sounds with one class each, divided into folds."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.audio.names import is_clutter
from app.errors import InvalidInputError, NotFoundError
from app.labels.cells import is_missing, quoted
from app.labels.match import labels_of, match_entries
from app.labels.names import label_key
from app.labels.read import Columns, Entry, read_labels
from app.paths import content_hash

FOLDS = 5


@dataclass(frozen=True)
class Item:
    """One sound and its true class. ``name`` is relative to the set's folder, and ``digest`` hashes its bytes."""

    path: Path
    name: str
    digest: str
    label: str
    fold: str


@dataclass(frozen=True)
class LabelledSet:
    """The sounds that can be judged, and a ``(name, reason)`` for each row or sound that was left out."""

    items: tuple[Item, ...]
    warnings: tuple[tuple[str, str], ...] = ()

    @property
    def folds(self) -> list[str]:
        """The names of the folds, with 9 before 10."""
        return sorted({item.fold for item in self.items}, key=lambda fold: (len(fold), fold))

    @property
    def classes(self) -> list[str]:
        return sorted({item.label for item in self.items})


def lot(*keys: object) -> bytes:
    """A sort key that is random, yet the same for the same ``keys`` on any machine and version of Python."""
    return hashlib.sha256(ascii(keys).encode()).digest()


def fold_name(text: str) -> str:
    """One name for "1", "01", "1.0" and "Fold 1"."""
    key = label_key(text)
    number = re.fullmatch(r"(?:fold[ _-]?)?([0-9]{1,9})(?:[.,]0*)?", key)
    return str(int(number[1])) if number else key


def load_set(folder: Path, labels: Path, *, columns: Columns | None = None, seed: int = 0) -> LabelledSet:
    """Load the sounds in ``folder`` to which ``labels`` gives exactly one class.

    Folds come from the label file's fold column. Without one they are drawn with ``seed``, by source recording.
    """
    if not folder.is_dir():
        raise NotFoundError(f"there is no folder {folder}")
    rows, warnings = match_entries(read_labels(labels, columns=columns), _file_names(folder, besides=labels))
    items = []
    for name, entries in rows.items():
        classes = {label.name for label in labels_of(entries)}
        if len(classes) != 1:
            warnings.append((name, f"left out: it has {len(classes) or 'no'} labels, and scoring needs exactly one"))
            continue
        try:
            digest = content_hash(folder / name)
        except OSError as error:
            warnings.append((name, f"left out: {error.strerror}"))
            continue
        items.append(Item(folder / name, name, digest, classes.pop(), _given_fold(name, entries)))
    if not items:
        example = f" ({': '.join(warnings[0])})" if warnings else ""
        raise InvalidInputError(f"{labels.name} gives no file in {folder} a single label{example}")

    items.sort(key=lambda item: (item.digest, item.name))
    lacking = [item for item in items if not item.fold]
    if len(lacking) == len(items):
        items = _draw_folds(items, [rows[item.name][0].source for item in items], seed)
    elif lacking:
        raise InvalidInputError(f"{labels.name} gives folds, but none for {quoted(lacking[0].name)}")
    labelled = LabelledSet(tuple(items), tuple(warnings))
    if len(labelled.folds) < 2:
        raise InvalidInputError("every sound is in one fold or from one source recording, so none is left to search")
    return labelled


def _file_names(folder: Path, *, besides: Path) -> list[str]:
    names = []
    seen = {folder.resolve()}
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        fresh = {(here / name).resolve(): name for name in sorted(folders, reverse=True) if not is_clutter(name)}
        folders[:] = sorted(name for real, name in fresh.items() if real not in seen)
        seen.update(fresh)
        paths = (here / name for name in files if not is_clutter(name))
        names += [path.relative_to(folder).as_posix() for path in paths if path != besides and path.is_file()]
    return names


def _given_fold(name: str, entries: Sequence[Entry]) -> str:
    folds = {fold_name(entry.fold) for entry in entries if not is_missing(entry.fold)}
    if len(folds) > 1:
        raise InvalidInputError(f"{quoted(name)} is in several folds: {', '.join(map(quoted, sorted(folds)))}")
    return folds.pop() if folds else ""


def _draw_folds(items: Sequence[Item], sources: Sequence[str], seed: int) -> list[Item]:
    """Deal whole recordings, largest first, each to the fold that has least of its classes so far."""
    recordings = _recordings(items, sources)
    recordings.sort(key=lambda clips: (-len(clips), lot(seed, "fold", clips[0].digest)))
    of_class: list[Counter[str]] = [Counter() for _ in range(FOLDS)]
    sizes = [0] * FOLDS
    folds: dict[str, str] = {}
    for clips in recordings:
        _, _, fold = min((sum(of_class[at][clip.label] for clip in clips), sizes[at], at) for at in range(FOLDS))
        of_class[fold].update(clip.label for clip in clips)
        sizes[fold] += len(clips)
        folds.update((clip.name, str(fold + 1)) for clip in clips)
    return [replace(item, fold=folds[item.name]) for item in items]


def _recordings(items: Sequence[Item], sources: Sequence[str]) -> list[list[Item]]:
    """Group the sounds that are linked by a shared source or by identical bytes."""
    parent: dict[str, str] = {}

    def root(key: str) -> str:
        while parent.setdefault(key, key) != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    for item, source in zip(items, sources, strict=True):
        if not is_missing(source):
            parent[root(item.digest)] = root(f"source {source}")
    groups = defaultdict(list)
    for item in items:
        groups[root(item.digest)].append(item)
    return list(groups.values())
