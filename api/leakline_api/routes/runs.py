"""REST: submitting runs and reading them."""

import shutil
from typing import IO, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile

from leakline.errors import InputError
from leakline_api import uploads
from leakline_api.routes import access, bodies, paging
from leakline_api.routes.access import ProjectName, RunId
from leakline_api.routes.context import Context, Service
from leakline_api.routes.schemas import Failure, History, RunDetail, RunSummary
from leakline_api.store import runs
from leakline_api.submission import ArchiveSubmission, RepositorySubmission, Submission

__all__ = ["router"]

_S = TypeVar("_S", bound=Submission)


def _failures(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Failure} for status in statuses}


def _request_body() -> dict[str, Any]:
    """FastAPI cannot derive this, as one route takes two kinds of body."""
    form = ArchiveSubmission.model_json_schema()
    archive = {"type": "string", "format": "binary", "description": "A tar.gz, tar or zip file."}
    form |= {"properties": {"archive": archive, **form["properties"]}, "required": ["archive"]}
    content = {
        "multipart/form-data": {"schema": form},
        "application/json": {"schema": RepositorySubmission.model_json_schema()},
    }
    return {"requestBody": {"required": True, "content": content}}


router = APIRouter(
    prefix="/api/v1",
    tags=["runs"],
    dependencies=[Depends(access.bearer_token)],
    responses=_failures(401, 404, 422, 503),
)


@router.post(
    "/projects/{project}/runs",
    status_code=202,
    responses=_failures(400, 413, 415),
    openapi_extra=_request_body(),
)
async def submit_run(
    project: ProjectName, request: Request, response: Response, service: Service
) -> RunDetail:
    """Queue an archive, or a commit of a repository. The first run creates the project."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        async with bodies.form(request, service.settings.limits.posted_bytes) as form:
            run = await run_in_threadpool(_add_archive, service, project, *_parse_form(form))
    elif kind == "application/json":
        submission = _validate(RepositorySubmission, await bodies.json_value(request))
        run = await run_in_threadpool(_add_repository, service, project, submission)
    else:
        raise HTTPException(
            415,
            'expected multipart/form-data with "archive", '
            'or application/json with "repository" and "commit"',
        )
    response.headers["Location"] = f"/api/v1/runs/{run.id}"
    return run


@router.get("/runs/{id}")
def get_run(run_id: RunId, service: Service) -> RunDetail:
    """A run's state and progress, and its result once it is done."""
    with service.snapshot() as session:
        return RunDetail.of(access.run_numbered(session, run_id))


@router.get("/projects/{project}/runs")
def list_runs(
    project: ProjectName,
    request: Request,
    service: Service,
    branch: paging.Branch = None,
    commit: paging.Commit = None,
    before: paging.Before = None,
    limit: paging.Limit = 50,
) -> History:
    """A project's runs, newest first, each with its verdicts and metrics."""
    with service.snapshot() as session:
        known = access.project_named(session, project)
        found = runs.history(
            session, known, branch=branch, commit=commit, before=before, limit=limit + 1
        )
        page, following = paging.split(request, found, limit)
        return History(runs=[RunSummary.of(run) for run in page], next=following)


def _parse_form(form: FormData) -> tuple[ArchiveSubmission, IO[bytes]]:
    fields: dict[str, Any] = {**form, "variants": form.getlist("variants")}
    archive = fields.pop("archive", None)
    if not isinstance(archive, UploadFile):
        raise HTTPException(422, "archive: expected a file, as in curl -F archive=@design.tar.gz")
    return _validate(ArchiveSubmission, fields), archive.file


def _validate(model: type[_S], fields: Any) -> _S:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def _add_archive(
    service: Context, project: str, submission: ArchiveSubmission, file: IO[bytes]
) -> RunDetail:
    # A trial, so that whoever posts a bad archive is told at once.
    with uploads.workspace(service.settings.scratch) as workspace:
        shutil.copyfileobj(file, workspace.file)
        try:
            recorded = workspace.unpack(submission.manifest, service.settings.limits).commit
        except InputError as error:
            status = 413 if isinstance(error, uploads.TooLargeError) else 422
            raise HTTPException(status, str(error)) from None
    submission = submission.model_copy(update={"commit": submission.commit or recorded})
    with service.database.begin() as session:
        return RunDetail.of(runs.add_archive(session, project, submission, file))


def _add_repository(service: Context, project: str, submission: RepositorySubmission) -> RunDetail:
    if not submission.is_allowed(service.settings.repositories):
        raise HTTPException(
            422, "repository: expected an https address, or one that --allow-repository allows"
        )
    with service.database.begin() as session:
        return RunDetail.of(runs.add_repository(session, project, submission))
