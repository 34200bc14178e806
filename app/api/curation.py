"""Routes that change labels, and the one that exports them. Every change starts a refit in the background."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api import schemas
from app.api.browse import FileAnswer
from app.api.media import Scratch
from app.api.service import LibraryName, Running, Service, SoundId
from app.labels.exported import LabelExport
from app.store import curation, libraries
from app.store.catalogue import View
from app.store.export import export_labels

T = TypeVar("T")

router = APIRouter(prefix="/v1", tags=["labels"])

_MEDIA_TYPES = {"csv": "text/csv", "json": "application/json"}


class Rejection(BaseModel):
    label: str = Field(examples=["door"])


class Renaming(BaseModel):
    label: str = Field(examples=["door"])
    to: str = Field(description="A label that exists already merges the two.", examples=["door slam"])


class Renamed(BaseModel):
    changed: int = Field(description="How many sounds had been given the label.", examples=[4])


class Undone(BaseModel):
    undone: str = Field(examples=["labelled doors/slam 03.wav as 'door'"])
    sound: int | None = Field(description="Null if it was a renaming.", examples=[17])


@router.put("/admin/libraries/{library}/sounds/{id}/label", response_model=schemas.SoundDetail)
def set_label(service: Running, library: LibraryName, sound_id: SoundId, body: schemas.NewLabel) -> View:
    """Set or confirm the label of a whole sound. No label file overrides it."""
    return _change(service, library, curation.set_label, sound_id, body.label)


@router.post("/admin/libraries/{library}/sounds/{id}/reject", response_model=schemas.SoundDetail)
def reject_label(service: Running, library: LibraryName, sound_id: SoundId, body: Rejection) -> View:
    """Never predict this label for this sound."""
    return _change(service, library, curation.reject, sound_id, body.label)


@router.post("/admin/libraries/{library}/labels/rename")
def rename_label(service: Running, library: LibraryName, body: Renaming) -> Renamed:
    """Rename a label, or merge it into another. Importing its label file again does not bring it back."""
    return Renamed(changed=_change(service, library, curation.rename, body.label, body.to))


@router.post("/admin/libraries/{library}/undo", response_model=Undone)
def undo(service: Running, library: LibraryName) -> View:
    """Take back the latest label, rejection or renaming. 409 if there is none."""
    return _change(service, library, curation.undo)


@router.get("/libraries/{library}/labels", responses={200: {"model": LabelExport, "content": {"text/csv": {}}}})
def get_labels(
    service: Running,
    library: LibraryName,
    scratch: Scratch,
    form: Annotated[Literal["json", "csv"], Query(alias="format")] = "json",
) -> Response:
    """Every sound's labels, given and predicted kept apart, as a label file that imports again unchanged."""
    # By way of a file, so that a slow download holds neither memory nor a connection to the database.
    with service.store.read() as db, (scratch / "labels").open("wb") as file:
        file.writelines(export_labels(db, libraries.get(db, library), form))
    headers = attachment(f"{library}-labels.{form}")
    return FileAnswer(scratch / "labels", media_type=_MEDIA_TYPES[form], headers=headers)


def attachment(name: str) -> dict[str, str]:
    """The headers that make a browser save an answer under this name."""
    value = f'filename="{name}"' if quote(name) == name else f"filename*=utf-8''{quote(name)}"
    return {"Content-Disposition": f"attachment; {value}", "Cache-Control": "no-store"}


def _change(service: Service, library: str, change: Callable[..., T], *args: Any) -> T:
    with service.store.write() as db:
        answer = change(db, libraries.get(db, library), *args)
    service.refitter.request(library, wait=False)
    return answer
