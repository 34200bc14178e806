"""Read the JSON files that come with encoders."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from retrieval.errors import EncoderError

T = TypeVar("T", bound=BaseModel)


def read_settings(path: Path, form: type[T]) -> T:
    try:
        return form.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}" for fault in error.errors())
        raise EncoderError(f"cannot use {path} ({'; '.join(faults)})") from error
    except (OSError, ValueError) as error:
        raise EncoderError(f"cannot read {path} as JSON: {error}") from error
