"""``soundalike evaluate``: measure quality on a labelled set."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import options
from app.cli.output import progress_display, say, show, show_json, show_table
from app.errors import InvalidInputError

if TYPE_CHECKING:
    from app.client import Client

evaluate = typer.Typer(help="Measure quality on a labelled set.", no_args_is_help=True)

_WARNINGS_SHOWN = 10

Sounds = Annotated[Path, typer.Argument(help="The sounds.")]
Truth = Annotated[Path, typer.Option(metavar="FILE", help="Their true classes, with a fold column if they have folds.")]


@evaluate.command()
def retrieval(
    folder: Sounds,
    labels: Truth,
    columns: options.Columns = None,
    url: Annotated[str | None, typer.Option(help="A running service. By default a temporary one is started.")] = None,
    token: Annotated[str | None, typer.Option(help="The admin token of the service at --url.")] = None,
    unlabelled: Annotated[str, typer.Option(help="Percentages of each class to hide the labels of.")] = "10,50,90,100",
    unlabelled_classes: Annotated[float, typer.Option(help="Percentage of classes to leave with no labels.")] = 0,
    folds: Annotated[str | None, typer.Option(help="The query folds, as in 1,2,3. By default all.")] = None,
    seed: Annotated[int, typer.Option(help="Decides which labels are hidden.")] = 0,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="default, offline or thesis.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw precision and recall curves.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Hide some labels, search each fold in the others, and print the bull's-eye score, mAP and precision at 10."""
    from app.evaluation import output
    from app.evaluation.dataset import load_set
    from app.evaluation.protocol import trials
    from app.evaluation.runner import Runner
    from app.evaluation.scoring import summarise
    from app.labels.read import Columns

    shares = _percentages(unlabelled)
    if isinstance(options.preset_source(preset), Path):
        raise InvalidInputError("evaluation runs over HTTP, which takes a preset by name, not as a file")
    if plot:
        output.check_plot(plot)
    labelled = load_set(folder, labels, columns=Columns.parse(columns or ""), seed=seed)
    query_folds = None if folds is None else _listed(folds)
    planned = trials(labelled, unlabelled=shares, folds=query_folds, unlabelled_classes=unlabelled_classes, seed=seed)

    warnings = dict.fromkeys(labelled.warnings)
    with _exit_on_termination(), _connect(url, token) as client:
        runner = Runner(client, preset=preset, warn=lambda name, reason: warnings.setdefault((name, reason)))
        try:
            with progress_display() as progress:
                scorers = runner.run(planned, progress=progress)
        finally:
            _warn(list(warnings), runner.leftovers if url else [])
    summaries = summarise(scorers)
    if as_json:
        show_json(output.as_json(summaries, warnings))
    else:
        show_table(*output.as_table(summaries))
        if any(summary.methods for summary in summaries):
            show("")
            show_table(*output.methods_table(summaries))
    if plot:
        output.plot(summaries, plot)


def _list_systems(wanted: bool) -> None:
    if wanted:
        from retrieval.systems.table import summaries

        show_table(["system", "what it is"], summaries().items())
        raise typer.Exit


@evaluate.command()
def classification(
    folder: Sounds,
    labels: Truth,
    system: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The system; 'default' if none is named. Repeatable.")
    ] = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A system to compare it with for significance. Repeatable.")
    ] = None,
    classes: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Use only these classes, as in dog,rain. Repeatable.")
    ] = None,
    columns: options.Columns = None,
    folds: Annotated[str | None, typer.Option(help="The test folds, as in 1,2,3. By default all.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the folds, if the label file has none.")] = 0,
    as_json: options.AsJson = False,
    _: Annotated[
        bool, typer.Option("--list", callback=_list_systems, is_eager=True, help="List the systems and exit.")
    ] = False,
) -> None:
    """Train on all folds but one and classify that one, in turn. Print accuracy, the confusion matrix and time."""
    from app.evaluation.classification import output
    from app.evaluation.classification.runner import cross_validate, only_classes
    from app.evaluation.dataset import load_set
    from app.labels.read import Columns
    from app.settings import load_settings
    from retrieval.systems.table import load_system

    systems = {name: load_system(name) for name in [*(system or ["default"]), *(against or [])]}
    labelled = load_set(folder, labels, columns=Columns.parse(columns or ""), seed=seed)
    if classes:
        labelled = only_classes(labelled, classes)
    test_folds = None if folds is None else _listed(folds)
    with progress_display() as progress:
        evaluation = cross_validate(labelled, systems, load_settings(), folds=test_folds, seed=seed, progress=progress)
    _warn(evaluation.warnings, [])
    if as_json:
        show_json(output.as_json(evaluation))
        return
    for number, table in enumerate(output.as_tables(evaluation.outcomes)):
        if number:
            show("")
        show_table(*table)


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()] or [text]


def _percentages(text: str) -> list[float]:
    try:
        return [float(part.removesuffix("%")) for part in _listed(text)]
    except ValueError:
        raise InvalidInputError(f"--unlabelled takes percentages such as 10,50,90, not {text!r}") from None


@contextmanager
def _connect(url: str | None, token: str | None) -> Iterator["Client"]:
    from app.client import Client
    from app.evaluation.service import temporary_service

    if url is None:
        with temporary_service() as service, Client(service.url, token=service.token) as client:
            yield client
    else:
        with Client(url, token=token or _own_token(url)) as client:
            client.check_health()
            yield client


def _own_token(url: str) -> str:
    """The configured token, or the one in the data folder, which is never sent to another machine."""
    from app.client import is_local
    from app.settings import load_settings
    from app.tokens import token

    settings = load_settings()
    if settings.admin_token or (is_local(url) and settings.data_dir.is_dir()):
        return token(settings, "admin")
    raise InvalidInputError("--url needs the service's admin token: give --token or set SOUNDALIKE_ADMIN_TOKEN")


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Let ``kill`` and a closed terminal unwind the stack as Ctrl-C does, so that the libraries are removed."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _warn(warnings: list[tuple[str, str]], leftovers: list[str]) -> None:
    lines = [f"{name}: {reason}" for name, reason in warnings[:_WARNINGS_SHOWN]]
    if len(warnings) > _WARNINGS_SHOWN:
        lines.append(f"and {len(warnings) - _WARNINGS_SHOWN} more, which --json lists")
    for line in lines + [f"the library {library} could not be removed from the service" for library in leftovers]:
        say(f"warning: {line}")
