"""CLAP's embedding of a window. It describes the sound like any other feature, and text can be compared with it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.clip import Clip
from retrieval.encoders.clap import AudioEncoder, TextEncoder, locate
from retrieval.errors import EncoderError
from retrieval.features.base import ENCODER_WEIGHT, Description, Feature, direction


class Clap(Feature):
    """``source`` is a Hugging Face name or a folder; ``version`` is a digest of both graphs and their settings."""

    weight = ENCODER_WEIGHT

    def __init__(self, cache: Path, *, source: str, version: str) -> None:
        super().__init__(cache)
        self._encoder = AudioEncoder(locate(cache, source, version)[0])
        self.rate = self._encoder.rate

    @classmethod
    def prepare(cls, cache: Path, options: Mapping[str, Any]) -> Mapping[str, Any]:
        files, version = locate(cache, options["source"], options.get("version"))
        if "version" not in options:  # A broken text model must not come to light only after hours of indexing.
            heard, read = len(AudioEncoder(files).embed(np.ones(1, np.float32))), len(TextEncoder(files).embed("rain"))
            if heard != read:
                raise EncoderError(
                    f"the encoder {options['source']} gives {heard} values for audio but {read} for text"
                )
        return {**options, "version": version}

    @classmethod
    def text_encoder(cls, cache: Path, *, source: str, version: str) -> TextEncoder:
        return TextEncoder(locate(cache, source, version)[0])

    def describe(self, clip: Clip) -> Description:
        embedding = self._encoder.embed(clip.samples(self.rate))
        return Description({"embedding": direction(embedding)}, embedding=embedding)
