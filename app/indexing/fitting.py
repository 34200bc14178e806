"""Keep a library's model, a derived file, in step with the store."""

import shutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from app.errors import ConflictError
from app.settings import Settings
from app.store import libraries, predictions
from app.store.database import Store
from app.store.libraries import Library
from retrieval.preset import Preset

if TYPE_CHECKING:
    from app.indexing.modelling import Made

OUTDATED = (
    "was analysed by another release; index its folder again or, if it has only uploads, "
    "send an ingest with its preset and no files"
)


def model_path(store: Store, library: Library) -> Path | None:
    """The published model, if it is there and this release can read it. It may lag behind the library."""
    if library.model_file is None or library.model_preset is None:
        return None
    path = store.library_dir(library.uid) / library.model_file
    return path if library.model_key == Preset.from_json(library.model_preset).model_key and path.exists() else None


def needs_fit(store: Store, library: Library) -> bool:
    if library.model_revision != library.revision:
        return True
    return library.model_file is not None and model_path(store, library) is None


def refit(store: Store, name: str, *, wait: bool = True) -> None:
    """Fit the library if it needs it. Without ``wait``, leave it to another process that is already fitting."""
    try:
        lock = store.lock("fit", name).acquire(blocking=wait)
    except Timeout:
        return
    with lock:
        while True:
            with store.read() as db:
                library = libraries.find(db, name)
                if library is None or not needs_fit(store, library):
                    return
                if Preset.from_json(library.preset).analysis_key != library.analysis_key:
                    raise ConflictError(f"the library {name!r} {OUTDATED}")
                from app.indexing.modelling import make_model

                made = make_model(db, library, store.library_dir(library.uid), model_path(store, library))
            _publish(store, library, made)
            if made.complete:
                return


def _publish(store: Store, library: Library, made: "Made") -> None:
    folder, key = store.library_dir(library.uid), Preset.from_json(library.preset).model_key
    fitted_to = library if made.complete else replace(library, revision=library.model_revision or 0)
    with store.write() as db:
        published = libraries.publish_model(
            db, fitted_to, file=made.file, key=key, accuracy=made.accuracy, tested=made.tested
        )
        predictions.publish(db, library, made.predicted, others_stand=made.amends is not None)
    if not published:  # The library was deleted meanwhile.
        shutil.rmtree(folder, ignore_errors=True)
    for path in folder.glob("*"):  # Older models, and what a killed fit left.
        if path.is_file() and path.name not in (made.file, made.amends):
            path.unlink(missing_ok=True)


def warm_up() -> None:
    """Pay for the imports of a fit, which take about as long as the fit itself, before a label has to."""
    for module in ("app.indexing.modelling", "scipy.linalg", "scipy.optimize", "sklearn.ensemble"):
        import_module(module)


def refit_elsewhere(settings: Settings, name: str) -> None:
    """``refit`` as a worker's task."""
    with Store(settings) as store:
        refit(store, name)
