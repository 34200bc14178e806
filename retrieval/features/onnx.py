"""Any ONNX graph that maps a waveform to embeddings, such as YAMNet, Perch or BirdNET, pooled over time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.clip import Clip
from retrieval.encoders.runtime import check_version, embed, keep, open_graph, version_of
from retrieval.errors import EncoderError
from retrieval.features.base import ENCODER_WEIGHT, Description, Feature, direction, frame_weights
from retrieval.types import Array, Hertz
from retrieval.windows import LONGEST_WHOLE

MOST_VALUES = 16_384
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}


class Onnx(Feature):
    """``source`` is the file; ``version`` is a digest of it and its description, from which the rest is worked out.

    The graph takes ``length`` samples, or any number if that is None, in an array of ``shape``.
    """

    weight = ENCODER_WEIGHT

    def __init__(
        self, cache: Path, *, source: str, version: str, rate: Hertz, length: int | None, shape: list[int]
    ) -> None:
        super().__init__(cache)
        self.rate, self._source, self._length, self._shape = rate, source, length, shape
        self._graph = open_graph(_graph_path(cache, version), source=source)
        (self._input,) = self._graph.get_inputs()

    @classmethod
    def prepare(cls, cache: Path, options: Mapping[str, Any]) -> Mapping[str, Any]:
        if "version" in options and _graph_path(cache, options["version"]).exists():
            return options
        from retrieval.encoders.waveform_graph import WaveformGraph

        graph = WaveformGraph(Path(options["source"]))
        version = version_of(*graph.files(), cache=cache, description=graph.description())
        check_version(options["source"], found=version, pinned=options.get("version"))
        pinned = {**options, "version": version, "rate": graph.rate, "length": graph.length, "shape": graph.shape}
        if not _graph_path(cache, version).exists():
            keep(_graph_path(cache, version), graph.serialise())
        try:
            cls(cache, **pinned)._try_out()
        except EncoderError:
            _graph_path(cache, version).unlink(missing_ok=True)
            raise
        return pinned

    def describe(self, clip: Clip) -> Description:
        return Description({"mean": direction(self._pool(clip.samples(self.rate)))})

    def _pool(self, samples: Array) -> Array:
        """Return the mean of all frames of all pieces, each weighted by the energy of its share of the piece."""
        frames: list[Array] = []
        energy: list[float] = []
        for piece in pieces(samples, length=self._length or max(len(samples), self.rate)):
            frames.append(self._frames(piece))
            energy.extend(np.vecdot(part, part) for part in np.array_split(piece, len(frames[-1])))
        mean: Array = frame_weights(np.array(energy)) @ np.concatenate(frames)
        return mean

    def _frames(self, piece: Array) -> Array:
        """Return ``(frames, values)``. The values lie along the last axis that is longer than 1."""
        waveform = piece.reshape(self._shape).astype(_TYPES[self._input.type])
        output = np.atleast_1d(embed(self._graph, {self._input.name: waveform}, source=self._source).squeeze())
        return output.reshape(-1, output.shape[-1])

    def _try_out(self) -> None:
        """Find out now, and not a thousand files later, whether the graph can describe every length of window."""
        noise = np.random.default_rng(0).uniform(-1, 1, round(LONGEST_WHOLE * self.rate)).astype(np.float32)
        short, long = (len(self._pool(samples)) for samples in (noise[: self.rate // 2], noise))
        if short != long or not 2 <= long <= MOST_VALUES:
            raise EncoderError(
                f"the encoder {self._source} gives {short} values for a short sound and {long} for a long one: "
                f'name an "output" whose last axis holds embeddings of one length, from 2 to {MOST_VALUES:,}'
            )


def pieces(samples: Array, *, length: int) -> list[Array]:
    """Cover ``samples`` with the fewest evenly spaced pieces of ``length``. Too few are padded with silence."""
    padded = np.pad(samples, (0, max(0, length - len(samples))))
    starts = np.linspace(0, len(padded) - length, -(-len(padded) // length)).astype(int)
    return [padded[start : start + length] for start in starts]


def _graph_path(cache: Path, version: str) -> Path:
    return cache / f"onnx-{version}.onnx"
