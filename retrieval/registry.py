"""The names that a preset may use. To add a part, write its file and register its name here.

A class is imported when it is first asked for, so naming a part costs nothing.
"""

from importlib import import_module
from typing import Any

from retrieval.errors import PresetError

PARTS = {
    "features": {
        "texture": "Texture",
        "pitch": "Pitch",
        "mfcc": "Mfcc",
        "whisper": "Whisper",
        "onnx": "Onnx",
        "clap": "Clap",
    },
    "experts": {
        "linear": "Linear",
        "kernel": "Kernel",
        "forest": "Forest",
    },
    "channels": {
        "labels": "LabelAgreement",
        "diffusion": "Diffusion",
        "cosine": "Cosine",
        "segments": "SegmentMatch",
        "description": "DescriptionMatch",
    },
}


def lookup(kind: str, name: str) -> Any:
    """Return the class registered under ``name``, which lives in ``retrieval/<kind>/<name>.py``."""
    if name not in PARTS[kind]:
        raise PresetError(f"{name!r} is not among the {kind}: choose from {', '.join(PARTS[kind])}")
    return getattr(import_module(f"retrieval.{kind}.{name}"), PARTS[kind][name])
