"""A run's page, its variants' pages and its downloads."""

from collections.abc import Iterator
from datetime import UTC
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from leakline.report.html import render_report
from leakline.report.wording import metrics_shown
from leakline.result import Result
from leakline_api import wording
from leakline_api.routes import access, changes
from leakline_api.routes.access import RunId
from leakline_api.routes.context import Context, Service
from leakline_api.routes.rendering import download_headers, render
from leakline_api.store import history, logs, results
from leakline_api.store.models import LARGEST_ID, Announcement, Run

__all__ = ["router", "show_run"]

router = APIRouter(include_in_schema=False)

_LOG_LINES = 300


@router.get("/runs/{id}")
def run_page(
    run_id: RunId, service: Service, after: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None
) -> Response:
    return show_run(service, run_id, after=after)


def show_run(
    service: Context,
    run_id: int,
    status: int = 200,
    *,
    after: int | None = None,
    refusal: str = "",
    reason: str = "",
    chosen: list[str] | None = None,
) -> Response:
    """With the log's end, or its lines ``after`` one that the browser has."""
    with service.snapshot() as session:
        run = access.run_numbered(session, run_id)
        outcome = _outcome(session, run)
        length = logs.length(session, run.id)
        start = max(0, length - _LOG_LINES) if after is None else after
        return render(
            "run.html",
            status,
            **outcome,
            metrics=metrics_shown(outcome["result"]) if outcome["result"] else [],
            successor=history.successor(session, run),
            announcement=session.get(Announcement, run.id),
            log=logs.read(session, run.id, after=start, limit=_LOG_LINES),
            log_length=length,
            log_start=start,
            workers=service.dispatcher.workers,
            refusal=refusal,
            reason=reason,
            chosen=chosen,
        )


@router.get("/runs/{id}/variant")
def variant_page(run_id: RunId, name: str, service: Service) -> Response:
    with service.snapshot() as session:
        outcome = _outcome(session, access.run_numbered(session, run_id))
        comparison = outcome["comparison"]
        if comparison is None or name not in comparison.variants:
            raise HTTPException(404, f'run {run_id} has no variant "{name}"')
        judged = comparison.variants[name]
        variant = outcome["result"].variants.get(name)
        if variant is not None:
            variant = changes.judged(variant, judged)
        return render("variant.html", **outcome, name=name, judged=judged, variant=variant)


@router.get("/runs/{id}/report.html")
def report_file(run_id: RunId, service: Service) -> Response:
    text = render_report(_result(service, run_id))
    return Response(text, media_type="text/html", headers=download_headers(f"run-{run_id}.html"))


@router.get("/runs/{id}/result.json")
def result_file(run_id: RunId, service: Service) -> Response:
    text = _result(service, run_id).model_dump_json()
    return Response(
        text, media_type="application/json", headers=download_headers(f"run-{run_id}.json")
    )


@router.get("/runs/{id}/log.txt")
def log_file(run_id: RunId, service: Service) -> Response:
    with service.snapshot() as session:
        access.run_numbered(session, run_id)
    headers = download_headers(f"run-{run_id}.log")
    return StreamingResponse(_log(service, run_id), media_type="text/plain", headers=headers)


def _outcome(session: Session, run: Run) -> dict[str, Any]:
    """What the pages of a run and of its variants both show."""
    comparison = results.comparison_of(run) if run.state == "done" else None
    accepted = [o.id for o in comparison.objections if o.id and o.accepted] if comparison else []
    return {
        "project": run.project,
        "tab": "runs",
        "run": run,
        "result": results.result_of(run) if comparison else None,
        "comparison": comparison,
        "cells": changes.cells(comparison) if comparison else {},
        "base": wording.base(run),
        "base_run": access.run_numbered(session, run.base_run_id) if run.base_run_id else None,
        "acceptances": history.acceptances(session, run, accepted) if accepted else {},
    }


def _result(service: Context, run_id: int) -> Result:
    with service.snapshot() as session:
        result = results.result_of(access.run_numbered(session, run_id))
    if result is None:
        raise HTTPException(404, f"run {run_id} has no result")
    return result


def _log(service: Context, run_id: int) -> Iterator[str]:
    after = 0
    while True:
        with service.snapshot() as session:
            lines = logs.read(session, run_id, after=after, limit=1000)
            if not lines:
                return
            after = lines[-1].number
            text = "".join(
                f"{line.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}\t{line.variant}\t{line.step}\t"
                f"{line.text}\n"
                for line in lines
            )
        yield text
