"""Build the first layers of Whisper's encoder (Radford et al., 2022) as an ONNX graph, straight from its weights.

The graph maps ``mel``, ``(1, frames, bands)``, to activations ``(1, frames / 2, units)`` of any length up to 30 s:

``convolution``  the output of the two convolutions
``residual``     the output of the last whole block
``early``        the first ``width`` hidden units of that block's feed-forward layer
``attention``    what the heads of the next block attend to
``late``         the first ``2 * width`` hidden units of its feed-forward layer, where the graph stops
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from retrieval.types import Array

OUTPUTS = ("convolution", "residual", "early", "attention", "late")
HEAD_WIDTH = 64
"""The same in every Whisper size."""


def build(weight: Callable[[str], Array], *, blocks: int, quantise: bool = True) -> ModelProto:
    """Return the graph of ``blocks`` blocks, at least 2. ``weight`` looks up a name such as ``conv1.bias``."""
    graph = _Graph(weight, quantise=quantise)
    positions = weight("embed_positions.weight")
    width = positions.shape[1]
    convolution = graph.convolve(graph.convolve("mel", "conv1", stride=1), "conv2", stride=2)
    length = graph.add("Shape", convolution, start=1, end=2)
    residual = graph.add("Add", convolution, graph.add("Slice", positions, _ints(0), length, _ints(0)))
    for block in range(blocks - 1):
        _, residual = graph.attend(residual, f"layers.{block}", width=width)
        hidden = graph.expand(residual, f"layers.{block}", units=4 * width)
        residual = graph.add("Add", residual, graph.linear(hidden, *graph.parameters(f"layers.{block}.fc2")))
    early = graph.add("Slice", hidden, _ints(0), _ints(width), _ints(2))
    attention, attended = graph.attend(residual, f"layers.{blocks - 1}", width=width)
    late = graph.expand(attended, f"layers.{blocks - 1}", units=2 * width)

    graph.rename(dict(zip((convolution, residual, early, attention, late), OUTPUTS, strict=True)))
    mel = helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "frames", weight("conv1.weight").shape[1]])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in OUTPUTS]
    return helper.make_model(
        helper.make_graph(graph.nodes, "whisper", [mel], outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )


def _ints(*values: int) -> Array:
    return np.array(values, np.int64)


def _quantised(matrix: Array) -> tuple[Array, Array]:
    """Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which full 8-bit weights can overflow."""
    scale = np.abs(matrix).max(axis=1) / 63 + np.float32(1e-12)
    return np.round(matrix.T / scale).astype(np.int8), scale


class _Graph:
    """Collects nodes. Each method returns the name of the value that it adds."""

    def __init__(self, weight: Callable[[str], Array], *, quantise: bool) -> None:
        self.weight = weight
        self.quantise = quantise
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def rename(self, names: Mapping[str, str]) -> None:
        """An ``Identity`` node would do, but it copies."""
        for node in self.nodes:
            for values in (node.input, node.output):
                values[:] = [names.get(value, value) for value in values]

    def constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def parameters(self, layer: str) -> tuple[Array, Array]:
        return self.weight(f"{layer}.weight"), self.weight(f"{layer}.bias")

    def linear(self, value: str, matrix: Array, bias: Array) -> str:
        if not self.quantise:
            return self.add("Add", self.add("MatMul", value, matrix.T), bias)
        return self.add("DynamicQuantizeMatMul", value, *_quantised(matrix), "", bias, domain="com.microsoft")

    def convolve(self, value: str, layer: str, *, stride: int) -> str:
        """A convolution of width 3 and its GELU, as one matrix product so that it is quantised like the rest."""
        kernel, bias = self.parameters(layer)
        matrix = kernel.transpose(0, 2, 1).reshape(len(kernel), -1)
        if not self.quantise:
            return self.add("Gelu", self.linear(self.unfold(value, stride=stride), matrix, bias))
        # Quantising before unfolding leaves a quarter as many bytes to move.
        codes = self.add("DynamicQuantizeLinear", value)
        step, zero = f"{codes}.step", f"{codes}.zero"
        self.nodes[-1].output.extend([step, zero])
        integers, scale = _quantised(matrix)
        inputs = self.unfold(codes, zero, stride=stride), integers, step, scale, zero, "", bias
        return self.add("Gelu", self.add("MatMulIntegerToFloat", *inputs, domain="com.microsoft"))

    def unfold(self, value: str, zero: str = "", *, stride: int) -> str:
        """Put each frame between its two neighbours."""
        padded = self.add("Pad", value, _ints(0, 1, 0, 0, 1, 0), zero)
        shifts = [
            self.add("Slice", padded, _ints(first), _ints(last), _ints(1), _ints(stride))
            for first, last in ((0, -2), (1, -1), (2, 2**31))
        ]
        return self.add("Concat", *shifts, axis=2)

    def attend(self, residual: str, block: str, *, width: int) -> tuple[str, str]:
        """Return what the heads attend to, and the residual stream with that added."""
        layer = f"{block}.self_attn"
        normal = self.add("LayerNormalization", residual, *self.parameters(f"{layer}_layer_norm"))
        query = self.linear(normal, *self.parameters(f"{layer}.q_proj"))
        key = self.linear(normal, self.weight(f"{layer}.k_proj.weight"), np.zeros(width, np.float32))
        value = self.linear(normal, *self.parameters(f"{layer}.v_proj"))
        heads = self.add("MultiHeadAttention", query, key, value, num_heads=width // HEAD_WIDTH, domain="com.microsoft")
        return heads, self.add("Add", residual, self.linear(heads, *self.parameters(f"{layer}.out_proj")))

    def expand(self, residual: str, block: str, *, units: int) -> str:
        """Return the first ``units`` hidden units of the feed-forward layer."""
        normal = self.add("LayerNormalization", residual, *self.parameters(f"{block}.final_layer_norm"))
        matrix, bias = self.parameters(f"{block}.fc1")
        return self.add("Gelu", self.linear(normal, matrix[:units], bias[:units]))
