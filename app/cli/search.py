"""``soundalike search``."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli import options
from app.cli.output import say, show, show_json, show_table
from app.cli.searcher import label_cell, local_searcher
from app.errors import AudioError, NotFoundError, TooLargeError
from app.paths import as_prefix, shown
from retrieval.types import Category

if TYPE_CHECKING:
    from app.searching import Options
    from app.store.database import Store

_LARGEST_ID = 2**63 - 1


def _seconds(help: str) -> Any:
    return typer.Option(metavar="SECONDS", help=help)


def _sounds(help: str) -> Any:
    return typer.Option(metavar="ID", min=0, max=_LARGEST_ID, help=f"{help} Repeatable.")


def search(
    clips: Annotated[list[Path] | None, typer.Argument(metavar="[CLIP]...", help="One or more examples.")] = None,
    batch: Annotated[bool, typer.Option("--batch", help="Search with each CLIP, or file in a folder, apart.")] = False,
    like: Annotated[list[int] | None, _sounds("More like this sound.")] = None,
    unlike: Annotated[list[int] | None, _sounds("Less like this sound.")] = None,
    keywords: Annotated[str | None, typer.Option(metavar="WORDS", help="In names, labels and descriptions.")] = None,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="A description. Needs --encoder clap.")] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this label. Repeatable.")] = None,
    category: Annotated[Category | None, typer.Option(help="Only this category.")] = None,
    folder: Annotated[str | None, typer.Option(metavar="PATH", help="Only under this folder of the library.")] = None,
    min_duration: Annotated[float | None, _seconds("Only sounds at least this long.")] = None,
    max_duration: Annotated[float | None, _seconds("Only sounds at most this long.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many results.")] = 20,
    start: Annotated[float | None, _seconds("Use the first example from here.")] = None,
    end: Annotated[float | None, _seconds("Use the first example up to here.")] = None,
    hits: Annotated[Literal["best", "all"], typer.Option(help="The best place in each sound, or every one.")] = "best",
    form: Annotated[Literal["csv", "raven", "audacity"] | None, typer.Option("--format", help="Print a file.")] = None,
    library: options.Library = "default",
    as_json: options.AsJson = False,
) -> None:
    """Find the sounds most like some clips, other sounds, keywords or a description. Needs no server."""
    clips = clips or []
    if batch and (not clips or text is not None or form not in (None, "csv")):
        raise typer.BadParameter("--batch takes clips or folders, and prints a table, --json or --format csv")
    if (clips and text is not None) or not (clips or like or keywords is not None or text is not None):
        raise typer.BadParameter('give either a CLIP or --text "a description"; or else --like or --keywords')
    if (start, end) != (None, None) and not (clips or (like and text is None)):
        raise typer.BadParameter("--start and --end choose a part of a CLIP or of the first --like, never of --text")
    if form and as_json:
        raise typer.BadParameter("give either --json or --format")
    for clip in clips:
        if not (clip.is_file() or (batch and clip.is_dir())):
            raise NotFoundError(f"{shown(clip)} is not a file" if clip.exists() else f"{shown(clip)} does not exist")

    from app.results import DOWNLOADS, batch_csv
    from app.roster import Filter
    from app.searching import Options

    wanted = Filter(tuple(label or ()), category, folder, min_duration, max_duration)
    chosen = Options(limit, hits == "all", start, end, like or (), unlike or (), keywords, wanted)
    with options.open_store() as store:
        answer = _each(store, library, chosen, clips) if batch else _one(store, library, chosen, clips, text)
    if as_json:
        show_json(answer)
    elif form:
        sys.stdout.buffer.write(batch_csv(answer["queries"]) if batch else DOWNLOADS[form].write(answer["results"]))
    else:
        for each in answer.get("queries", [answer]):
            _show(each)


def _one(store: "Store", library: str, chosen: "Options", clips: Sequence[Path], text: str | None) -> dict[str, Any]:
    def naming_the_clip(function: Any, *args: Any) -> Any:
        try:
            return function(*args)
        except AudioError as error:
            raise AudioError(f"{shown(next(arg for arg in args if isinstance(arg, Path)))}: {error}") from error

    return local_searcher(store, run=naming_the_clip).find(library, chosen, files=clips, text=text)


def _each(store: "Store", library: str, chosen: "Options", clips: Sequence[Path]) -> dict[str, Any]:
    """Search on all cores. An unusable clip is reported, and stops nothing."""
    from concurrent.futures import ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    from app.errors import WorkerError
    from app.indexing.scan import scan
    from app.workers.pool import LocalPool

    settings = store.settings
    files = [
        Path(file)
        for clip in clips
        for file in (scan(as_prefix(clip), avoid=settings.data_dir).files if clip.is_dir() else [clip])
    ]
    with (
        threadpool_limits(1),
        ThreadPoolExecutor(2 * settings.processes) as threads,
        LocalPool(settings.processes, stall_seconds=settings.stall_seconds) as pool,
    ):
        searcher = local_searcher(store, run=lambda function, *args: pool.submit(function, *args).result())
        searcher.loaded(library)

        def ask(file: Path) -> dict[str, Any]:
            try:
                return {"clip": shown(file), **searcher.by_file(library, file, chosen)}
            except (AudioError, TooLargeError, WorkerError, OSError) as error:
                return {"clip": shown(file), "reason": str(error)}

        answers = list(threads.map(ask, files))
    skipped = [{"path": answer["clip"], "reason": answer["reason"]} for answer in answers if "reason" in answer]
    for problem in skipped:
        say(f"skipped: {problem['path']}: {problem['reason']}")
    if len(skipped) == len(answers):
        raise AudioError("there is no usable clip to search with")
    return {"queries": [answer for answer in answers if "reason" not in answer], "skipped": skipped}


def _show(answer: dict[str, Any]) -> None:
    if category := answer["query"]["category"]:
        likely = ", ".join(f"{item['label']} {item['probability']:.0%}" for item in answer["query"]["labels"][:3])
        show(f"{answer.get('clip', 'query')}: {category}" + (f"; {likely}" if likely else ""))
    rows = [
        (f"{hit['score']:.3f}", f"{hit['start']:.1f}-{hit['end']:.1f}", label_cell(hit), hit["id"], hit["path"])
        for hit in answer["results"]
    ]
    show_table(("score", "seconds", "label", "id", "path"), rows)
