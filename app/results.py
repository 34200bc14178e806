"""Search results as files for other programs."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple, TypeAlias

from app.labels.spreadsheet import write_csv
from app.labels.write import Stretch, audacity, raven_across
from app.store.catalogue import View

Format: TypeAlias = Literal["json", "csv", "raven", "audacity"]

_COLUMNS = ("path", "score", "start", "end", "label", "label_source", "confidence", "duration", "category", "id")


class Download(NamedTuple):
    name: str
    media_type: str
    write: Callable[[Sequence[View]], bytes]


def _csv(results: Sequence[View]) -> bytes:
    return write_csv(_COLUMNS, map(itemgetter(*_COLUMNS), results))


def batch_csv(answers: Sequence[View]) -> bytes:
    """The results of several queries, each row headed by its query's ``clip``."""
    rows = ((answer["clip"], *itemgetter(*_COLUMNS)(hit)) for answer in answers for hit in answer["results"])
    return write_csv(("query", *_COLUMNS), rows)


def _raven(results: Sequence[View]) -> bytes:
    hits = [(hit["path"], hit["duration"], hit["score"], _stretch(hit, hit["label"] or "")) for hit in results]
    return raven_across(hits).encode()


def _audacity(results: Sequence[View]) -> bytes:
    """A label track belongs to one recording, so where there are several, each label says which."""
    several = len({hit["id"] for hit in results}) > 1
    texts = ([hit["path"] * several, hit["label"], f"{hit['score']:.3f}"] for hit in results)
    return audacity(
        _stretch(hit, " ".join(filter(None, text))) for hit, text in zip(results, texts, strict=True)
    ).encode()


def _stretch(hit: View, text: str) -> Stretch:
    return Stretch(hit["start"], hit["end"], text)


DOWNLOADS: Mapping[str, Download] = {
    "csv": Download("results.csv", "text/csv", _csv),
    "raven": Download("results.selections.txt", "text/plain", _raven),
    "audacity": Download("results.labels.txt", "text/plain", _audacity),
}
