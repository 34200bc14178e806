"""``soundalike index``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import options
from app.cli.output import progress_display, show, show_json, show_problems
from app.errors import InvalidInputError
from app.paths import real_path

_PROBLEMS_SHOWN = 10


def index(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of sounds, with its subfolders.")],
    labels: options.Labels = None,
    columns: options.Columns = None,
    labels_from_folders: options.FromFolders = False,
    preset: options.Preset = None,
    encoders: options.Encoders = None,
    library: options.Library = "default",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Analyse on this Dask cluster, which must share the folder.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Add a folder to a library, or bring it up to date."""
    from app.indexing import indexer
    from app.indexing.labelling import FOLDER_NAMES, label_file
    from app.indexing.report import NoAudioError
    from app.labels.read import Columns
    from app.settings import load_settings
    from app.store.database import Store

    if columns and not labels:
        raise InvalidInputError("--columns describes a label file; name one with --labels")
    sources = [label_file(path, Columns.parse(columns) if columns else None) for path in labels or ()]
    order = indexer.Order(
        library,
        folder=real_path(folder),
        labels=sources + [FOLDER_NAMES] * labels_from_folders,
        preset=options.preset_source(preset),
        encoders=encoders or (),
    )
    settings = load_settings()
    if scheduler is not None:
        settings = settings.model_copy(update={"scheduler": scheduler})
    try:
        with Store(settings) as store, progress_display() as progress:
            report = indexer.index(store, order, progress)
    except NoAudioError as error:
        if error.report.skipped or error.report.missing:
            _show(error.report.as_json(), as_json, most=None)
        raise
    _show(report.as_json(), as_json, most=_PROBLEMS_SHOWN)


def _show(report: dict[str, Any], as_json: bool, *, most: int | None) -> None:
    if as_json:
        show_json(report)
        return
    show_problems(report, most=most)
    counts = [f"{report[key]} {key}" for key in ("added", "unchanged", "moved", "missing")]
    show(", ".join([*counts, f"{len(report['skipped'])} skipped"]))
