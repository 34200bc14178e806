"""``soundalike search``."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli import options
from app.cli.output import say, show, show_json, show_table
from app.errors import AudioError, NotFoundError
from app.paths import shown


def search(
    clip: Annotated[Path | None, typer.Argument(metavar="[CLIP]", help="An audio file to search with.")] = None,
    text: Annotated[str | None, typer.Option(metavar="WORDS", help="A description. Needs --encoder clap.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many results.")] = 20,
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="Use the clip from here.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Use the clip up to here.")] = None,
    hits: Annotated[Literal["best", "all"], typer.Option(help="The best place in each sound, or every one.")] = "best",
    library: options.Library = "default",
    as_json: options.AsJson = False,
) -> None:
    """Find the sounds most like a clip or a description. Needs no server."""
    if (clip is None) == (text is None):
        raise typer.BadParameter('give either a CLIP or --text "a description", in quotes')
    if clip is None and (start, end) != (None, None):
        raise typer.BadParameter("--start and --end choose a part of a CLIP, and do not go with --text")
    if clip and not clip.is_file():
        raise NotFoundError(f"{shown(clip)} is not a file" if clip.exists() else f"{shown(clip)} does not exist")

    from app.indexing.fitting import refit
    from app.searching import Options, Searcher

    with options.open_store() as store:

        def refit_here(name: str, *, wait: bool) -> None:
            say("fitting")
            refit(store, name, wait=wait)

        searcher = Searcher(store, run=lambda function, *args: function(*args), refit=refit_here)
        chosen = Options(limit, hits == "all", start, end)
        if clip is None:
            answer = searcher.by_text(library, text or "", chosen)
        else:
            try:
                answer = searcher.by_file(library, clip, chosen)
            except AudioError as error:
                raise AudioError(f"{shown(clip)}: {error}") from error
    if as_json:
        show_json(answer)
        return
    query = answer["query"]
    likely = ", ".join(f"{item['label']} {item['probability']:.0%}" for item in query["labels"][:3])
    show(f"query: {query['category']}" + (f"; {likely}" if likely else ""))
    rows = [(f"{r['score']:.3f}", f"{r['start']:.1f}-{r['end']:.1f}", _label(r), r["path"]) for r in answer["results"]]
    show_table(("score", "seconds", "label", "path"), rows)


def _label(result: dict[str, Any]) -> str:
    if result["label_source"] == "predicted":
        return f"{result['label']}? {result['confidence']:.0%}"
    return result["label"] or "-"
