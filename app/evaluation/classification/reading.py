"""Read every source from every sound, once, on all cores."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from app.errors import AudioError, SoundalikeError
from app.evaluation.dataset import Item
from app.indexing.report import Progress
from app.workers.child import heartbeat
from app.workers.pool import Pool
from retrieval.features.base import Description
from retrieval.systems.sources import Reader, Source
from retrieval.types import Array, Hertz, Seconds

LONGEST: Seconds = 3600
"""A sound with one label is held in memory whole."""

_readers: dict[tuple[str, Path], Reader] = {}


class Reading(NamedTuple):
    """What each source made of one sound and the CPU time that it took, without decoding, by the source's key."""

    values: dict[str, Any]
    seconds: dict[str, Seconds]
    warnings: list[str]


@dataclass
class Readings:
    """The sounds that all sources could read, by the digest of their bytes, and a ``(name, reason)`` for any fault."""

    sounds: dict[str, Reading] = field(default_factory=dict)
    warnings: list[tuple[str, str]] = field(default_factory=list)


def read_all(items: Sequence[Item], sources: Iterable[Source], cache: Path, pool: Pool, progress: Progress) -> Readings:
    """A sound that cannot be read is left out with a warning. Only a fault in a source's own set-up is raised."""
    distinct = {source.key: source for source in sources}
    prepared = {key: source.prepare(cache) for key, source in distinct.items()}
    paths = {item.digest: item.path for item in items}
    pending = {digest: pool.submit(read_sound, path, prepared, cache, brief=True) for digest, path in paths.items()}
    readings = Readings()
    for done, item in enumerate(items):
        progress("analysing", done, len(items))
        try:
            readings.sounds[item.digest] = reading = pending[item.digest].result()
        except (SoundalikeError, OSError, RuntimeError) as error:
            readings.warnings.append((item.name, f"left out: {getattr(error, 'strerror', None) or error}"))
        else:
            readings.warnings += [(item.name, warning) for warning in reading.warnings]
    return readings


def read_sound(path: Path, sources: dict[str, Source], cache: Path) -> Reading:
    """Runs in a worker. The file is decoded once for each sample rate that is wanted."""
    from app.audio.decode import open_audio

    reading = Reading({}, {}, [])
    decoded: dict[Hertz, list[Array]] = {}
    for key, source in sources.items():
        rate, read = _reader(source, cache)
        if rate not in decoded:
            with open_audio(path, rate=rate, max_seconds=LONGEST) as audio:
                decoded[rate] = list(_beating(audio.blocks()))
            reading.warnings.extend(warning for warning in audio.warnings if warning not in reading.warnings)
        began = time.process_time()
        reading.values[key] = value = read(_beating(decoded[rate]))
        reading.seconds[key] = time.process_time() - began
        if value is None:
            raise AudioError("the audio is silent")
        if isinstance(value, Description) and not all(np.isfinite(block).all() for block in value.blocks.values()):
            raise AudioError("its features are not finite")
    return reading


def _reader(source: Source, cache: Path) -> Reader:
    key = (source.key, cache)
    if key not in _readers:
        _readers[key] = source.open(cache)
    return _readers[key]


def _beating(blocks: Iterable[Array]) -> Iterator[Array]:
    for block in blocks:
        heartbeat()
        yield block
