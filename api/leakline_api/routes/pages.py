"""The dashboard."""

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from leakline.report.html import render_report
from leakline.result import Result
from leakline_api.routes import access, paging
from leakline_api.routes.access import ProjectName, RunId
from leakline_api.routes.context import Context, Service
from leakline_api.routes.rendering import render
from leakline_api.store import projects, results, runs

__all__ = ["router"]

router = APIRouter(include_in_schema=False, dependencies=[Depends(access.visitor_token)])

_PAGE = 20


@router.get("/")
def projects_page(request: Request, service: Service, before: paging.Before = None) -> Response:
    with service.snapshot() as session:
        found = projects.latest_runs(session, before=before, limit=_PAGE + 1)
        page, older = paging.split(request, found, _PAGE)
        address = service.settings.public_url or str(request.base_url).rstrip("/")
        return render("projects.html", runs=page, older=older, address=address)


@router.get("/projects/{project}")
def project_page(
    project: ProjectName,
    request: Request,
    service: Service,
    branch: paging.Branch = None,
    commit: paging.Commit = None,
    before: paging.Before = None,
) -> Response:
    with service.snapshot() as session:
        known = access.project_named(session, project)
        found = runs.history(
            session, known, branch=branch, commit=commit, before=before, limit=_PAGE + 1
        )
        page, older = paging.split(request, found, _PAGE)
        return render(
            "project.html", project=known, runs=page, older=older, branch=branch, commit=commit
        )


@router.get("/runs/{id}")
def run_page(run_id: RunId, service: Service) -> Response:
    with service.snapshot() as session:
        run = access.run_numbered(session, run_id)
        workers = service.dispatcher.workers
        return render("run.html", run=run, result=results.result_of(run), workers=workers)


@router.get("/runs/{id}/report.html")
def report_file(run_id: RunId, service: Service) -> Response:
    return _download(render_report(_result(service, run_id)), f"run-{run_id}.html", "text/html")


@router.get("/runs/{id}/result.json")
def result_file(run_id: RunId, service: Service) -> Response:
    text = _result(service, run_id).model_dump_json()
    return _download(text, f"run-{run_id}.json", "application/json")


def _result(service: Context, run_id: int) -> Result:
    with service.snapshot() as session:
        result = results.result_of(access.run_numbered(session, run_id))
    if result is None:
        raise HTTPException(404, f"run {run_id} has no result")
    return result


def _download(text: str, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return Response(text, media_type=media_type, headers=headers)
