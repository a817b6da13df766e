"""Submitting a design, and cancelling, rerunning or accepting a run."""

from typing import IO, Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import ValidationError
from starlette.datastructures import UploadFile

from leakline.errors import InputError, storable
from leakline_api import gates, intake
from leakline_api.routes import access, bodies
from leakline_api.routes.access import ProjectName, RunId
from leakline_api.routes.context import Context, Service
from leakline_api.routes.forms import Form
from leakline_api.routes.rendering import render
from leakline_api.routes.run_pages import show_run
from leakline_api.store import runs
from leakline_api.store.models import Project, Run, Token
from leakline_api.submission import ArchiveSubmission, RepositorySubmission

__all__ = ["router"]

router = APIRouter(include_in_schema=False)

_Visitor = Annotated[Token, Depends(access.visitor_token)]

_SHARED = ("commit", "branch", "base", "manifest", "variants", "parameters")
_LONGEST_REASON = 1000


@router.get("/projects/{project}/submit")
def submit_page(project: ProjectName, service: Service) -> Response:
    known = _project(service, project)
    source = "repository" if known.repository else "archive"
    form = Form(
        {"source": source, "repository": known.repository or "", "manifest": known.manifest}
    )
    return _show(service, known, form)


@router.post("/projects/{project}/submit")
async def submit(project: ProjectName, request: Request, service: Service) -> Response:
    known = await run_in_threadpool(_project, service, project)
    try:
        async with bodies.form(
            request, service.settings.limits.posted_bytes + bodies.SMALL
        ) as data:
            form = Form.read(data, ("source", "archive", "repository", *_SHARED))
            upload = data.get("archive")
            file = upload.file if isinstance(upload, UploadFile) and upload.filename else None
            run = await run_in_threadpool(_submit, service, project, form, file)
    except HTTPException as error:
        form = Form({"source": "archive", "manifest": known.manifest}, {"archive": error.detail})
        return _show(service, known, form, error.status_code)
    return _to(run.id) if run else _show(service, known, form, 422)


@router.post("/runs/{id}/cancel")
def cancel(run_id: RunId, service: Service) -> Response:
    try:
        with service.database.begin() as session:
            runs.cancel(session, access.run_numbered(session, run_id))
    except InputError as error:
        return show_run(service, run_id, 409, refusal=str(error))
    return _to(run_id)


@router.post("/runs/{id}/rerun")
def rerun(run_id: RunId, service: Service) -> Response:
    try:
        with service.database.begin() as session:
            return _to(intake.rerun(service, session, access.run_numbered(session, run_id)).id)
    except InputError as error:
        return show_run(service, run_id, 409, refusal=str(error))


@router.post("/runs/{id}/accept")
async def accept(run_id: RunId, request: Request, service: Service, token: _Visitor) -> Response:
    async with bodies.form(request, bodies.SMALL) as data:
        reason = Form.read(data, ["reason"]).values["reason"]
        chosen = [storable(str(objection)) for objection in data.getlist("objection")]
    return await run_in_threadpool(_accept, service, run_id, token.name, reason, chosen)


def _accept(service: Context, run_id: int, by: str, reason: str, chosen: list[str]) -> Response:
    try:
        # To the gate, an empty choice would mean all.
        if not chosen:
            raise InputError("choose what to accept")
        if not 0 < len(reason) <= _LONGEST_REASON:
            raise InputError(f"give a reason, of up to {_LONGEST_REASON:,} characters")
        with service.database.begin() as session:
            run = access.run_numbered(session, run_id)
            gates.accept(session, run, by=by, reason=reason, only=chosen)
    except InputError as error:
        return show_run(service, run_id, 422, refusal=str(error), reason=reason, chosen=chosen)
    return _to(run_id)


def _submit(service: Context, project: str, form: Form, file: IO[bytes] | None) -> Run | None:
    try:
        if form.values["source"] == "repository":
            named = RepositorySubmission.model_validate(form.filled("repository", *_SHARED))
            return intake.submit_repository(service, project, named, trigger="form")
        if file is None:
            form.problems["archive"] = "choose a tar.gz or zip file"
        posted = ArchiveSubmission.model_validate(form.filled(*_SHARED))
        if file is not None:
            return intake.submit_archive(service, project, posted, file, trigger="form")
    except (ValidationError, InputError) as error:
        form.refuse(error)
    return None


def _project(service: Context, name: str) -> Project:
    with service.snapshot() as session:
        return access.project_named(session, name)


def _show(service: Context, project: Project, form: Form, status: int = 200) -> Response:
    limit = service.settings.limits.posted_bytes
    return render("submit.html", status, project=project, tab="submit", form=form, limit=limit)


def _to(run_id: int) -> Response:
    return RedirectResponse(f"/runs/{run_id}", 303)
