"""Keep a tree of fitted dataclasses in one safetensors file: arrays as tensors, the rest as JSON. No pickles."""

import json
import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from retrieval.errors import RetrievalError
from retrieval.types import Array


class Stored:
    """Marks a dataclass whose fields are arrays, JSON scalars, other such dataclasses, or tuples of these."""


def write(value: Stored, path: Path) -> None:
    arrays: dict[str, Array] = {}
    tree = _flatten(value, arrays)
    try:
        save_file(arrays, path, metadata={"tree": json.dumps(tree)})
    except SafetensorError as error:  # It gives a failure of the system, such as a full disk, only as text.
        number = re.search(r"os error (\d+)", str(error))
        raise OSError(int(number[1]) if number else None, str(error)) from error


def read(path: Path) -> Any:
    try:
        with safe_open(path, "numpy") as file:
            return _restore(json.loads(file.metadata()["tree"]), file)
    except SafetensorError as error:
        raise RetrievalError(f"the model {path} is damaged: {error}") from error


def _flatten(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
        return {"array": name}
    if isinstance(value, tuple):
        return [_flatten(item, arrays) for item in value]
    if isinstance(value, Stored):
        members = {field.name: _flatten(getattr(value, field.name), arrays) for field in fields(value)}  # type: ignore[arg-type]
        kind = type(value)
        return {"module": kind.__module__.removeprefix("retrieval."), "class": kind.__name__, "fields": members}
    return value


def _restore(tree: Any, file: Any) -> Any:
    if isinstance(tree, list):
        return tuple(_restore(item, file) for item in tree)
    if not isinstance(tree, dict):
        return tree
    if "array" in tree:
        return file.get_tensor(tree["array"])
    kind = getattr(import_module(f"retrieval.{tree['module']}"), tree["class"])
    if not (isinstance(kind, type) and issubclass(kind, Stored)):
        raise RetrievalError(f"{tree['class']} is no part of a model")
    return kind(**{name: _restore(item, file) for name, item in tree["fields"].items()})
