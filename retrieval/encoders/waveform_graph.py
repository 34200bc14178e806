"""Cut a user's ONNX file down to the part between its waveform and its embeddings."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx
from pydantic import BaseModel, ConfigDict, Field

from retrieval.encoders.runtime import first_line
from retrieval.encoders.settings import read_settings
from retrieval.errors import EncoderError
from retrieval.types import Hertz, Seconds

SHORTEST_WINDOW: Seconds = 0.1
LONGEST_WINDOW: Seconds = 60
MOST_BYTES = 2_000_000_000
"""An ONNX graph that holds its own weights cannot be larger."""

_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE)


class Sidecar(BaseModel):
    """The description beside the file. Only the rate can never be read from a graph."""

    model_config = ConfigDict(extra="forbid")

    rate: Hertz = Field(ge=4_000, le=384_000)
    window: Seconds | None = Field(default=None, gt=0, allow_inf_nan=False)
    input: str | None = None
    output: str | None = None


class WaveformGraph:
    """``shape`` is that of the input, with -1 for the samples; ``length`` is their number, or None for any."""

    def __init__(self, path: Path) -> None:
        self._path, self._beside = path, path.with_suffix(".json")
        try:
            self._model = onnx.load(path, format="protobuf", load_external_data=False)
        except Exception as error:  # Protobuf's errors, beside the system's.
            raise EncoderError(f"cannot read {path} as an ONNX file: {first_line(error)}") from error
        if not self._model.graph.output:
            raise EncoderError(f"cannot read {path} as an ONNX file: it holds no graph")
        if not self._beside.exists():
            raise EncoderError(
                f"the encoder {path} needs a description: write its sample rate in {self._beside}, "
                'as in {"rate": 16000}'
            )
        sidecar = read_settings(self._beside, Sidecar)
        self.rate = sidecar.rate
        self._output = self._choose_output(sidecar.output)
        _prune(self._model.graph, self._output)
        self.shape, fixed = self._layout(self._choose_input(sidecar.input))
        self.length = self._choose_length(fixed, sidecar.window)

    def files(self) -> list[Path]:
        """Return the file, and those in which it keeps its weights."""
        entries = (entry for tensor in self._model.graph.initializer for entry in tensor.external_data)
        names = {entry.value for entry in entries if entry.key == "location"}
        return [self._path, *(self._path.parent / name for name in sorted(names))]

    def description(self) -> str:
        """Return the description in full, so that neither its layout nor what it leaves out makes a difference."""
        return json.dumps([self.rate, self.length, self.shape, self._output])

    def serialise(self) -> bytes:
        """Return a graph that needs no other file."""
        if sum(path.stat().st_size for path in self.files()) > MOST_BYTES:
            raise EncoderError(f"the encoder {self._path} is larger than the limit of 2 GB")
        try:
            onnx.load_external_data_for_model(self._model, str(self._path.parent))
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise EncoderError(f"cannot read the weights of {self._path}: {first_line(error)}") from error
        serialised: bytes = self._model.SerializeToString()
        return serialised

    def _choose_output(self, name: str | None) -> str:
        """A named one may be any tensor, because classifiers such as BirdNET 2.4 put out only their scores."""
        graph = self._model.graph
        if name is None:
            named = [value for value in graph.output if value.name.lower() in ("embedding", "embeddings")]
            if len(candidates := named or list(graph.output)) == 1:
                return str(candidates[0].name)
            raise EncoderError(
                f'{self._beside} must say which "output" holds the embeddings: one of {_listed(graph.output)}'
            )
        if not any(name in node.output for node in graph.node):
            raise EncoderError(f"{self._path} has no tensor {name!r}: its outputs are {_listed(graph.output)}")
        return name

    def _choose_input(self, name: str | None) -> onnx.ValueInfoProto:
        inputs = self._model.graph.input
        if len(inputs) != 1:
            raise EncoderError(f"{self._path} must need a waveform and nothing else, but needs {_listed(inputs)}")
        if name not in (None, inputs[0].name):
            raise EncoderError(f"{self._path} has no input {name!r}: it takes {_listed(inputs)}")
        waveform: onnx.ValueInfoProto = inputs[0]
        return waveform

    def _layout(self, waveform: onnx.ValueInfoProto) -> tuple[list[int], int | None]:
        """The samples lie along the one long axis or, failing that, the last free one."""
        sizes = [dimension.dim_value for dimension in waveform.type.tensor_type.shape.dim] or [0]
        long = [axis for axis, size in enumerate(sizes) if size > 1]
        axes = long or [axis for axis, size in enumerate(sizes) if size < 1]
        brief = any(sizes[axis] < SHORTEST_WINDOW * self.rate for axis in long)
        if waveform.type.tensor_type.elem_type not in _FLOATS or not axes or len(long) > 1 or brief:
            raise EncoderError(
                f"{self._path} takes {_listed([waveform])}, which is no mono waveform in floating point: "
                "export it for a batch of any size, with its spectrogram inside the graph"
            )
        return [-1 if axis == axes[-1] else 1 for axis in range(len(sizes))], sizes[long[0]] if long else None

    def _choose_length(self, fixed: int | None, window: Seconds | None) -> int | None:
        if window is None:
            return fixed
        if not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
            raise EncoderError(
                f'"window" in {self._beside} is in seconds, from {SHORTEST_WINDOW} to {LONGEST_WINDOW}, not {window:g}'
            )
        if fixed and abs(fixed / self.rate - window) > 0.01:
            raise EncoderError(
                f'{self._path} takes {fixed} samples, but "rate" and "window" in {self._beside} '
                f"make {round(window * self.rate)}"
            )
        return fixed or round(window * self.rate)


def _prune(graph: onnx.GraphProto, output: str) -> None:
    """Make ``output`` the only output, and drop all that it does not depend on. Nodes are in order of dependence."""
    needed = {output}
    for position in reversed(range(len(graph.node))):
        if needed.isdisjoint(filter(None, graph.node[position].output)):
            del graph.node[position]
        else:
            needed.update(_reads(graph.node[position]))
    weights = {tensor.name for tensor in graph.initializer}
    for values, kept in ((graph.initializer, needed), (graph.input, needed - weights)):
        for position in reversed(range(len(values))):
            if values[position].name not in kept:
                del values[position]
    del graph.output[:]
    graph.output.add(name=output)


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    """The branches of a condition and the body of a loop may read any tensor around them."""
    yield from node.input
    for attribute in node.attribute:
        yield from (value.name for value in attribute.g.output)
        for inner in attribute.g.node:
            yield from _reads(inner)


def _listed(values: Iterable[onnx.ValueInfoProto]) -> str:
    def shape(value: onnx.ValueInfoProto) -> str:
        return " x ".join(
            str(size.dim_value) if size.dim_value > 0 else "any" for size in value.type.tensor_type.shape.dim
        )

    return ", ".join(f"{value.name!r} ({shape(value) or 'any shape'})" for value in values) or "nothing"
