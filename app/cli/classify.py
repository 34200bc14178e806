"""``soundalike classify``."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli import options
from app.cli.output import say, show, show_json, show_table
from app.cli.searcher import call_here, local_searcher
from app.errors import AudioError, NotFoundError
from app.paths import shown


def classify(
    clip: Annotated[Path, typer.Argument(metavar="CLIP", help="An audio file, short or long.")],
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="Use the clip from here.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Use the clip up to here.")] = None,
    threshold: Annotated[float, typer.Option(metavar="SCORE", help="The least score of a stretch, up to 1.")] = 0.5,
    form: Annotated[
        Literal["audacity", "raven"] | None, typer.Option("--format", help="Print the timeline as a label file.")
    ] = None,
    library: options.Library = "default",
    as_json: options.AsJson = False,
) -> None:
    """Label a clip from a library's labels, as a whole and along a timeline. Needs no server."""
    if form and as_json:
        raise typer.BadParameter("give either --format or --json")
    if not clip.is_file():
        raise NotFoundError(f"{shown(clip)} is not a file" if clip.exists() else f"{shown(clip)} does not exist")

    from app.classifying import Classifier, exported

    with options.open_store() as store:
        classifier = Classifier(store, local_searcher(store), run=call_here)
        try:
            answer = classifier.classify(library, clip, start=start, end=end, threshold=threshold)
        except AudioError as error:
            raise AudioError(f"{shown(clip)}: {error}") from error
    if as_json:
        show_json(answer)
        return
    for warning in answer["warnings"]:
        say(f"warning: {warning}")
    if form:
        sys.stdout.buffer.write(exported(answer, form).encode())  # Label files are UTF-8, whatever the terminal is.
        return
    likely = ", ".join(f"{item['label']} {item['probability']:.0%}" for item in answer["labels"][:3])
    show(f"clip: {answer['category']}; {likely or 'unknown'}")
    rows = [(f"{it['start']:.2f}", f"{it['end']:.2f}", f"{it['score']:.2f}", it["label"]) for it in answer["timeline"]]
    if rows:
        show_table(("start", "end", "score", "label"), rows)
    else:
        show(f"no stretch scores {threshold:g} or more")
