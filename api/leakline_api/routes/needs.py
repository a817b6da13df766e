"""What each route needs of its visitor. ``access.guard`` enforces it."""

from typing import Literal

from leakline_api.store.models import Role

__all__ = ["Need", "of"]

Need = Role | Literal["nothing", "any project"]

_ROUTES: dict[Need, str] = {
    # The badge checks its key, and the webhook its signature.
    "nothing": """
        GET /healthz
        GET /docs
        GET /docs/oauth2-redirect
        GET /assets/{name}
        GET /sign-in
        POST /sign-in
        POST /sign-out
        GET /projects/{project}/badge.svg
        POST /api/v1/projects/{project}/github
    """,
    "any project": """
        GET /
        GET /api/v1/projects
    """,
    "read": """
        GET /api/v1/projects/{project}
        GET /api/v1/projects/{project}/runs
        GET /api/v1/projects/{project}/trends
        GET /api/v1/projects/{project}/export.csv
        GET /api/v1/projects/{project}/export.json
        GET /api/v1/runs/{id}
        GET /api/v1/runs/{id}/log
        GET /projects/{project}
        GET /projects/{project}/runs
        GET /projects/{project}/trends
        GET /projects/{project}/tradeoff
        GET /projects/{project}/compare
        GET /projects/{project}/export.csv
        GET /projects/{project}/export.json
        GET /runs/{id}
        GET /runs/{id}/variant
        GET /runs/{id}/report.html
        GET /runs/{id}/result.json
        GET /runs/{id}/log.txt
    """,
    "submit": """
        POST /api/v1/projects/{project}/runs
        POST /api/v1/runs/{id}/cancel
        POST /api/v1/runs/{id}/rerun
        GET /projects/{project}/submit
        POST /projects/{project}/submit
        POST /runs/{id}/cancel
        POST /runs/{id}/rerun
    """,
    "maintain": """
        PUT /api/v1/projects/{project}
        POST /api/v1/projects/{project}/webhook-secret
        POST /api/v1/projects/{project}/badge-key
        GET /api/v1/projects/{project}/tokens
        POST /api/v1/projects/{project}/tokens
        DELETE /api/v1/projects/{project}/tokens/{token_id}
        POST /api/v1/runs/{id}/accept
        GET /projects/{project}/settings
        POST /projects/{project}/settings
        POST /projects/{project}/webhook-secret
        POST /projects/{project}/badge-key
        GET /projects/{project}/tokens
        POST /projects/{project}/tokens
        POST /projects/{project}/tokens/{token_id}/revoke
        POST /runs/{id}/accept
    """,
}
_NEEDS = {line.strip(): need for need, lines in _ROUTES.items() for line in lines.splitlines()}


def of(method: str, path: str) -> Need:
    """A route that is not listed is the administrators' alone."""
    return _NEEDS.get(f"{method} {path}", "administrator")
