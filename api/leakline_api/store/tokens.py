"""Bearer tokens and browser sessions. Only their SHA-256 is stored."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leakline_api.store.models import BrowserSession, Token

__all__ = [
    "SESSION_LIFETIME",
    "close_session",
    "find",
    "find_by_session",
    "generate_first",
    "open_session",
    "set_first",
]

SESSION_LIFETIME = timedelta(days=30)

_FIRST = "administrator"


def generate_first(session: Session) -> str | None:
    """Make and return the first administrator token, unless there is one."""
    secret = f"ll_{secrets.token_urlsafe(32)}"
    return secret if _add_first(session, secret) else None


def set_first(session: Session, secret: str) -> None:
    """Make ``secret`` the first administrator token, in the place of any other."""
    session.execute(delete(Token).where(Token.name == _FIRST, Token.digest != _digest(secret)))
    _add_first(session, secret)


def find(session: Session, secret: str) -> Token | None:
    return session.scalar(select(Token).where(Token.digest == _digest(secret)))


def open_session(session: Session, token: Token) -> str:
    """The value of a new cookie that stands for ``token``."""
    session.execute(delete(BrowserSession).where(BrowserSession.expires_at < func.now()))
    cookie = secrets.token_urlsafe(32)
    expiry = func.now() + SESSION_LIFETIME
    session.add(BrowserSession(digest=_digest(cookie), token_id=token.id, expires_at=expiry))
    return cookie


def find_by_session(session: Session, cookie: str) -> Token | None:
    return session.scalar(
        select(Token)
        .join(BrowserSession)
        .where(BrowserSession.digest == _digest(cookie), BrowserSession.expires_at > func.now())
    )


def close_session(session: Session, cookie: str) -> None:
    session.execute(delete(BrowserSession).where(BrowserSession.digest == _digest(cookie)))


def _add_first(session: Session, secret: str) -> bool:
    new = insert(Token).values(name=_FIRST, digest=_digest(secret)).on_conflict_do_nothing()
    return session.scalar(new.returning(Token.id)) is not None


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).digest()
