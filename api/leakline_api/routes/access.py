"""Who is asking, and the one way to the projects and runs that they name."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from leakline_api.routes.context import Service
from leakline_api.store import projects, tokens
from leakline_api.store.models import LARGEST_ID, Project, Run, Token
from leakline_api.submission import PROJECT_NAME

__all__ = [
    "ProjectName",
    "RunId",
    "SignInRequiredError",
    "bearer_token",
    "cookie_name",
    "project_named",
    "run_numbered",
    "visitor_token",
]

ProjectName = Annotated[str, Path(pattern=PROJECT_NAME)]
RunId = Annotated[int, Path(alias="id")]

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class SignInRequiredError(Exception):
    pass


def bearer_token(service: Service, bearer: _Bearer) -> Token:
    """For REST, which takes no cookie, so that no other site can make a browser submit."""
    problem = 'send a token in the header "Authorization: Bearer TOKEN"'
    if bearer is not None:
        with service.database() as session:
            if token := tokens.find(session, bearer.credentials):
                return token
        problem = "the token is not valid"
    raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})


def visitor_token(request: Request, service: Service, bearer: _Bearer) -> Token:
    """For pages."""
    if bearer is not None:
        return bearer_token(service, bearer)
    with service.database() as session:
        if token := tokens.find_by_session(session, request.cookies.get(cookie_name(request), "")):
            return token
    raise SignInRequiredError


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two services on one host must not clash."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"leakline_{port}" if port.isascii() and port.isdecimal() else "leakline"


def project_named(session: Session, name: str) -> Project:
    project = projects.find(session, name)
    if project is None:
        raise HTTPException(404, f'there is no project "{name}"')
    return project


def run_numbered(session: Session, run_id: int) -> Run:
    run = session.get(Run, run_id) if 0 < run_id <= LARGEST_ID else None
    if run is None:
        raise HTTPException(404, f"there is no run {run_id}")
    return run
