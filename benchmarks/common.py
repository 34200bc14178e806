"""What every script needs. It stays light, because the peer's start-up is timed."""

import argparse
import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from app.audio.decode import open_audio
from app.audio.names import is_clutter
from app.errors import SoundalikeError
from retrieval.types import Array, Hertz


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a folder of sounds")
    parser.add_argument("--labels", type=Path, help="its label file")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except SoundalikeError as error:
        raise SystemExit(str(error)) from None


def sound_names(folder: Path) -> list[str]:
    """The files that may be sounds, as sorted paths relative to ``folder``."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    if found := sorted(name for name in names if not is_clutter(name)):
        return found
    raise SystemExit(f"there are no sounds in {folder}")


def sample(names: Sequence[str], count: int | None, seed: int) -> list[str]:
    return [names[at] for at in np.random.default_rng(seed).permutation(len(names))[:count]]


def load(path: Path, rate: Hertz) -> Array:
    with open_audio(path, rate=rate) as audio:
        return np.concatenate(list(audio.blocks()))


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} logical cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
