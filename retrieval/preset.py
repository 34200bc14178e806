"""A preset is data: a name for the features, experts and ranking channels of a library, with their parameters."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from retrieval.encoders.sources import identify
from retrieval.errors import PresetError, QueryError

ANALYSIS_VERSION = 2
"""Raise this when the same audio and preset would give another analysis: libraries are then analysed again."""

MODEL_VERSION = 2
"""Raise this when the same analyses and labels would give another model: libraries are then fitted again."""

NEEDS_CLAP = "searching by description needs a library that was indexed with --encoder clap"

ENCODERS = ("whisper", "clap", "onnx")
LISTS = ("features", "segmentations", "experts", "channels")
SINGLES = ("labeller", "fusion")
"""The fields of a preset that hold several parts, and one."""


@dataclass(frozen=True)
class Part:
    """A registered name and the keyword arguments that go with it."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    weight: float = 1.0
    """How much an expert or a channel counts beside the others."""

    @property
    def title(self) -> str:
        """What a channel is called in results: with its feature, if it works on one, as in "euclidean:mfcc"."""
        return f"{self.name}:{feature}" if (feature := self.options.get("feature")) else self.name


@dataclass(frozen=True)
class Preset:
    """``features``, ``segmentations`` and ``categories`` decide the analysis of a file; the rest, what is fitted."""

    name: str
    features: tuple[Part, ...]
    experts: tuple[Part, ...] = (Part("kernel", weight=0.95), Part("forest", weight=0.05))
    channels: tuple[Part, ...] = (
        Part("labels", weight=1.5),
        Part("diffusion", weight=0.08),
        Part("cosine", weight=0.013),
        Part("segments", weight=0.007),
    )
    self_training_rounds: int = 3
    category_hint: float = 0.1
    labeller: Part = field(default_factory=lambda: Part("experts"))
    fusion: Part = field(default_factory=lambda: Part("weighted"))
    segmentations: tuple[Part, ...] = ()
    """The features that get segments of their own, each with options for ``retrieval.segmentation.segment``."""
    categories: Mapping[str, float] = field(default_factory=dict)
    """Thresholds for ``retrieval.categorise.categorise``."""

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Preset:
        fields = json.loads(text)
        lists = {kind: tuple(Part(**part) for part in fields[kind]) for kind in LISTS if kind in fields}
        return cls(**fields | lists | {kind: Part(**fields[kind]) for kind in SINGLES if kind in fields})

    @property
    def analysis_key(self) -> str:
        """Equal for two presets that give the same analysis of every file, wherever their pinned encoders lie."""
        features = (
            replace(part, options={**part.options, "source": None}) if "version" in part.options else part
            for part in self.features
        )
        further = [[asdict(part) for part in self.segmentations], self.categories]
        return _digest([ANALYSIS_VERSION, [asdict(part) for part in features], *filter(None, further)])

    @property
    def model_key(self) -> str:
        """Equal for two presets that give the same model of every library."""
        return _digest([ANALYSIS_VERSION, MODEL_VERSION, asdict(self)])

    def text_feature(self) -> Part:
        """Return the feature whose embeddings text can be compared with."""
        for part in self.features:
            if part.name == "clap":
                return part
        raise QueryError(NEEDS_CLAP)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


_THESIS = Preset(
    "thesis",
    features=(Part("cepstrum"), Part("nbtf"), Part("thesis-mfcc"), Part("nb-acf")),
    categories={"time_share": 0.7, "frequency_share": 0.9},
    segmentations=(
        Part("cepstrum", {"bandwidth": 0.7, "merge": 0.7, "span": 0.1, "median": 0.08, "standardise": True}),
        Part("nbtf", {"bandwidth": 0.7, "merge": 0.2, "span": 0.1, "median": 0.08, "standardise": True}),
        Part("thesis-mfcc", {"bandwidth": 1.0, "merge": 0.2, "span": 0.1, "median": 0.3, "standardise": False}),
        Part("nb-acf", {"bandwidth": 0.7, "merge": 0.2, "span": 0.1, "median": 0.08, "standardise": True}),
    ),
    labeller=Part("by-category", {"time_localised": ["cepstrum"], "confidence": 0.5}),
    experts=(Part("forest", {"plain": True, "trees": 100}),),
    channels=(
        Part("top-labels", {"count": 2}),
        Part("mapped-energy", {"feature": "cepstrum", "reach": 0.5, "standardise": True}),
        Part("mapped-energy", {"feature": "nbtf", "reach": 0.7, "standardise": True}),
        Part("mapped-energy", {"feature": "thesis-mfcc", "reach": 0.4, "standardise": False}),
        Part("mapped-energy", {"feature": "nb-acf", "reach": 0.4, "standardise": False}),
        Part("euclidean", {"feature": "cepstrum"}, weight=0.02),
    ),
    fusion=Part("ranks"),
)
"""Chapter 5 as published. ``benchmarks.tune_thesis`` chose the thresholds. The Euclidean baseline only breaks ties."""

_PRESETS = {
    "default": Preset("default", (Part("whisper", {"source": "openai/whisper-tiny"}), Part("texture"), Part("pitch"))),
    "offline": Preset("offline", (Part("mfcc"), Part("texture"), Part("pitch"))),
    "thesis": _THESIS,
}
PRESET_NAMES = tuple(_PRESETS)


def load_preset(name: str, encoders: Sequence[str] = ()) -> Preset:
    """Return the preset of that name. ``encoders``, if any, take the place of its own."""
    if name not in _PRESETS:
        raise PresetError(f"there is no preset {name!r}: choose from {', '.join(PRESET_NAMES)}")
    return with_encoders(_PRESETS[name], encoders)


def with_encoders(preset: Preset, encoders: Sequence[str]) -> Preset:
    """Return the preset with ``encoders``, if there are any, in place of its own."""
    if not encoders:
        return preset
    named = [Part(feature, {"source": source}) for feature, source in dict.fromkeys(map(identify, encoders))]
    features = (*named, *(part for part in preset.features if part.name not in ENCODERS))
    described = [Part("description", weight=1.5)] if any(part.name == "clap" for part in named) else []
    channels = (part for part in preset.channels if part.name != "description")
    return replace(preset, features=features, channels=(*channels, *described))
