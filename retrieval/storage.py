"""Keep a tree of fitted dataclasses in one safetensors file: arrays as tensors, the rest as JSON. No pickles.

Reading maps the file, so it takes the same short time at any size, and processes share what they have read.
"""

import json
import re
from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from retrieval.errors import RetrievalError
from retrieval.spool import Rows, Spool
from retrieval.types import Array


class Stored:
    """Marks a dataclass whose fields are arrays, spools, JSON scalars, other such dataclasses, or tuples of these."""


def write(value: Stored, path: Path) -> None:
    arrays: dict[int, tuple[str, Array]] = {}
    tree = _flatten(value, arrays)
    try:
        save_file(dict(arrays.values()), path, metadata={"tree": json.dumps(tree)})
    except SafetensorError as error:  # It gives a failure of the system, such as a full disk, only as text.
        number = re.search(r"os error (\d+)", str(error))
        raise OSError(int(number[1]) if number else None, str(error)) from error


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


def _flatten(value: Any, arrays: dict[int, tuple[str, Array]]) -> Any:
    if isinstance(value, np.ndarray | Spool):
        spooled = isinstance(value, Spool)
        if id(value) not in arrays:  # Several parts may share one array.
            arrays[id(value)] = (
                str(len(arrays)),
                value.mapped() if isinstance(value, Spool) else np.ascontiguousarray(value),
            )
        name, array = arrays[id(value)]
        return {"array": [name, array.dtype.str, spooled]}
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
