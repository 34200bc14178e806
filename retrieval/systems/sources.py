"""What a system asks to have read from each sound: one feature, or a preset's whole analysis."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from retrieval.analysis import SILENCE, Analyser, prepare
from retrieval.clip import Clip
from retrieval.features.base import Description, Feature
from retrieval.preset import Preset
from retrieval.registry import lookup
from retrieval.types import Array, Hertz
from retrieval.windows import cut


class Reader(NamedTuple):
    """``read`` takes the blocks of one sound, mono at ``rate``, and returns None if the sound is silent."""

    rate: Hertz
    read: Callable[[Iterable[Array]], Any]


@dataclass(frozen=True)
class Source(ABC):
    @property
    def key(self) -> str:
        """Equal for sources that read the same, so that systems can share them."""
        return json.dumps(asdict(self), sort_keys=True)

    @abstractmethod
    def prepare(self, cache: Path) -> Self:
        """Fetch whatever is needed, once, before any reader is opened."""

    @abstractmethod
    def open(self, cache: Path) -> Reader: ...


@dataclass(frozen=True)
class Extract(Source):
    """A registered feature's ``Description`` of a sound.

    A sound of over 6 s is cut into the same windows as in a library, whose blocks are averaged and whose frames are
    joined; with ``whole`` the feature sees it in one piece. Frames are large, and kept only if ``frames`` is set.
    """

    feature: str
    options: Mapping[str, Any] = field(default_factory=dict)
    frames: bool = False
    whole: bool = False

    def prepare(self, cache: Path) -> Self:
        return replace(self, options=lookup("features", self.feature).prepare(cache, self.options))

    def open(self, cache: Path) -> Reader:
        feature: Feature = lookup("features", self.feature)(cache, **self.options)
        return Reader(feature.rate, lambda blocks: self._describe(feature, blocks))

    def _describe(self, feature: Feature, blocks: Iterable[Array]) -> Description | None:
        pieces = [(0.0, np.concatenate(list(blocks)))] if self.whole else cut(blocks, rate=feature.rate)
        clips = (Clip(samples, rate=feature.rate) for _, samples in pieces if np.abs(samples).max() > SILENCE)
        found = [each if self.frames else replace(each, frames=None) for each in map(feature.describe, clips)]
        if not found:
            return None
        means = {name: np.mean([each.blocks[name] for each in found], axis=0) for name in found[0].blocks}
        frames = [each.frames for each in found if each.frames is not None]
        return Description(means, np.concatenate(frames) if frames else None, found[0].frame_rate)


@dataclass(frozen=True)
class Analysis(Source):
    """The windows that a library with this preset would store."""

    preset: Preset

    def prepare(self, cache: Path) -> Self:
        return replace(self, preset=prepare(self.preset, cache))

    def open(self, cache: Path) -> Reader:
        analyser = Analyser(self.preset, cache)
        return Reader(analyser.rate, lambda blocks: list(analyser.analyse(blocks)) or None)
