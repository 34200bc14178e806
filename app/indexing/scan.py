"""List the files under a folder without opening any."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from app.audio.names import is_clutter
from app.paths import real_path, stamp_of
from app.store.files import Skip, Stamp


@dataclass
class Scan:
    """Files and unreadable places, by absolute path."""

    files: dict[str, Stamp] = field(default_factory=dict)
    skipped: dict[str, Skip] = field(default_factory=dict)


def is_within(path: str | Path, roots: Sequence[Path]) -> bool:
    """Whether ``path``, with its links resolved, lies under one of ``roots``."""
    real = real_path(path)
    return any(real.is_relative_to(root) for root in roots)


def scan(root: str, *, avoid: Path, confine: Sequence[Path] | None = None) -> Scan:
    """Walk ``root``, which ends in a slash. An absent root is empty.

    Links are followed, but no folder is entered twice, and its real place wins over a link to it. The folder
    ``avoid`` is not entered. With ``confine``, links that lead outside those folders are skipped.
    """
    found = Scan()
    seen: set[tuple[int, int]] = set()
    with suppress(OSError):
        seen.add(_identity(avoid.stat()))
    pending = deque([root] if Path(root).is_dir() else [])
    while pending:
        folder = pending.popleft()
        try:
            identity = _identity(Path(folder).stat())
            if identity in seen:
                continue
            seen.add(identity)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            found.skipped[folder] = unreadable(error)
            continue
        for entry in sorted(entries, key=lambda entry: entry.name):
            _visit(entry, found, pending, confine)
    found.files = {location: found.files[location] for location in sorted(found.files)}
    return found


def look_at(locations: Iterable[str]) -> Scan:
    """What a scan would find of just these files. Those that are not there are left out."""
    found = Scan()
    for location in sorted(locations):
        try:
            _note(location, Path(location).stat(), found)
        except FileNotFoundError:
            continue
        except OSError as error:
            found.skipped[location] = unreadable(error)
    return found


def unreadable(error: OSError) -> Skip:
    return Skip(f"cannot be read: {error.strerror or error}")


def _visit(entry: os.DirEntry[str], found: Scan, pending: deque[str], confine: Sequence[Path] | None) -> None:
    try:
        is_folder = entry.is_dir()
        # A folder is judged by what it would make of a sound inside it: one named "takes.old.txt" is still entered.
        if is_clutter(f"{entry.name}/sound" if is_folder else entry.name):
            return
        if confine is not None and entry.is_symlink() and not is_within(entry.path, confine):
            found.skipped[entry.path] = Skip("is a link that leads outside the folders that may be ingested")
        elif is_folder:
            (pending.append if entry.is_symlink() else pending.appendleft)(entry.path + "/")
        else:
            _note(entry.path, entry.stat(), found)
    except OSError as error:
        found.skipped[entry.path] = unreadable(error)


def _note(location: str, status: os.stat_result, found: Scan) -> None:
    if stat.S_ISREG(status.st_mode):
        found.files[location] = stamp_of(status)
    else:
        found.skipped[location] = Skip("is not a regular file")


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
