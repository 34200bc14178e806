"""Tell what a user means by an encoder's name or path. Nothing is loaded or downloaded here."""

import re
from pathlib import Path

from retrieval.errors import EncoderError

CLAP = "Xenova/larger_clap_general"
WHISPER_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
CLAP_AUDIO = ("onnx/audio_model.onnx", "onnx/audio_model_quantized.onnx")
CLAP_TEXT = ("onnx/text_model.onnx", "onnx/text_model_quantized.onnx")

_WHISPER_SIZE = re.compile(r"whisper-((tiny|base|small|medium)(\.en)?|large(-v2|-v3|-v3-turbo)?)")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.onnx)", re.ASCII | re.IGNORECASE)


def identify(text: str) -> tuple[str, str]:
    """Return the feature that runs an encoder, and its source: an absolute path or a Hugging Face name.

    A folder wins over a name only if it holds an encoder, because a folder called ``clap`` may well hold applause.
    """
    name = text.strip().lower()
    if not name:
        raise EncoderError("the name of an encoder is empty")
    try:
        path = Path(text).expanduser().absolute()
        local, exists = _local(path), path.exists()
    except (OSError, RuntimeError) as error:
        raise EncoderError(f"cannot read the encoder {text}: {error}") from error
    if local:
        return local
    if name == "clap":
        return "clap", CLAP
    if _WHISPER_SIZE.fullmatch(name):
        return "whisper", f"openai/{name}"
    if exists:
        raise EncoderError(
            f"{path} is no encoder: expected an .onnx file, a Whisper folder that holds {WHISPER_WEIGHTS[0]}, "
            f"or a CLAP folder that holds {CLAP_AUDIO[0]}"
        )
    if _HUB_NAME.fullmatch(text.strip()):
        return "clap" if "clap" in name.partition("/")[2] else "whisper", text.strip()
    raise EncoderError(
        f"there is no encoder, file or folder {text}: give clap, a Whisper size such as whisper-base, "
        "a Hugging Face name such as openai/whisper-small, or the path of a folder or an .onnx file"
    )


def _local(path: Path) -> tuple[str, str] | None:
    if path.is_file():
        # The file itself may be a link, as in Hugging Face's cache, and its companions lie beside the link.
        folder = path.parent.resolve()
        if path.suffix.lower() == ".onnx":
            return "onnx", str(folder / path.name)
        return ("whisper", str(folder)) if path.name in WHISPER_WEIGHTS else None
    for feature, names in (("clap", CLAP_AUDIO), ("whisper", WHISPER_WEIGHTS)):
        if any((path / name).is_file() for name in names):
            return feature, str(path.resolve())
    return None
