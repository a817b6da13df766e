"""The parts of the service that routes use."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from leakline_api.dispatcher import Dispatcher
from leakline_api.settings import Settings
from leakline_api.store.database import Database

__all__ = ["Context", "Service"]


@dataclass(frozen=True)
class Context:
    database: Database
    dispatcher: Dispatcher
    settings: Settings

    # Not a dependency: a request would then hold a connection while it waits for a thread, and
    # under load the threads would all be waiting for connections.
    @contextlib.contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A session for reading, in which a run that ends meanwhile stays as it was."""
        with self.database() as session:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]
