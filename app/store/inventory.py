"""What a fit reads of a library: its present sounds, with their labels and windows."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sqlalchemy import Connection, select

from app.labels.names import label_key
from app.store import analyses as stored
from app.store import labels, predictions
from app.store.libraries import Library
from app.store.schema import analyses, sounds, windows
from app.store.streaming import streamed
from retrieval.types import Array, Label, Sound, Window
from retrieval.windows import HOP

_ROW = np.dtype([("id", np.int64), ("digest", "S64"), ("duration", np.float32)])
_TOGETHER, _BRIEF_SECONDS = 250, 60
"""The windows of so many brief sounds are fetched at once. A longer sound's are streamed."""


class Inventory:
    """Sounds are in the order of their contents' hashes, which does not depend on how they were indexed."""

    def __init__(self, db: Connection, library: Library) -> None:
        self._db, self._key, self._demand = db, library.analysis_key, library.fit_demanded_at
        present = select(*sounds.c["id", "content_hash", "duration"]).where(
            sounds.c.library_id == library.id, ~sounds.c.missing
        )
        rows = np.fromiter(map(tuple, streamed(db, present.order_by(sounds.c.path, sounds.c.id))), _ROW)
        self._rows = rows[np.argsort(rows["digest"], kind="stable")]
        self.ids: Array = self._rows["id"]
        self.stamps: Array = np.fromiter((int(digest[-15:], 16) for digest in self._rows["digest"]), np.int64)
        self._labels = {
            id_: list(dict.fromkeys(Label(label.name, label.start, label.end) for label in given))
            for id_, given in labels.of_library(db, library).items()
        }
        spelling = {label_key(name): name for name in labels.names(db, library)}
        self._rejected = {
            id_: {spelling.get(label_key(name), name) for name in names} - {x.name for x in self._labels.get(id_, ())}
            for id_, names in predictions.rejected(db, library).items()
        }

    def __len__(self) -> int:
        return len(self._rows)

    def lessons(self) -> str:
        """A digest of all that users have said of these sounds, and of the audio that they said it of."""
        digest = hashlib.sha256(f"{self._demand}".encode())
        said = np.isin(self.ids, [*self._labels, *self._rejected])
        for id_, stamp in zip(self.ids[said].tolist(), self.stamps[said].tolist(), strict=True):
            digest.update(ascii((id_, stamp, self._labels.get(id_), sorted(self._rejected.get(id_, ())))).encode())
        return digest.hexdigest()

    def windows(self, chosen: Array) -> int:
        """About how many windows the sounds that ``chosen`` marks have."""
        return int(np.maximum(1, self._rows["duration"][chosen] / HOP - 1).sum())

    def sounds(self, chosen: Array | None = None) -> Iterator[Sound]:
        """All, or those that ``chosen`` marks, one at a time."""
        positions = np.arange(len(self)) if chosen is None else np.flatnonzero(chosen)
        for first in range(0, len(positions), _TOGETHER):
            some = positions[first : first + _TOGETHER]
            rows = [(id_, digest.decode(), duration) for id_, digest, duration in self._rows[some].tolist()]
            fetched = self._fetch([digest for _, digest, duration in rows if duration <= _BRIEF_SECONDS])
            for (id_, digest, _), stamp in zip(rows, self.stamps[some].tolist(), strict=True):
                own = fetched.get(digest) or stored.windows_of(self._db, self._key, digest)
                yield Sound(id_, own, self._labels.get(id_, ()), self._rejected.get(id_, ()), stamp)

    def _fetch(self, digests: list[str]) -> dict[str, list[Window]]:
        query = (
            select(analyses.c.content_hash, *windows.c["position", "start", "end", "category", "data"])
            .join_from(analyses, windows)
            .where(analyses.c.analysis_key == self._key, analyses.c.content_hash.in_(digests))
        )
        found = defaultdict(list)
        for digest, _, *window in sorted(self._db.execute(query), key=lambda row: row[1]):
            found[digest].append(Window(*window))
        return found
