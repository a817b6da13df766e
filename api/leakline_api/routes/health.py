"""Whether the service can take work."""

from fastapi import APIRouter, Response
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from leakline_api.routes.context import Service
from leakline_api.routes.schemas import Health

__all__ = ["router"]

router = APIRouter(tags=["health"])


@router.get("/healthz", responses={503: {"model": Health}})
def get_health(response: Response, service: Service) -> Health:
    """200 when the database answers and a worker is connected. It needs no token."""
    try:
        with service.database() as session:
            database = session.scalar(select(1)) == 1
    except SQLAlchemyError:
        database = False
    workers = service.dispatcher.workers
    ready = database and workers > 0
    response.status_code = 200 if ready else 503
    return Health(ready=ready, database=database, workers=workers)
