"""What workers do for a timeline: learn a library's short calls from its own audio, and go through a recording."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from app.audio.decode import Audio, open_audio
from app.errors import AudioError
from app.workers.child import heartbeat
from app.workers.tasks import Recipe, analyser_for
from retrieval import events
from retrieval.detector import Detector
from retrieval.timeline import analyse_pieces
from retrieval.types import Array, Label, Seconds, Stretch, Window


class Excerpt(NamedTuple):
    """Part of a library's sound, and the labelled ranges in it, timed from ``start``."""

    path: Path
    content_hash: str
    start: Seconds
    end: Seconds
    labels: tuple[Label, ...]


class Part(NamedTuple):
    """What to read of a recording."""

    path: Path
    start: Seconds
    end: Seconds | None
    max_seconds: Seconds


class Scan(NamedTuple):
    duration: Seconds
    calls: list[Stretch]
    windows: list[Window]


def learn_calls(excerpts: Sequence[Excerpt], classes: Sequence[str]) -> Detector | None:
    def lessons() -> Iterator[tuple[Array, Sequence[Label]]]:
        for excerpt in excerpts:
            try:
                with open_audio(excerpt.path, rate=events.RATE, start=excerpt.start, end=excerpt.end) as audio:
                    yield events.excess(events.band_levels(_blocks(audio))), excerpt.labels
            except AudioError:  # The range is silent, or lies past the end of its sound.
                continue

    return Detector.fit(lessons(), classes)


def scan(part: Part, detector: Detector | None, threshold: float, recipe: Recipe | None) -> Scan:
    """Find the detector's calls and, given a ``recipe``, analyse the recording's pieces for the labeller."""
    path, start, end, max_seconds = part
    with open_audio(path, rate=events.RATE, start=start, end=end, max_seconds=max_seconds) as audio:
        levels, duration = events.band_levels(_blocks(audio)), audio.duration
    above = events.excess(levels)
    calls = list(detector.detect(above, threshold=threshold, offset=start, progress=heartbeat)) if detector else []
    if recipe is None:
        return Scan(duration, calls, [])
    analyser, pieces = analyser_for(recipe), events.pieces(levels, above, duration)
    with open_audio(path, rate=analyser.rate, start=start, end=end, max_seconds=max_seconds) as audio:
        return Scan(duration, calls, list(analyse_pieces(analyser, _blocks(audio), pieces, offset=start)))


def _blocks(audio: Audio) -> Iterator[Array]:
    for block in audio.blocks():
        heartbeat()
        yield block
