"""Analysis: audio in, windows out. It depends on the audio and the preset alone, and serves queries too."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from retrieval.categorise import categorise
from retrieval.clip import Clip
from retrieval.errors import PresetError
from retrieval.features.base import Description, Feature
from retrieval.features.mfcc import Mfcc
from retrieval.mean_shift import encode
from retrieval.packing import pack_features, pack_peaks, pack_segments, pack_window
from retrieval.peaks import find_peaks
from retrieval.preset import Part, Preset
from retrieval.registry import lookup
from retrieval.segmentation import segment
from retrieval.table import SEGMENTATION
from retrieval.types import Array, Hertz, Seconds, Window
from retrieval.windows import cut

SILENCE = 1e-7
"""A window whose peak is below this, less than one step of 24-bit audio, is left out."""

LEVEL_EDGES = np.array([2, 10, 20, 40, 64, 96, 128, 176, 240, 320, 416])


def prepare(preset: Preset, cache: Path) -> Preset:
    """Fetch and build the preset's encoders, once, and return it with their versions pinned."""
    pinned = (Part(part.name, lookup("features", part.name).prepare(cache, part.options)) for part in preset.features)
    return replace(preset, features=tuple(pinned))


def text_embedder(preset: Preset, cache: Path) -> Callable[[str], Array]:
    """Return the function that turns a description into what ``search_text`` takes, for a prepared preset."""
    part = preset.text_feature()
    embed: Callable[[str], Array] = lookup("features", part.name).text_encoder(cache, **part.options).embed
    return embed


class Analyser:
    """Holds the features of a prepared preset. ``rate`` is the sample rate that it wants."""

    def __init__(self, preset: Preset, cache: Path) -> None:
        self._features: list[Feature] = [
            lookup("features", part.name)(cache, **part.options) for part in preset.features
        ]
        self._preset = preset
        self._spare = Mfcc(cache)
        self.rate: Hertz = max(feature.rate for feature in self._features)

    def analyse(
        self, blocks: Iterable[Array], *, offset: Seconds = 0, beside: Executor | None = None
    ) -> Iterator[Window]:
        """Analyse a stream of mono samples that begins ``offset`` into its sound.

        With ``beside``, the other features run there while the first, usually the encoder, runs here. The result is
        the same, and comes sooner if a core is free.
        """
        for start, samples in cut(blocks, rate=self.rate):
            if max(samples.max(), -samples.min()) > SILENCE:
                yield self._describe(Clip(samples, rate=self.rate, offset=offset + start), beside)

    def _describe(self, clip: Clip, beside: Executor | None) -> Window:
        others = (beside.map if beside else map)(lambda feature: feature.describe(clip), self._features[1:])
        descriptions = [self._features[0].describe(clip), *others]
        features, blocks = [], []
        for position, (feature, description) in enumerate(zip(self._features, descriptions, strict=True)):
            values = list(description.blocks.values())
            features.append(pack_features(np.concatenate(values), coarse=feature.coarse))
            blocks += [(len(block), feature.weight, position, feature.coarse) for block in values]
        # Where no feature offers frames, segments are cut from cepstra.
        offers = chain(descriptions, map(self._spare.describe, [clip]))
        frames, frame_rate = next((each.frames, each.frame_rate) for each in offers if each.frames is not None)
        segments = encode(frames, frame_rate=frame_rate, samples=clip.samples())
        arrays: dict[str, Array] = {
            "features": np.concatenate(features),
            "blocks": np.array(blocks, np.float32),
            "segments": pack_segments(np.column_stack([segments.weights, segments.spans, segments.centres])),
            "peaks": pack_peaks(find_peaks(clip.power())),
            "levels": _levels(clip).astype(np.float16),
        }
        if embeddings := [each.embedding for each in descriptions if each.embedding is not None]:
            arrays["embedding"] = embeddings[0].astype(np.float16)
        arrays.update(self._segmentations(clip, descriptions))
        category = categorise(clip.power(), **self._preset.categories)
        return Window(round(clip.start, 4), round(clip.end, 4), category, pack_window(arrays))

    def _segmentations(self, clip: Clip, descriptions: Sequence[Description]) -> Iterator[tuple[str, Array]]:
        for part in self._preset.segmentations:
            own = descriptions[[feature.name for feature in self._preset.features].index(part.name)]
            if own.frames is None:
                raise PresetError(f"the feature {part.name!r} has no frames, so it cannot be segmented")
            yield SEGMENTATION + part.name, segment(own.frames, own.frame_rate, clip.samples(), **part.options)


def _levels(clip: Clip) -> Array:
    """Return the level of the loudest 64 ms in each of 11 bands, in dB, before the clip was scaled."""
    bands = np.add.reduceat(clip.power()[2:-2], LEVEL_EDGES, axis=1).max(axis=0)  # The cut ends splash energy.
    levels: Array = 10 * np.log10(bands + bands.max() * 1e-6 + 1e-12) + 20 * np.log10(clip.peak)
    return levels
