"""Find the sounds that the rows of a label file name, or take labels from folder names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from app.labels.names import clean_label, label_key
from app.labels.read import Entry, LabelFile
from retrieval.types import Label

# Folders that say how sounds are stored, not what they are.
_CONTAINER = re.compile(r"|audio|wavs?|flac|mp3|ogg|aiff?|fold[ _-]?\d+")


@dataclass(frozen=True)
class Matched:
    """Labels by path, and a ``(name, reason)`` for each name that was not used. A blank row gives an empty list."""

    labels: dict[str, list[Label]]
    warnings: list[tuple[str, str]]
    by_content: dict[str, dict[str, list[Label]]] = field(default_factory=dict)
    """For the paths whose rows give content hashes, the labels by hash."""


def match_labels(label_file: LabelFile, paths: Sequence[str]) -> Matched:
    """Give each of ``paths`` (relative, with forward slashes) the labels of the rows that name it, each once."""
    entries, warnings = match_entries(label_file, paths)
    by_content = {path: _by_content(rows) for path, rows in entries.items() if any(row.content_hash for row in rows)}
    return Matched({path: labels_of(rows) for path, rows in entries.items()}, warnings, by_content)


def _by_content(entries: Sequence[Entry]) -> dict[str, list[Label]]:
    """A row without a hash, as someone may add to an export, counts for every content."""
    rows: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        rows[entry.content_hash].append(entry)
    added = rows.pop("", [])
    return {digest: labels_of(own + added) for digest, own in rows.items()}


def labels_of(entries: Iterable[Entry]) -> list[Label]:
    """The labels of some rows, each once: Raven repeats a selection for every view."""
    labels = [label for entry in entries for label in entry.labels]
    return list(dict.fromkeys(labels)) if len(labels) > 1 else labels


def match_entries(label_file: LabelFile, paths: Sequence[str]) -> tuple[dict[str, list[Entry]], list[tuple[str, str]]]:
    """The rows that name each path, and a ``(name, reason)`` for each name that fits no path or several."""
    by_name: dict[str, list[Entry]] = defaultdict(list)
    for entry in label_file.entries:
        by_name[entry.file].append(entry)
    warnings = []

    def warn(name: str, problem: str) -> None:
        where = f"line {by_name[name][0].line} of {clean_label(label_file.name)}"
        warnings.append((name or label_file.name, f"{where} was not used: {problem}"))

    finder = _Finder(paths)
    claims: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name in by_name:
        found, dropped = (paths, "") if label_file.one_recording and not name else finder.find(name)
        if len(found) == 1:
            claims[found[0]].append((name, dropped))
        elif label_file.one_recording and not (name and found):
            warn(name, "no recording has this label file's name; call it take.txt if it describes take.wav")
        else:
            warn(name, finder.explain(name, found))

    matched: dict[str, list[Entry]] = {}
    for path, names in claims.items():
        # Rows for dog/1.wav and cat/1.wav both end in 1.wav, but at most one of them means that file.
        contested = len(names) > 1 and len({dropped.casefold() for _, dropped in names}) > 1
        for name, dropped in names:
            if contested and dropped:
                warn(name, f"rows for different folders all fit {path}")
            else:
                matched.setdefault(path, []).extend(by_name[name])
    return matched, warnings


def labels_from_folders(paths: Iterable[str]) -> dict[str, list[Label]]:
    """Label each path with the name of its nearest folder, passing over such folders as ``audio`` and ``fold3``."""
    names: dict[str, str] = {}
    labels = {}
    for path in paths:
        folder = path.rpartition("/")[0]
        if folder not in names:
            telling = (part for part in reversed(folder.split("/")) if not _CONTAINER.fullmatch(label_key(part)))
            names[folder] = clean_label(next(telling, ""))
        if names[folder]:
            labels[path] = [Label(names[folder])]
    return labels


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/")


def _without_extension(path: str) -> str:
    stem, dot, extension = path.rpartition(".")
    return stem if dot and "/" not in extension else path


class _Index:
    """Paths under one way of spelling them, whole and by their last parts. Each table is built when first needed."""

    def __init__(self, paths: Sequence[str], spell: Callable[[str], str]) -> None:
        self._paths = paths
        self._spell = spell
        self._tables: dict[int, dict[str, list[str]]] = {}

    def get(self, key: str, *, last_parts: int = 0) -> Sequence[str]:
        if last_parts not in self._tables:
            table = self._tables[last_parts] = defaultdict(list)
            for path in self._paths:
                spelt = self._spell(_composed(path))
                table["/".join(spelt.split("/")[-last_parts:]) if last_parts else spelt].append(path)
        return self._tables[last_parts].get(key, ())


class _Finder:
    """Looks a name up in constant time. A name fits a path if one is the end of the other, part for part."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths = list(dict.fromkeys(paths))
        self._exact = set(paths)
        self._stems = _Index(paths, lambda path: _without_extension(path).casefold())
        self._indexes: list[tuple[Callable[[str], str], _Index]] = [
            (str, _Index(paths, str)),
            (str, _Index(paths, _without_extension)),
            (str.casefold, _Index(paths, str.casefold)),
            (str.casefold, self._stems),
        ]

    @cached_property
    def _depth(self) -> int:
        return max((_composed(path).count("/") + 1 for path in self._paths), default=0)

    def find(self, name: str) -> tuple[Sequence[str], str]:
        """The paths that fit best, and the leading folders of ``name`` that they lack."""
        if name in self._exact:
            return [name], ""
        parts = self._parts(name)
        for first in range(max(0, len(parts) - self._depth), len(parts)):
            tail = "/".join(parts[first:])
            for spell, index in self._indexes:
                found = index.get(spell(tail))
                if not found and first == 0 and len(parts) < self._depth:
                    found = index.get(spell(tail), last_parts=len(parts))
                if found:
                    return found, "/".join(parts[:first])
        return (), ""

    def explain(self, name: str, found: Sequence[str]) -> str:
        """Why ``name`` gave no single path, and what would mend it."""
        if found:
            return f"{len(found)} files fit, such as {found[0]} and {found[1]}; give its folder and extension"
        parts = self._parts(name)
        if not parts:
            return "it names no file"
        near = self._stems.get(_without_extension(parts[-1]).casefold(), last_parts=1)
        return "no file has this name" + (f" ({near[0]} differs in folder or extension)" if near else "")

    @staticmethod
    def _parts(name: str) -> list[str]:
        return [part for part in _composed(name).split("/") if part not in ("", ".", "..")]
