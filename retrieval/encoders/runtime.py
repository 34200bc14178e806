"""Fetch model files, tell their versions apart, and open ONNX graphs."""

import hashlib
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.errors import EncoderError
from retrieval.types import Array


def fetch(source: str, *names: str) -> Path:
    """Return the first of ``names`` that ``source`` has: a folder, or a Hugging Face repository, downloaded once."""
    for name in names:
        path = Path(source, name) if Path(source).is_absolute() else _download(source, name)
        if path and path.is_file():
            return path
    raise EncoderError(f"the encoder {source} holds no {names[0]}")


def _download(source: str, name: str) -> Path | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        cached = try_to_load_from_cache(source, name)
        if cached is None:
            return Path(hf_hub_download(source, name))
        return Path(cached) if isinstance(cached, str) else None
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:  # The hub client lets the errors of its HTTP library through, beside its own.
        raise EncoderError(
            f"the encoder {source} is no folder here, and its {name} cannot be fetched from Hugging Face "
            f"({first_line(error)}); check the name and the connection, "
            "or use --preset offline, which needs no download"
        ) from error


def version_of(*files: Path, cache: Path, description: str = "") -> str:
    """Return a digest of the files' contents and a description of them."""
    return hashlib.sha256(b"".join(_digest(path, cache) for path in files) + description.encode()).hexdigest()[:16]


def _digest(path: Path, cache: Path) -> bytes:
    """Remember the digest for as long as the file is untouched: every worker asks, and weights run to gigabytes."""
    try:
        status = path.stat()
        stamp = repr((str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        note = cache / "digests" / hashlib.sha256(stamp.encode()).hexdigest()
        with suppress(OSError):
            return note.read_bytes()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise EncoderError(f"cannot read the encoder's file {path}: {error.strerror}") from error
    keep(note, digest)
    return digest


def keep(target: Path, content: bytes) -> None:
    """Put a file in the cache, whole or not at all."""
    partial = target.with_suffix(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise EncoderError(f"cannot write to the encoder cache {target.parent}: {error.strerror}") from error


def check_version(source: str, *, found: str, pinned: str | None) -> None:
    """Refuse weights other than those that a library was analysed with: their vectors could not be compared."""
    if pinned not in (None, found):
        raise EncoderError(
            f"the encoder {source} has changed since the library was analysed; "
            "restore it, or index again with --encoder to analyse everything with the new one"
        )


def open_graph(path: Path, *, source: str | None = None) -> Any:
    """Return an ONNX Runtime session that uses one thread: parallelism comes from worker processes."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise EncoderError(f"cannot load the encoder {source or path}: {first_line(error)}") from error


def embed(graph: Any, inputs: Mapping[str, Array], *, source: str, output: str | None = None) -> Array:
    """Run a graph that came from outside, and return its first or named output: finite numbers, at least one."""
    try:
        values = np.asarray(graph.run([output] if output else None, inputs)[0], np.float32)
    except Exception as error:
        raise EncoderError(f"cannot run the encoder {source}: {first_line(error)}") from error
    if not values.size or not np.isfinite(values).all():
        raise EncoderError(f"the encoder {source} gave {'values that are not finite' if values.size else 'no values'}")
    return values


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
