"""Descriptions and keywords that come with a sound."""

from dataclasses import dataclass
from pathlib import Path

from app.audio.decode import Audio


@dataclass(frozen=True)
class Tags:
    description: str | None = None
    keywords: tuple[str, ...] = ()


def read_tags(path: Path, audio: Audio) -> Tags:
    return Tags(audio._container.metadata.get("comment"))
