"""Turning a template into a page."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leakline.metrics import METRICS, Metric
from leakline.report import html, wording
from leakline_api.routes import assets
from leakline_api.store import results
from leakline_api.store.models import Run, VariantRow

__all__ = ["render"]

_HEADERS = {
    # Plotly styles its plots inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_KEY_METRICS = ("cycles", "speedup", "area_um2", "area_overhead_pct", "critical_path_ns")


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(values), status, _HEADERS)


def _key_metrics(outcomes: Sequence[VariantRow]) -> list[Metric]:
    present = {metric.name for row in outcomes for metric in row.metrics}
    return [METRICS[name] for name in _KEY_METRICS if name in present]


def _moment(when: datetime) -> Markup:
    tag = Markup('<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}">{0:%Y-%m-%d %H:%M} UTC</time>')
    return tag.format(when.astimezone(UTC))


def _duration(run: Run) -> str:
    if run.started_at is None:
        return ""
    elapsed = (run.finished_at or datetime.now(UTC)) - run.started_at
    minutes, seconds = divmod(max(1, round(elapsed.total_seconds())), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _short(commit: str) -> str:
    return commit[:8] if len(commit) in (40, 64) else commit


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("leakline_api"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        asset=assets.url,
        badge=html.badge,
        verdict_badge=html.verdict_badge,
        render_result=html.render_result,
        wording=wording,
    )
    environment.filters.update(
        duration=_duration,
        grouped="{:,}".format,
        key_metrics=_key_metrics,
        leakage=results.leakage_of,
        moment=_moment,
        short=_short,
    )
    return environment
