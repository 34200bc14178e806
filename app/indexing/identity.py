"""Decide which file is which sound, so that ids and labels follow a file when it moves or changes."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.paths import base_name
from app.store.files import KnownSound


@dataclass(frozen=True)
class Identities:
    """The sound that each file continues, by absolute path, and the sounds that are left with no file."""

    sounds: dict[str, KnownSound]
    lost: list[KnownSound]


def identify(roots: Sequence[str], hashes: Mapping[str, str], known: Sequence[KnownSound]) -> Identities:
    """Pair the usable files under ``roots`` (absolute path to content hash) with a library's sounds.

    Content counts before place, so renumbered or swapped files keep their own labels. A sound from another folder is
    taken only if its file is gone from there: otherwise the new file is a copy, and a sound of its own.
    """
    scope = tuple(roots)
    pairs: dict[str, KnownSound] = {}
    free: dict[int, KnownSound] = {}
    for sound in sorted(known, key=lambda sound: sound.missing):
        if hashes.get(sound.location) == sound.content_hash and sound.location not in pairs:
            pairs[sound.location] = sound
        elif sound.location.startswith(scope):
            free[sound.id] = sound
    files = {location: digest for location, digest in hashes.items() if location not in pairs}
    if not files:
        return Identities(pairs, list(free.values()))

    def pair(of_file: Callable[[str], Hashable], of_sound: Callable[[KnownSound], Hashable]) -> None:
        if not (files and free):
            return
        waiting: dict[Hashable, list[KnownSound]] = defaultdict(list)
        for sound in reversed(free.values()):
            waiting[of_sound(sound)].append(sound)
        for location in list(files):
            if candidates := waiting.get(of_file(location)):
                pairs[location] = free.pop(candidates.pop().id)
                del files[location]

    def relative(location: str) -> str:
        return location.removeprefix(next(root for root in roots if location.startswith(root)))

    arrived = set(files.values())
    elsewhere = [sound for sound in known if not sound.location.startswith(scope)]
    left = {sound.folder for sound in elsewhere if sound.content_hash in arrived and is_gone(sound)}
    free |= {sound.id: sound for sound in elsewhere if sound.folder in left and is_gone(sound)}

    pair(lambda file: (relative(file), hashes[file]), lambda sound: (sound.path, sound.content_hash))
    pair(lambda file: (base_name(file), hashes[file]), lambda sound: (base_name(sound.path), sound.content_hash))
    pair(hashes.__getitem__, lambda sound: sound.content_hash)
    pair(lambda file: file, lambda sound: sound.location)

    # In a folder that was renamed, a file that also changed is still known by its path. One shared file does not
    # make a renamed folder of an unplugged drive: most of the folder must have turned up.
    found_again = Counter(sound.folder for sound in pairs.values())
    still_lost = Counter(sound.folder for sound in free.values() if not sound.missing)
    renamed = {folder for folder in left if not Path(folder).exists() and found_again[folder] >= still_lost[folder]}
    pair(relative, lambda sound: sound.path if sound.folder in renamed else None)
    return Identities(pairs, list(free.values()))


def is_gone(sound: KnownSound) -> bool:
    return sound.missing or not os.path.exists(sound.location)  # noqa: PTH110 (Path.exists raises if denied)
