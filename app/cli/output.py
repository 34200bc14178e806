"""Writing to a terminal. Users' names and labels are printed as text, never as markup or control codes."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from app.indexing.report import Progress

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LINE_SECONDS = 5


def plain(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(plain(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def show(text: str) -> None:
    """Print one line of a result."""
    _write(text, sys.stdout)


def say(text: str) -> None:
    """Print one line of progress or advice."""
    _write(text, sys.stderr)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[plain(str(cell)) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_problems(report: Mapping[str, Any], *, most: int | None = None) -> None:
    for key, word in (("skipped", "skipped"), ("warnings", "warning")):
        for problem in report[key][:most]:
            show(f"{word}: {problem['path']}: {problem['reason']}")
        if most is not None and len(report[key]) > most:
            show(f"{word}: {len(report[key]) - most} more, which `soundalike report` lists")


@contextmanager
def progress_display() -> Iterator["Progress"]:
    """A bar on a terminal and occasional lines elsewhere. A run with nothing to do shows neither."""
    bar: Bar | None = None
    last_stage, last_time = "scanning", time.monotonic()

    def update(stage: str, done: int, total: int) -> None:
        nonlocal bar, last_stage, last_time
        if stage == "scanning":
            return
        if sys.stderr.isatty():
            bar = bar or cleanup.enter_context(_bar())
            bar.update(bar.task_ids[0], description=stage, completed=done, total=total or None)
        elif stage != last_stage or time.monotonic() - last_time > _LINE_SECONDS:
            last_stage, last_time = stage, time.monotonic()
            say(f"{stage}: {done} of {total} files" if stage == "analysing" else stage)

    with ExitStack() as cleanup:
        yield update


def _bar() -> "Bar":
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(
        progress.SpinnerColumn(),
        "{task.description}",
        *columns,
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    )
    bar.add_task("")
    return bar
