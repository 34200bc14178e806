"""Make a library's next model file: by fitting it in full or, if it is large, by amending the last fit."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Connection
from threadpoolctl import threadpool_limits

from app.paths import written_atomically
from app.store.inventory import Inventory
from app.store.libraries import Library
from retrieval.errors import RetrievalError
from retrieval.fit import amend, fit
from retrieval.model import LibraryModel
from retrieval.preset import Preset
from retrieval.types import Prediction

MOST_AMENDED_WINDOWS, MOST_AMENDED_SHARE = 20_000, 0.2
"""Once more than this has been added or removed since the last fit, there is another."""


@dataclass(frozen=True)
class Made:
    file: str | None = None
    """None if the library has no sounds."""
    predicted: Mapping[int, Prediction] = field(default_factory=dict)
    accuracy: float | None = None
    tested: int = 0
    amends: str | None = None
    """The file of the fit that it adds to. Its predictions are then those of the added sounds only."""
    complete: bool = True
    """False if it has the new sounds but has yet to learn from new labels."""


def make_model(db: Connection, library: Library, folder: Path, published: Path | None) -> Made:
    """Write the next model into ``folder``, beside the one that is ``published``."""
    inventory, preset = Inventory(db, library), Preset.from_json(library.preset)
    if not len(inventory):
        return Made()
    folder.mkdir(parents=True, exist_ok=True)
    # BLAS threads wait by spinning, which makes a fit several times slower on a machine that is busy with anything
    # else. One thread also gives the same model on any number of cores.
    with threadpool_limits(1):
        if published and library.model_key == preset.model_key and (made := _amend(preset, inventory, published)):
            return made
        model, predicted = fit(preset, inventory.sounds(), scratch=folder)
    file = f"model-{uuid.uuid4().hex}.safetensors"
    _write(folder / file, replace(model, lessons=inventory.lessons()).save)
    return Made(file, predicted, model.accuracy, model.tested)


def _amend(preset: Preset, inventory: Inventory, published: Path) -> Made | None:
    """None if only a full fit will do."""
    try:
        model = LibraryModel.load(published)
    except (FileNotFoundError, RetrievalError):
        return None
    fitted = model.shelves[0]
    if fitted.shortcuts is None:
        return None
    kept = np.isin(fitted.keys, inventory.ids)
    by_id = np.argsort(inventory.ids)
    positions = by_id[np.searchsorted(inventory.ids[by_id], fitted.keys[kept])]
    kept[kept] = same = inventory.stamps[positions] == fitted.stamps[kept]
    added = np.ones(len(inventory), bool)
    added[positions[same]] = False
    changed = inventory.windows(added) + np.diff(fitted.bounds)[~kept].sum()
    if changed > min(MOST_AMENDED_WINDOWS, MOST_AMENDED_SHARE * len(fitted)):
        return None
    complete = inventory.lessons() == model.lessons
    if not complete and np.isin(inventory.ids[added], model.keys).all():  # Nothing new waits for the full fit.
        return None

    retired, folder = np.flatnonzero(~kept), published.parent
    model, predicted = amend(preset, model, inventory.sounds(added), retired=retired, scratch=folder)
    stem = published.stem.partition("+")[0]
    file, amends = f"{stem}+{uuid.uuid4().hex}.safetensors", f"{stem}.safetensors"
    _write(folder / file, partial(model.save_changes, fitted=amends))
    return Made(file, predicted, model.accuracy, model.tested, amends, complete)


def _write(path: Path, save: Callable[[Path], None]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)  # If the library was deleted meanwhile, publishing finds that out.
    with written_atomically(path) as unfinished:
        save(unfinished)
