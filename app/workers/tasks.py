"""What workers do with audio. Library sounds and queries go through the same analysis."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from app.errors import AudioError
from app.workers.child import heartbeat
from retrieval.errors import RetrievalError
from retrieval.preset import Preset
from retrieval.types import Array, Category, Seconds, Window

if TYPE_CHECKING:
    from app.audio.decode import Audio
    from retrieval.analysis import Analyser

# Somebody waits for a query, so it gets a second thread. Indexing keeps every core busy as it is.
_BESIDE_QUERIES = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class Recipe:
    """A pinned preset's JSON, and where its encoders are kept."""

    preset: str
    cache_dir: Path


class Text(NamedTuple):
    description: str | None
    keywords: tuple[str, ...]


class Reading(NamedTuple):
    """All that one pass over a file gives."""

    duration: Seconds
    category: Category
    media_type: str
    warnings: list[str]
    windows: list[Window]
    text: Text


def analyse_file(recipe: Recipe, path: str, max_seconds: Seconds) -> Reading:
    from app.audio.decode import open_audio
    from retrieval.categorise import prevailing

    analyser = analyser_for(recipe)
    with open_audio(Path(path), rate=analyser.rate, max_seconds=max_seconds) as audio:
        text = _text(path, audio)
        windows = _windows(analyser, audio, 0.0)
        category = prevailing(window.category for window in windows)
        return Reading(audio.duration, category, audio.media_type, list(audio.warnings), windows, text)


def describe_file(path: str) -> Text:
    """The text of a file whose content is already analysed. Some of it comes from the file's name."""
    from app.audio.decode import open_audio

    with open_audio(Path(path), rate=16_000) as audio:
        return _text(path, audio)


def analyse_query(
    recipe: Recipe, path: Path, start: Seconds, end: Seconds | None, max_seconds: Seconds
) -> list[Window]:
    from app.audio.decode import open_audio

    analyser = analyser_for(recipe)
    with open_audio(path, rate=analyser.rate, start=start, end=end, max_seconds=max_seconds) as audio:
        return _windows(analyser, audio, start, _BESIDE_QUERIES)


def embed_text(recipe: Recipe, text: str) -> Array:
    return _text_embedder(recipe)(text)


def warm_up(recipes: Sequence[Recipe]) -> None:
    """Pay for imports, encoders and first runs before a query has to."""
    import numpy as np
    import scipy.fft  # noqa: F401

    import app.audio.decode  # noqa: F401
    import retrieval.analysis  # noqa: F401

    for recipe in recipes:
        with suppress(RetrievalError):  # A search of that library reports it.
            analyser = analyser_for(recipe)
            tone = np.sin(np.arange(10 * analyser.rate, dtype=np.float32))  # The second window is still slow.
            list(analyser.analyse([tone], beside=_BESIDE_QUERIES))


@lru_cache(maxsize=4)
def analyser_for(recipe: Recipe) -> "Analyser":
    from retrieval.analysis import Analyser, prepare

    heartbeat()
    return Analyser(prepare(Preset.from_json(recipe.preset), recipe.cache_dir), recipe.cache_dir)


@lru_cache(maxsize=2)
def _text_embedder(recipe: Recipe) -> Callable[[str], Array]:
    from retrieval.analysis import text_embedder

    heartbeat()
    return text_embedder(Preset.from_json(recipe.preset), recipe.cache_dir)


def _text(path: str, audio: "Audio") -> Text:
    from app.audio.tags import read_tags

    tags = read_tags(Path(path), audio)
    return Text(tags.description, tags.keywords)


def _windows(analyser: "Analyser", audio: "Audio", offset: Seconds, beside: Executor | None = None) -> list[Window]:
    def blocks() -> Iterator[Array]:
        for block in audio.blocks():
            heartbeat()
            yield block

    windows = list(analyser.analyse(blocks(), offset=offset, beside=beside))
    if not windows:
        raise AudioError("the audio is silent")
    return windows
