"""The queue of ingest jobs. A job stays ``running`` if its server dies, until another server takes it up."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, insert, select, update

from app.errors import NotFoundError, SoundalikeError
from app.store.schema import jobs

State = Literal["queued", "running", "done", "failed"]

_UNFINISHED = jobs.c.state.in_(["queued", "running"])


@dataclass(frozen=True)
class Job:
    id: int
    uid: str
    library: str
    state: State
    request: dict[str, Any]
    stage: str
    done: int
    total: int
    report: dict[str, Any] | None
    error: dict[str, str] | None


def add(db: Connection, uid: str, library: str, request: dict[str, Any]) -> None:
    waiting = {"state": "queued", "stage": "waiting", "done": 0, "total": 0}
    db.execute(insert(jobs).values(uid=uid, library=library, request=request, **waiting))


def get(db: Connection, uid: str) -> Job:
    row = db.execute(select(jobs).where(jobs.c.uid == uid)).first() if uid.isalnum() else None
    if row is None:
        raise NotFoundError(f"there is no job {uid!r}")
    return Job(**row._mapping)


def unfinished(db: Connection) -> dict[str, str]:
    """The library of each queued or running job, by job, oldest first."""
    rows = db.execute(select(*jobs.c["uid", "library"]).where(_UNFINISHED).order_by(jobs.c.id))
    return dict(rows.all())


def advance(db: Connection, uid: str, stage: str, done: int, total: int) -> bool:
    """Record progress. False if the job has ended."""
    return _change(db, uid, state="running", stage=stage, done=done, total=total)


def finish(db: Connection, uid: str, *, report: dict[str, Any] | None, error: SoundalikeError | None) -> None:
    failure = {"code": error.code, "message": str(error)} if error else None
    state = "failed" if error else "done"
    _change(db, uid, state=state, stage="finished", report=report, error=failure)


def _change(db: Connection, uid: str, **values: Any) -> bool:
    return bool(db.execute(update(jobs).where(jobs.c.uid == uid, _UNFINISHED).values(values)).rowcount)
