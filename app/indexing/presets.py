"""Which preset a run uses."""

from collections.abc import Sequence
from pathlib import Path

from app.store.libraries import Library, PresetChoice
from retrieval.preset import PRESET_NAMES, Preset, load_preset, with_encoders


def choose_preset(
    library: Library | None, asked: str | Path | None, encoders: Sequence[str], cache_dir: Path
) -> PresetChoice:
    """The library's own preset unless another is asked for, by name or as a file, which is then fetched and pinned."""
    requested = with_encoders(_requested(library, asked), encoders)
    if library and not encoders and (asked is None or requested == Preset.from_json(library.requested_preset)):
        return PresetChoice(library.preset, library.requested_preset, Preset.from_json(library.preset).analysis_key)

    from retrieval.analysis import prepare

    pinned = prepare(requested, cache_dir)
    if pinned.name not in PRESET_NAMES:
        from retrieval.rehearsal import rehearse

        rehearse(pinned, cache_dir)
    return PresetChoice(pinned.to_json(), requested.to_json(), pinned.analysis_key)


def _requested(library: Library | None, asked: str | Path | None) -> Preset:
    if isinstance(asked, Path):
        from retrieval.preset_file import read_preset

        return read_preset(asked)
    if asked or library is None:
        return load_preset(asked or "default")
    own = Preset.from_json(library.requested_preset)
    return load_preset(own.name) if own.name in PRESET_NAMES else own
