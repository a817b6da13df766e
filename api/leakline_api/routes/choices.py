"""From what a visitor typed to a branch or a run of one project."""

from urllib.parse import urlencode

from fastapi import HTTPException, Request
from sqlalchemy.orm import Session

from leakline_api.routes import access
from leakline_api.store import history, trends
from leakline_api.store.models import Project, Run

__all__ = [
    "link",
    "main_branch",
    "passed_over",
    "run_called",
    "suggestions",
    "why_no_result",
]

_SHORTEST_PREFIX = 7
_SUGGESTED_COMMITS = 20


def link(request: Request, **changes: object) -> str:
    """This page's address with some parameters changed. None drops one."""
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in changes]
    given = [pair for pair in changes.items() if pair[1] is not None]
    return f"{request.scope['path']}?{urlencode([*kept, *given])}".removesuffix("?")


def main_branch(session: Session, project: Project) -> str | None:
    """The default branch, or None for all branches while that one has no run."""
    has_runs = trends.window(session, project, project.default_branch, limit=1).runs
    return project.default_branch if has_runs else None


def run_called(session: Session, project: Project, name: str) -> Run:
    """A run by its id, the latest commit of a branch that has a result, or a commit."""
    number = name.removeprefix("#")
    if number.isascii() and number.isdecimal() and len(number) < 19:
        try:
            return access.run_numbered(session, int(number), project)
        except HTTPException:
            pass  # A branch or a commit may be all digits too.
    if run := trends.newest(session, project, name):
        return run
    found = trends.of_commit(session, project, name, prefix=False)
    if not found and len(name) >= _SHORTEST_PREFIX:
        found = trends.of_commit(session, project, name.lower(), prefix=True)
    if len({run.commit for run in found}) > 1:
        raise HTTPException(422, f'several commits start with "{name}", so give more digits')
    if found:
        return max(found, key=lambda run: (run.whole, run.state == "done", run.current, run.id))
    if unfinished := trends.window(session, project, name, limit=1).runs:
        return unfinished[0]
    raise HTTPException(404, f'{project.name} has no run, branch or commit "{name}"')


def passed_over(session: Session, project: Project, name: str, run: Run | None) -> Run | None:
    """The latest commit of the branch that was asked for, if ``run`` is older for want of it."""
    if run is None or name not in ("", run.branch):
        return None
    latest = trends.window(session, project, run.branch, limit=1).runs
    return latest[0] if latest and latest[0].state != "done" else None


def suggestions(session: Session, project: Project) -> dict[str, str]:
    """What a picker offers, each with a few words on it."""
    offered = dict.fromkeys(history.branches(session, project), "branch")
    for run in reversed(trends.window(session, project, None, limit=_SUGGESTED_COMMITS).runs):
        offered.setdefault(run.commit or str(run.id), run.title or f"run {run.id}")
    return offered


def why_no_result(run: Run) -> str:
    state = {"error": "ended in an error", "cancelled": "was cancelled"}.get(run.state)
    return f"run {run.id} has no result, as it {state or f'is {run.state}'}"
