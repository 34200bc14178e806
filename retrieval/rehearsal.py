"""Try a user's preset on a few made-up sounds, so that one that cannot work fails before hours of indexing."""

from pathlib import Path

import numpy as np

from retrieval.analysis import Analyser
from retrieval.errors import PresetError, RetrievalError
from retrieval.fit import fit
from retrieval.preset import Preset
from retrieval.search import search
from retrieval.types import Label, Sound

SOUNDS = 6


def rehearse(preset: Preset, cache: Path) -> None:
    """Analyse, fit and search with a prepared preset. Raise PresetError, naming the stage, if any of that fails."""
    stage = "analysing"
    try:
        analyser = Analyser(preset, cache)
        noise = np.random.default_rng(0).normal(0, 0.1, (SOUNDS, analyser.rate))
        signals = noise + np.sin(np.outer(np.arange(SOUNDS) % 2, np.arange(analyser.rate) / 4))
        analyses = [list(analyser.analyse([signal.astype(np.float32)])) for signal in signals]
        stage = "fitting"
        sounds = [Sound(at, windows, [Label(str(at % 2))]) for at, windows in enumerate(analyses[1:])]
        model, _ = fit(preset, sounds)
        stage = "searching"
        search(model, analyses[0], limit=1)
    except (RetrievalError, ArithmeticError, LookupError, TypeError, ValueError, MemoryError) as error:
        raise PresetError(f"preset file {preset.name}: {stage} fails: {' '.join(str(error).split())}") from error
