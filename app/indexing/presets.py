"""Which preset a run uses."""

from collections.abc import Sequence
from pathlib import Path

from app.store.libraries import Library, PresetChoice
from retrieval.preset import Preset, load_preset


def choose_preset(library: Library | None, name: str | None, encoders: Sequence[str], cache_dir: Path) -> PresetChoice:
    """The library's own preset unless another is asked for, which is then fetched and pinned."""
    own = Preset.from_json(library.preset) if library else None
    if library and own and not encoders and (name is None or load_preset(name).to_json() == library.requested_preset):
        return PresetChoice(library.preset, library.requested_preset, own.analysis_key)

    requested = load_preset(name or (own.name if own else "default"), encoders)
    from retrieval.analysis import prepare

    pinned = prepare(requested, cache_dir)
    return PresetChoice(pinned.to_json(), requested.to_json(), pinned.analysis_key)
