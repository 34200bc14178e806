"""Early layers of Whisper's encoder, pooled over time. Later layers specialise in speech and describe sounds worse."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from retrieval.clip import Clip
from retrieval.encoders.runtime import check_version, fetch, first_line, keep, open_graph, version_of
from retrieval.encoders.sources import WHISPER_WEIGHTS
from retrieval.errors import EncoderError
from retrieval.features.base import Description, Feature, frame_weights, moments
from retrieval.linalg import shares
from retrieval.preset import ANALYSIS_VERSION
from retrieval.spectra import mel_bank
from retrieval.types import Array


class Whisper(Feature):
    """``source`` is a Hugging Face name or a folder; ``version`` is a digest of its weights."""

    coarse = True

    def __init__(self, cache: Path, *, source: str, version: str) -> None:
        super().__init__(cache)
        self.prepare(cache, {"source": source, "version": version})
        self._graph = open_graph(_graph_path(cache, version))
        self._bands = self._graph.get_inputs()[0].shape[2]

    @classmethod
    def prepare(cls, cache: Path, options: Mapping[str, Any]) -> Mapping[str, Any]:
        if "version" in options and _graph_path(cache, options["version"]).exists():
            return options
        weights = _weight_files(options["source"])
        version = version_of(*weights, cache=cache)
        check_version(options["source"], found=version, pinned=options.get("version"))
        if not _graph_path(cache, version).exists():
            keep(_graph_path(cache, version), _convert(options["source"], weights))
        return {**options, "version": version}

    def describe(self, clip: Clip) -> Description:
        power = clip.power(length=400, hop=160)
        bands = mel_bank(length=400, bands=self._bands)(power[: len(power) // 2 * 2])
        outputs = self._graph.run(None, {"mel": log_mel(bands)[None]})
        convolution, residual, early, attention, late = (output[0] for output in outputs)
        energy = bands.reshape(len(late), -1).sum(axis=1)
        weights = frame_weights(energy)
        mean, deviation = moments(convolution, weights)
        blocks = {
            "convolution": np.concatenate([mean, deviation]),
            "persistence": persistence((convolution - mean)[:, : len(mean) // 2], weights),
            "onsets": onset_weights(energy) @ residual,
            "early": np.log(moments(early, weights)[1] + 0.01),
            "attention": np.concatenate(moments(attention, weights)),
            "late": np.log(moments(late, weights)[1] + 0.01),
        }
        return Description(blocks, frames=convolution, frame_rate=50)


def log_mel(bands: Array) -> Array:
    """Scale mel power as Whisper expects it: 80 dB of range, 40 dB to the unit."""
    logarithm = np.log10(np.maximum(bands, 1e-10))
    scaled: Array = (np.maximum(logarithm, logarithm.max() - 8) + 4) / 4
    return scaled


def persistence(centred: Array, weights: Array) -> Array:
    """Return each unit's autocorrelation over 40 ms and 160 ms."""
    weighted = centred * np.sqrt(weights)[:, None]
    variance, *lagged = (np.einsum("tu,tu->u", weighted[lag:], weighted[: len(weighted) - lag]) for lag in (0, 2, 8))
    return np.concatenate([covariance / (variance + 1e-6) for covariance in lagged])


def onset_weights(energy: Array) -> Array:
    """Return weights that sum to 1 and fall on the frames where loudness rises, and those just after."""
    rise = np.maximum(np.diff(energy**0.3, prepend=np.float32(0)), 0)
    rise[1:] += rise[:-1].copy()
    return shares(rise + 1e-9)


def _graph_path(cache: Path, version: str) -> Path:
    return cache / f"whisper-{version}-{ANALYSIS_VERSION}.onnx"


def _weight_files(source: str) -> list[Path]:
    """Return the one file of weights or, where they are sharded, the shards that hold the encoder."""
    path = fetch(source, *WHISPER_WEIGHTS)
    if path.suffix != ".json":
        return [path]
    from pydantic import create_model

    from retrieval.encoders.settings import read_settings

    index: Any = read_settings(path, create_model("Index", weight_map=dict[str, str]))
    shards = {index.weight_map[name] for name in _encoder_names(index.weight_map)}
    return [fetch(source, shard) for shard in sorted(shards)]


def _convert(source: str, weights: list[Path]) -> bytes:
    """Build the graph of the first half of the encoder's blocks, six at most."""
    from retrieval.encoders.whisper_graph import build  # Importing onnx also teaches NumPy bfloat16.

    try:
        with ExitStack() as stack:
            files = [stack.enter_context(safe_open(path, "numpy")) for path in weights]
            places = {
                name.removeprefix("model.").removeprefix("encoder."): (file, name)
                for file in files
                for name in _encoder_names(file.keys())
            }

            def weight(name: str) -> Array:
                file, stored = places[name]
                return np.asarray(file.get_tensor(stored), np.float32)

            depth = sum(name.endswith(".fc1.bias") for name in places)
            graph: bytes = build(weight, blocks=min(max(depth // 2, 2), 6)).SerializeToString()
    except KeyError as error:
        raise EncoderError(f"{source} does not hold a Whisper encoder: it has no weight {error}") from error
    except (SafetensorError, TypeError, AttributeError) as error:
        raise EncoderError(
            f"cannot read the weights of {source} ({first_line(error)}); were they downloaded in full?"
        ) from error
    return graph


def _encoder_names(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(("model.encoder.", "encoder."))]
