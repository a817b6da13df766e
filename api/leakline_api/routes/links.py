"""Addresses that pages lead to."""

import re
from urllib.parse import quote, urlencode

from fastapi import Request

from leakline.report.changes import repository_file
from leakline_api.routes.context import Context
from leakline_api.store.models import Project, Run
from leakline_api.submission import is_hash

__all__ = ["commit", "project", "pull_request", "site", "source", "variant"]


def site(request: Request, service: Context) -> str:
    return (service.settings.public_url or str(request.base_url)).rstrip("/")


def project(project: Project, page: str = "", **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"/projects/{project.name}{page and '/'}{page}{given and '?'}{given}"


def variant(run: Run, name: str) -> str:
    # In a path, a browser would resolve the name "..".
    return f"/runs/{run.id}/variant?name={quote(name, safe='')}"


def commit(run: Run) -> str | None:
    home = _on_github(run)
    return home and f"{home}/commit/{run.commit}"


def pull_request(run: Run) -> str | None:
    home = _on_github(run)
    return home and f"{home}/pull/{run.pull_request}"


def source(run: Run, file: str, line: int | None) -> str | None:
    """None for a file that is not in the repository, such as a library's."""
    home = _on_github(run)
    if home is None or repository_file(file) is None:
        return None
    return f"{home}/blob/{run.commit}/{quote(file)}{f'#L{line}' if line else ''}"


def _on_github(run: Run) -> str | None:
    name, repository = run.project.github, run.project.repository or ""
    if not name or not is_hash(run.commit):
        return None
    # GitHub Enterprise has a host of its own.
    host = re.match(rf"https://([\w.:-]+)/{re.escape(name)}(\.git)?/?$", repository, re.IGNORECASE)
    return f"https://{host[1] if host else 'github.com'}/{quote(name)}"
