"""Keep a tree of fitted dataclasses in one safetensors file: arrays as tensors, the rest as JSON. No pickles.

Reading maps the file, so it takes the same short time at any size, and processes share what they have read.
"""

import json
import math
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from retrieval.errors import RetrievalError
from retrieval.spool import Rows, Spool, pieces


class Stored:
    """Marks a dataclass whose fields are arrays, spools, JSON scalars, other such dataclasses, or tuples of these."""


def write(value: Stored, path: Path) -> None:
    """The library's own writer wants every tensor in memory at once, which a large model's spools are not."""
    arrays: dict[int, tuple[str, Rows]] = {}
    header: dict[str, Any] = {"__metadata__": {"tree": json.dumps(_flatten(value, arrays))}}
    tensors, end = sorted(arrays.values(), key=lambda named: -named[1].dtype.itemsize), 0  # So each is aligned.
    for name, rows in tensors:
        start, end = end, end + rows.dtype.itemsize * math.prod(rows.shape)
        kind = "BOOL" if rows.dtype == bool else f"{rows.dtype.kind.upper()}{8 * rows.dtype.itemsize}"
        header[name] = {"dtype": kind, "shape": rows.shape, "data_offsets": (start, end)}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.writelines(piece.tobytes() for _, rows in tensors for piece in pieces(rows))


def read(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            safe_open(path, "numpy")  # It checks the header against the file, but would copy each tensor.
        except SafetensorError as error:
            raise RetrievalError(f"the model {path} is damaged: {error}") from error
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start, mapped = file.tell(), np.asarray(np.memmap(file, mode="r"))

        def rows(name: str, dtype: str, spooled: bool) -> Rows:
            (first, last), shape = header[name]["data_offsets"], tuple(header[name]["shape"])
            if spooled:
                return Spool(file, start + first, np.dtype(dtype), shape)
            return mapped[start + first : start + last].view(dtype).reshape(shape)

        return _restore(json.loads(header["__metadata__"]["tree"]), rows)


def _flatten(value: Any, arrays: dict[int, tuple[str, Rows]]) -> Any:
    if isinstance(value, np.ndarray | Spool):
        name, _ = arrays.setdefault(id(value), (str(len(arrays)), value))  # Several parts may share one array.
        return {"array": [name, value.dtype.str, isinstance(value, Spool)]}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    if isinstance(value, Stored):
        members = {field.name: _flatten(getattr(value, field.name), arrays) for field in fields(value)}  # type: ignore[arg-type]
        kind = type(value)
        return {"module": kind.__module__.removeprefix("retrieval."), "class": kind.__name__, "fields": members}
    return value


def _restore(tree: Any, rows: Callable[..., Rows]) -> Any:
    if isinstance(tree, list):
        return tuple(_restore(item, rows) for item in tree)
    if not isinstance(tree, dict):
        return tree
    if "array" in tree:
        return rows(*tree["array"])
    kind = getattr(import_module(f"retrieval.{tree['module']}"), tree["class"])
    if not (isinstance(kind, type) and issubclass(kind, Stored)):
        raise RetrievalError(f"{tree['class']} is no part of a model")
    return kind(**{name: _restore(item, rows) for name, item in tree["fields"].items()})
