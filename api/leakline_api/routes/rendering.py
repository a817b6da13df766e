"""Turning a template into a page."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leakline import metrics
from leakline.report import attacks, engines, html, views, wording
from leakline.report.changes import as_test, modules, tally
from leakline_api.routes import access, assets, changes, links, sparklines
from leakline_api.store.models import Run
from leakline_api.wording import short

__all__ = ["download_headers", "render"]

_HEADERS = {
    # Plotly styles its plots inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    # Under no-referrer a browser would hide a form's origin from this site too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))
_RECENT = timedelta(days=14)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(values), status, _HEADERS)


def download_headers(name: str) -> dict[str, str]:
    return {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }


def _moment(when: datetime) -> Markup:
    tag = Markup('<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}">{0:%Y-%m-%d %H:%M} UTC</time>')
    return tag.format(when.astimezone(UTC))


def _ago(when: datetime) -> Markup:
    when = when.astimezone(UTC)
    age = datetime.now(UTC) - when
    if -timedelta(minutes=1) < age < _RECENT:
        seconds = int(age.total_seconds())
        words = next(
            (f"{seconds // n} {unit} ago" for unit, n in _UNITS if seconds >= n), "just now"
        )
    else:
        words = f"{when:%Y-%m-%d}"
    tag = '<time datetime="{0:%Y-%m-%dT%H:%M:%SZ}" title="{0:%Y-%m-%d %H:%M} UTC">{1}</time>'
    return Markup(tag).format(when, words)


def _in_sentence(label: str) -> str:
    """An abbreviation such as LUTs keeps its capitals, and so does the name of a view."""
    return label if label[:2].isupper() else label[:1].lower() + label[1:]


def _capital(text: str) -> str:
    """Jinja's ``capitalize`` would lower the rest."""
    return text[:1].upper() + text[1:]


def _sentence(text: str) -> str:
    return _capital(text) + ("" if text.endswith((".", "?")) else ".")


def _duration(run: Run) -> str:
    if run.started_at is None:
        return ""
    elapsed = (run.finished_at or datetime.now(UTC)) - run.started_at
    minutes, seconds = divmod(max(1, round(elapsed.total_seconds())), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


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
        label_badge=html.label_badge,
        render_findings=html.render_findings,
        render_variant=html.render_variant,
        render_table=html.render_table,
        find_metric=metrics.find,
        known_metrics=metrics.known,
        moved_modules=modules,
        views=views,
        changes=changes,
        links=links,
        may=access.may,
        visitor=access.visitor,
        sparkline=sparklines.draw,
        attacks=attacks,
        as_test=as_test,
        tally=tally,
        engines=engines,
        wording=wording,
    )
    environment.filters.update(
        ago=_ago,
        capital=_capital,
        duration=_duration,
        grouped="{:,}".format,
        in_sentence=_in_sentence,
        moment=_moment,
        sentence=_sentence,
        short=short,
    )
    return environment
