"""CLAP (Wu et al., 2023), as exported for Transformers.js: two graphs that put audio and text in one space."""

import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, PositiveInt

from retrieval.encoders.runtime import check_version, embed, fetch, first_line, open_graph, version_of
from retrieval.encoders.settings import read_settings
from retrieval.encoders.sources import CLAP_AUDIO, CLAP_TEXT
from retrieval.errors import EncoderError, QueryError
from retrieval.linalg import unit
from retrieval.spectra import mel_filters, power_spectrogram
from retrieval.types import Array

MOST_TOKENS = 512
"""The text model has no more positions."""


class Preprocessor(BaseModel):
    """The fields of ``preprocessor_config.json``, with the defaults of ``transformers.ClapFeatureExtractor``."""

    truncation: Literal["rand_trunc"]
    """The "fusion" models take another input, and are not supported."""
    padding: Literal["repeatpad", "repeat", "pad"] = "repeatpad"
    sampling_rate: PositiveInt = 48_000
    max_length_s: PositiveInt = 10
    feature_size: PositiveInt = 64
    fft_window_size: PositiveInt = 1024
    hop_length: PositiveInt = 480
    frequency_min: float = 0
    frequency_max: float = 14_000

    def log_mel(self, samples: Array) -> Array:
        """Return ``(frames, bands)`` in dB, of the samples repeated and padded to the length that the model takes."""
        length, size, hop = self.max_length_s * self.sampling_rate, self.fft_window_size, self.hop_length
        whole = max(1, length // len(samples))
        filled = np.tile(samples, {"pad": 1, "repeatpad": whole, "repeat": whole + 1}[self.padding])[:length]
        # CLAP has one frame more than our other spectra, centred on the very end.
        extended = np.pad(np.pad(filled, (0, length - len(filled))), (0, size + hop), mode="reflect")
        power = power_spectrogram(extended, length=size, hop=hop)[: length // hop + 1]
        filters = mel_filters(
            length=size,
            bands=self.feature_size,
            rate=self.sampling_rate,
            low=self.frequency_min,
            high=self.frequency_max,
        )
        decibels: Array = 10 * np.log10(np.maximum(power @ filters, 1e-10))
        return decibels


class Files(NamedTuple):
    preprocessor: Path
    tokenizer: Path
    audio: Path
    text: Path


def locate(cache: Path, source: str, pinned: str | None) -> tuple[Files, str]:
    """Return the files of an export and their version, which must be ``pinned`` if that is given."""
    choices = (("preprocessor_config.json",), ("tokenizer.json",), CLAP_AUDIO, CLAP_TEXT)
    files = Files(*(fetch(source, *names) for names in choices))
    version = version_of(*files, cache=cache)
    check_version(source, found=version, pinned=pinned)
    return files, version


class AudioEncoder:
    def __init__(self, files: Files) -> None:
        self._source = str(files.audio)
        self._preprocessor = read_settings(files.preprocessor, Preprocessor)
        self._graph = open_graph(files.audio)
        self.rate = self._preprocessor.sampling_rate

    def embed(self, samples: Array) -> Array:
        """Return the unit vector of mono samples at ``rate``."""
        inputs = {"input_features": self._preprocessor.log_mel(samples)[None, None]}
        return unit(embed(self._graph, inputs, output="audio_embeds", source=self._source)[0])


class TextEncoder:
    def __init__(self, files: Files) -> None:
        from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        except Exception as error:  # The library raises nothing more particular.
            raise EncoderError(f"cannot read {files.tokenizer}: {first_line(error)}") from error
        # The export takes no attention mask, so padding would count as words. A typed "<pad>" stays text.
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._source = str(files.text)
        self._graph = open_graph(files.text)

    def embed(self, text: str) -> Array:
        """Return the unit vector of a description. Its spacing and its Unicode form make no difference."""
        words = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).split()
        if not words:
            raise QueryError("the description is empty")
        tokens = np.array([self._tokenizer.encode(" ".join(words)).ids], np.int64)
        if tokens.size > MOST_TOKENS:
            raise QueryError(f"the description is too long: it has {tokens.size} tokens, and CLAP reads {MOST_TOKENS}")
        inputs = {"input_ids": tokens}
        if any(each.name == "attention_mask" for each in self._graph.get_inputs()):
            inputs["attention_mask"] = np.ones_like(tokens)
        return unit(embed(self._graph, inputs, output="text_embeds", source=self._source)[0])
