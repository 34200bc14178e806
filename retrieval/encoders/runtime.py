"""Fetch model files, tell their versions apart, and open ONNX graphs."""

import hashlib
from pathlib import Path
from typing import Any

from retrieval.errors import EncoderError


def fetch(source: str, name: str) -> Path:
    """Return the file ``name`` of ``source``: a folder, or a Hugging Face repository, which is downloaded once."""
    if Path(source).is_absolute():
        if not (path := Path(source, name)).is_file():
            raise EncoderError(f"the encoder folder {source} holds no {name}")
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(source, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(source, name))
    except Exception as error:  # The hub client lets the errors of its HTTP library through, beside its own.
        raise EncoderError(
            f"cannot fetch {name} of the encoder {source} from Hugging Face ({first_line(error)}); "
            "check the name and the connection, or use --preset offline, which needs no download"
        ) from error


def version_of(*files: Path) -> str:
    """Return a digest of the files' contents."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def check_version(source: str, *, found: str, pinned: str | None) -> None:
    """Refuse weights other than those that a library was analysed with: their vectors could not be compared."""
    if pinned not in (None, found):
        raise EncoderError(
            f"the encoder {source} has changed since the library was analysed; "
            "restore it, or index again with --encoder to analyse everything with the new one"
        )


def open_graph(path: Path) -> Any:
    """Return an ONNX Runtime session that uses one thread: parallelism comes from worker processes."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise EncoderError(f"cannot load the encoder {path}: {first_line(error)}") from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
