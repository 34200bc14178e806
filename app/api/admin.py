"""Routes that change libraries. ``app.api.guards`` has checked the token."""

import pathlib
import shutil
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from fastapi.concurrency import run_in_threadpool

from app.api import schemas
from app.api.multipart import documented, receive_files
from app.api.service import LibraryName, Running, Service
from app.errors import NotFoundError
from app.indexing import upkeep
from app.jobs.ingest import Ingest, accept, check_room, job_dir
from app.store import jobs, libraries
from app.store.catalogue import View
from retrieval.preset import PRESET_NAMES, load_preset

router = APIRouter(prefix="/v1/admin", tags=["admin"])

_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_BODY = documented(
    [], files=_FILES | {"description": "Audio files or zip archives."}, labels=_FILES | {"description": "Label files."}
)
_PRESET = Query(description="By default the library keeps its own.", json_schema_extra={"enum": [*PRESET_NAMES]})


@asynccontextmanager
async def staged_job(service: Service) -> AsyncIterator[tuple[str, pathlib.Path]]:
    """The id and folder of a job that is being received. The folder goes if the job is refused."""
    await run_in_threadpool(check_room, service.store)
    uid = uuid.uuid4().hex
    staging = job_dir(service.settings, uid)
    staging.mkdir(parents=True)
    try:
        yield uid, staging
    except Exception:
        await run_in_threadpool(shutil.rmtree, staging, ignore_errors=True)
        raise
    service.jobs.wake()


@router.post("/libraries/{library}/ingest", status_code=202, response_model=schemas.Accepted, openapi_extra=_BODY)
async def ingest(
    request: Request,
    service: Running,
    library: LibraryName,
    preset: Annotated[str | None, _PRESET] = None,
    columns: Annotated[str | None, Query(description="The label file's columns, as in `file=clip,label=call`.")] = None,
    labels_from_folders: Annotated[bool, Query(description="Label each sound with its folder's name.")] = False,
    replace: Annotated[bool, Query(description="Overwrite earlier uploads of the same name.")] = False,
    folder: Annotated[str | None, Query(description="A folder on the server, instead of `files`.")] = None,
) -> View:
    """Add sounds or labels in a background job, creating the library if needed."""
    libraries.check_name(library)
    if preset is not None:
        load_preset(preset)
    async with staged_job(service) as (uid, staging):
        parts = await receive_files(
            request, staging, fields=["files", "labels"], most=service.settings.max_upload_files
        )
        files, label_files = ([(file.name, file.path.name) for file in parts[field]] for field in ("files", "labels"))
        wanted = Ingest(files, label_files, folder, columns, labels_from_folders, preset, replace)
        await run_in_threadpool(accept, service.store, uid, library, wanted)
    return {"id": uid}


@router.get("/jobs/{id}", response_model=schemas.Job)
def get_job(service: Running, uid: Annotated[str, Path(alias="id")]) -> View:
    """A job's state and progress and, once it has ended, its report or error."""
    with service.store.read() as db:
        job = jobs.get(db, uid)
    return vars(job) | {"id": job.uid, "progress": vars(job)}


@router.delete("/libraries/{library}", status_code=204)
def delete_library(service: Running, library: LibraryName) -> None:
    """Delete a library with its labels, uploads and unfinished jobs. Files in indexed folders are never touched."""
    had_jobs = service.jobs.cancel(library)
    try:
        upkeep.delete_library(service.store, library)
    except NotFoundError:
        if not had_jobs:
            raise
    service.searcher.forget(library)
