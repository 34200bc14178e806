"""Routes that take a whole library out, and put one in."""

from collections.abc import Generator
from typing import Annotated

from anyio import CancelScope
from fastapi import APIRouter, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from app.api import schemas
from app.api.admin import staged_job
from app.api.curation import attachment
from app.api.multipart import documented, receive_files
from app.api.service import LibraryName, Running
from app.backup.restoring import check_free
from app.backup.writing import backup
from app.errors import InvalidInputError
from app.jobs.ingest import accept_restore
from app.store.catalogue import View

router = APIRouter(prefix="/v1/admin/libraries/{library}", tags=["admin"])

_BODY = documented(["file"], file={"type": "string", "format": "binary", "description": "A backup."})


class _Archive(StreamingResponse):
    """Lets go of the snapshot as soon as the download ends, however it ends."""

    def __init__(self, pieces: Generator[bytes, None, None], name: str) -> None:
        super().__init__(pieces, media_type="application/zip", headers=attachment(name))
        self._pieces = pieces

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with CancelScope(shield=True):
                await run_in_threadpool(self._pieces.close)


@router.get("/backup", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}})
def get_backup(service: Running, library: LibraryName) -> StreamingResponse:
    """One archive of the library as it is now: its labels, rejections, folders, uploads and analyses."""
    pieces = backup(service.store, library)
    next(pieces)  # Any refusal comes now, before the answer has begun.
    return _Archive(pieces, f"{library}-backup.zip")


@router.post("/restore", status_code=202, response_model=schemas.Accepted, openapi_extra=_BODY)
async def restore(
    request: Request, service: Running, library: Annotated[str, Path(description="A new name.", examples=["copy"])]
) -> View:
    """Make a new library from a backup, in a background job. 409 if the name is taken."""
    await run_in_threadpool(check_free, service.store, library)
    async with staged_job(service) as (uid, staging):
        received = (await receive_files(request, staging, fields=["file"], most=1))["file"]
        if not received:
            raise InvalidInputError("send the backup as 'file'")
        await run_in_threadpool(accept_restore, service.store, uid, library, received[0])
    return {"id": uid}
