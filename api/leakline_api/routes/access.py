"""Who is asking, and what they may do. Nothing else decides that.

:func:`guard` runs before every route, and holds it to what ``needs`` lists. The look-ups below find
only what the visitor may read.
"""

import hmac
import re
from contextvars import ContextVar
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import ColumnElement, exists, select, true
from sqlalchemy.orm import Session
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leakline_api.routes import needs
from leakline_api.routes.context import Context, Service
from leakline_api.store import projects, tokens
from leakline_api.store.models import LARGEST_ID, ROLES, Project, Role, Run, Token
from leakline_api.submission import PROJECT_NAME

__all__ = [
    "BEARER",
    "PrivateByDefault",
    "ProjectName",
    "RunId",
    "SignInRequiredError",
    "bearer_token",
    "confirm",
    "cookie_name",
    "guard",
    "may",
    "project_named",
    "project_of_badge",
    "readable",
    "require_administrator",
    "run_numbered",
    "visitor",
    "visitor_token",
]

ProjectName = Annotated[str, Path(pattern=PROJECT_NAME)]
RunId = Annotated[int, Path(alias="id")]

_scheme = HTTPBearer(auto_error=False)
BEARER = Depends(_scheme)
"""Tells OpenAPI that a route takes a token. It checks nothing."""


_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}

_visitor = ContextVar[Token | None]("visitor", default=None)


class SignInRequiredError(Exception):
    pass


class _Subject(BaseModel):
    """What a path names, read as the route will read it."""

    project: Annotated[str, Field(pattern=PROJECT_NAME)] | None = None
    id: int | None = None


class PrivateByDefault:
    """Each request starts as nobody's, and its answer is not kept unless it says otherwise.

    Its token is looked at again once its body has come, or a slow one would outlast a revocation.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _PRIVATE.items():
                    headers.setdefault(name, value)
            await send(message)

        async def receive_confirmed() -> Message:
            message = await receive()
            ends = message["type"] == "http.request" and not message.get("more_body")
            if ends and scope["method"] != "GET" and (token := visitor()):
                await run_in_threadpool(_confirm, scope["app"].state.context, token)
            return message

        _visitor.set(None)
        await self._app(scope, receive_confirmed, send_marked)


async def guard(request: Request, service: Service) -> None:
    """Refuse the request before its body is read, or note whose it is."""
    need = needs.of(request.method, request.scope["route"].path)
    if not _is_rest(request):
        _check_origin(request, service)
    if need != "nothing":
        bearer = await _scheme(request)
        secret = None if bearer is None else bearer.credentials
        _visitor.set(await run_in_threadpool(_admit, request, service, secret, need))


def visitor() -> Token | None:
    """The token behind the request that is being answered."""
    return _visitor.get()


def visitor_token() -> Token:
    if (token := visitor()) is None:
        raise SignInRequiredError
    return token


def bearer_token(_: Annotated[object, BEARER]) -> Token:
    if (token := visitor()) is None:
        raise _no_token()
    return token


def may(role: Role, project: Project | None = None) -> bool:
    """Whether the visitor has at least that role."""
    return _grants(visitor(), role, project)


def confirm(session: Session, role: Role, project: Project | None) -> None:
    """Call it in the transaction that changes a project that was found by its name.

    Since the guard looked, the token may have been revoked, or the name given to a new project.
    """
    token = visitor()
    if token is None or not (_grants(token, role, project) and tokens.is_valid(session, token)):
        raise _no_token("the token is not valid")


def require_administrator(deed: str) -> None:
    if not may("administrator"):
        raise HTTPException(403, f"{deed} needs an administrator's token")


def readable() -> ColumnElement[bool]:
    """Selects the projects that the visitor may read."""
    token = visitor()
    if token is None:
        return Project.public.is_(True)
    if token.role == "administrator":
        return true()
    return Project.public.is_(True) | (Project.id == token.project_id)


def project_named(session: Session, name: str) -> Project:
    return _project(session, visitor(), name)


def run_numbered(session: Session, run_id: int, project: Project | None = None) -> Run:
    """With ``project``, a run of any other does not exist."""
    return _run(session, visitor(), run_id, project)


def project_of_badge(session: Session, name: str, key: str) -> Project | None:
    project = projects.find(session, name) if re.fullmatch(PROJECT_NAME, name) else None
    expected = project.badge_key if project else "0" * 32
    matches = hmac.compare_digest(key.encode(errors="replace"), expected.encode())
    return project if project and (matches or project.public) else None


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two services on one host must not clash."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"leakline_{port}" if port.isascii() and port.isdecimal() else "leakline"


def _grants(token: Token | None, role: Role, project: Project | None) -> bool:
    if token is not None and token.role == "administrator":
        return True
    if project is None:
        return False
    if token is not None and token.project_id == project.id:
        return ROLES.index(token.role) >= ROLES.index(role)
    return role == "read" and project.public


def _admit(
    request: Request, service: Context, secret: str | None, need: needs.Need
) -> Token | None:
    with service.database.begin() as session:
        token = _identify(request, session, secret)
    if _grants(token, "administrator", None):
        return token
    with service.database() as session:
        try:
            _authorise(request, session, token, need)
        except (HTTPException, RequestValidationError):
            if token is not None:
                raise
            raise _no_token() if _is_rest(request) else SignInRequiredError from None
    return token


def _confirm(service: Context, token: Token) -> None:
    with service.database() as session:
        if not tokens.is_valid(session, token):
            raise _no_token("the token is not valid")


def _identify(request: Request, session: Session, secret: str | None) -> Token | None:
    token = None
    if secret is not None:
        if (token := tokens.find(session, secret)) is None:
            raise _no_token("the token is not valid")
    # REST takes no cookie, so that no other site can make a browser submit.
    elif not _is_rest(request) and (cookie := request.cookies.get(cookie_name(request))):
        token = tokens.find_by_session(session, cookie)
    if token is not None:
        tokens.note_use(session, token)
    return token


def _authorise(request: Request, session: Session, token: Token | None, need: needs.Need) -> None:
    if need == "any project":
        if token is None and not session.scalar(select(exists().where(Project.public))):
            raise HTTPException(404)
        return
    if need in ("administrator", "nothing"):
        raise HTTPException(403, "this needs an administrator's token")
    project = _subject(request, session, token)
    if not _grants(token, need, project):
        raise HTTPException(403, f'this needs a token of "{project.name}" with the role "{need}"')


def _subject(request: Request, session: Session, token: Token | None) -> Project:
    try:
        named = _Subject.model_validate(request.path_params)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    project = None if named.project is None else _project(session, token, named.project)
    if named.id is not None:
        project = _run(session, token, named.id, project).project
    assert project is not None, "a route with a role names a project or a run"
    return project


def _project(session: Session, token: Token | None, name: str) -> Project:
    project = projects.find(session, name)
    if project is None or not _grants(token, "read", project):
        raise HTTPException(404, f'there is no project "{name}"')
    return project


def _run(session: Session, token: Token | None, run_id: int, project: Project | None) -> Run:
    run = session.get(Run, run_id) if 0 < run_id <= LARGEST_ID else None
    if (
        run
        and _grants(token, "read", run.project)
        and (project or run.project).id == run.project_id
    ):
        return run
    raise HTTPException(404, f"there is no run {run_id}{f' in {project.name}' if project else ''}")


def _check_origin(request: Request, service: Context) -> None:
    """Refuse a change that another site made a browser ask for.

    Browsers send Sec-Fetch-Site to https and localhost, and Origin with every post. What sends
    neither is no browser, and so has no visitor's cookie to misuse.
    """
    if request.method in ("GET", "HEAD"):
        return
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        allowed = site in ("same-origin", "none")
    else:
        public = urlsplit(service.settings.public_url or "")
        host = request.headers.get("host")
        ours = (f"http://{host}", f"https://{host}", f"{public.scheme}://{public.netloc}")
        allowed = origin is None or origin in ours
    if not allowed:
        raise HTTPException(403, "the form was sent from another site, so nothing was changed")


def _is_rest(request: Request) -> bool:
    return bool(request.scope["route"].path.startswith("/api/"))


def _no_token(
    problem: str = 'send a token in the header "Authorization: Bearer TOKEN"',
) -> HTTPException:
    return HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
