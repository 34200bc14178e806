"""Keep a library's model, a derived file, in step with the store."""

import shutil
import uuid
from importlib import import_module
from itertools import chain
from pathlib import Path

from filelock import Timeout

from app.errors import ConflictError
from app.paths import written_atomically
from app.settings import Settings
from app.store import analyses, libraries, predictions
from app.store.database import Store
from app.store.libraries import Library
from retrieval.preset import Preset
from retrieval.types import Prediction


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
        with store.read() as db:
            library = libraries.find(db, name)
            if library is None or not needs_fit(store, library):
                return
            preset = Preset.from_json(library.preset)
            if preset.analysis_key != library.analysis_key:
                raise ConflictError(f"the library {name!r} was analysed by another release; index it again")
            sounds = analyses.sounds_to_fit(db, library)
            file: str | None = None
            predicted: dict[int, Prediction] = {}
            accuracy, tested = None, 0
            if first := next(sounds, None):
                from threadpoolctl import threadpool_limits

                from retrieval.fit import fit

                # BLAS threads wait by spinning, which makes a fit several times slower on a machine that is busy with
                # anything else. One thread also gives the same model on any number of cores.
                with threadpool_limits(1):
                    model, predicted = fit(preset, chain([first], sounds))
                file = f"model-{uuid.uuid4().hex}.safetensors"
                accuracy, tested = model.accuracy, model.tested
        folder = store.library_dir(library.uid)
        if file:
            folder.mkdir(parents=True, exist_ok=True)
            with written_atomically(folder / file) as partial:
                model.save(partial)
        with store.write() as db:
            published = libraries.publish_model(
                db, library, file=file, key=preset.model_key, accuracy=accuracy, tested=tested
            )
            predictions.publish(db, library, predicted)
        if not published:  # The library was deleted meanwhile.
            shutil.rmtree(folder, ignore_errors=True)
        for path in folder.glob("*"):  # Older models, and what a killed fit left.
            if path.is_file() and path.name != file:
                path.unlink(missing_ok=True)


def warm_up() -> None:
    """Pay for the imports of a fit, which take about as long as the fit itself, before a label has to."""
    for module in ("retrieval.fit", "scipy.linalg", "scipy.optimize", "sklearn.ensemble", "threadpoolctl"):
        import_module(module)


def refit_elsewhere(settings: Settings, name: str) -> None:
    """``refit`` as a worker's task."""
    with Store(settings) as store:
        refit(store, name)
