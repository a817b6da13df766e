"""Making a project, and changing its settings."""

import re

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from leakline.errors import InputError
from leakline_api import intake
from leakline_api.routes import access, bodies, errors, links
from leakline_api.routes.access import ProjectName
from leakline_api.routes.context import Context, Service
from leakline_api.routes.forms import Form
from leakline_api.routes.rendering import render
from leakline_api.store import projects
from leakline_api.submission import PROJECT_NAME, ProjectSettings

__all__ = ["router"]

router = APIRouter(include_in_schema=False)

_TEXTS = ("repository", "default_branch", "manifest", "github")
_SWITCHES = ("forks", "public")


@router.get("/new")
def new_project_page() -> Response:
    return render("new_project.html", form=Form(ProjectSettings().model_dump(include=set(_TEXTS))))


@router.post("/new")
async def new_project(request: Request, service: Service) -> Response:
    async with bodies.form(request, bodies.SMALL) as data:
        form = Form.read(data, ("name", *_TEXTS, *_SWITCHES))
    return await run_in_threadpool(_create, service, form)


@router.get("/projects/{project}/settings")
def settings_page(
    project: ProjectName, request: Request, service: Service, saved: bool = False
) -> Response:
    return _show(request, service, project, saved=saved)


@router.post("/projects/{project}/settings")
async def change_settings(project: ProjectName, request: Request, service: Service) -> Response:
    async with bodies.form(request, bodies.SMALL) as data:
        form = Form.read(data, (*_TEXTS, *_SWITCHES))
    return await run_in_threadpool(_change, request, service, project, form)


@router.post("/projects/{project}/webhook-secret")
def rotate_webhook_secret(project: ProjectName, service: Service) -> Response:
    intake.rotate(service, project, "webhook_secret")
    return RedirectResponse(f"/projects/{project}/settings?replaced=webhook#webhook", 303)


@router.post("/projects/{project}/badge-key")
def rotate_badge_key(project: ProjectName, service: Service) -> Response:
    intake.rotate(service, project, "badge_key")
    return RedirectResponse(f"/projects/{project}/settings?replaced=badge#badge", 303)


def _create(service: Context, form: Form) -> Response:
    name = form.values["name"]
    with service.snapshot() as session:
        if not re.fullmatch(PROJECT_NAME, name):
            form.problems["name"] = errors.PATTERNS[PROJECT_NAME]
        elif projects.find(session, name):
            form.problems["name"] = "there is a project of this name already"
    _configure(service, name, form, form.filled(*_TEXTS))
    if form.problems:
        return render("new_project.html", 422, form=form)
    page = "/settings?saved=1" if form.values["repository"] else ""
    return RedirectResponse(f"/projects/{name}{page}", 303)


def _change(request: Request, service: Context, name: str, form: Form) -> Response:
    with service.snapshot() as session:
        project = access.project_named(session, name)
        is_moved = form.values["repository"] != project.repository
        texts = {key: form.values[key] for key in _TEXTS}
        # Left out, it is taken from the new address. Blank, it turns posting off.
        if is_moved and not texts["github"] and not project.github:
            del texts["github"]
    if not access.may("administrator"):  # A browser leaves out the fields that are disabled.
        for key in intake.CONNECTION:
            if not form.values[key]:
                texts.pop(key, None)
                form.values[key] = getattr(project, key) or ""
    _configure(service, name, form, texts)
    if form.problems:
        return _show(request, service, name, form)
    return RedirectResponse(f"/projects/{name}/settings?saved=1", 303)


def _configure(service: Context, name: str, form: Form, texts: dict[str, str]) -> None:
    try:
        switches = {key: bool(form.values[key]) for key in _SWITCHES}
        settings = ProjectSettings.model_validate({**texts, **switches})
        if not form.problems:
            intake.configure(service, name, settings)
    except (ValidationError, InputError) as error:
        form.refuse(error)


def _show(
    request: Request, service: Context, name: str, refused: Form | None = None, saved: bool = False
) -> Response:
    with service.snapshot() as session:
        project = access.project_named(session, name)
        stored = {key: getattr(project, key) or "" for key in _TEXTS}
        stored |= {key: "on" if getattr(project, key) else "" for key in _SWITCHES}
        return render(
            "settings.html",
            422 if refused else 200,
            project=project,
            tab="settings",
            form=refused or Form(stored),
            saved=saved and not refused,
            replaced=request.query_params.get("replaced"),
            address=links.site(request, service),
        )
