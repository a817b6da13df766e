"""A result as HTML: a fragment for any page, and the self-contained report."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from leakline.report import (
    area,
    attacks,
    conditions,
    engines,
    findings,
    performance,
    plots,
    views,
    wording,
)
from leakline.report.tables import Table
from leakline.result import LeakageResult, Result, VariantResult

__all__ = [
    "badge",
    "label_badge",
    "render_findings",
    "render_report",
    "render_result",
    "render_table",
    "render_variant",
    "script",
    "stylesheet",
    "verdict_badge",
]


def render_result(result: Result) -> Markup:
    """The whole result, for a page that also loads :func:`stylesheet` and :func:`script`.

    It holds no script and no inline style, and its headings start at ``h2``.
    """
    return Markup(_environment().get_template("result.html").render(result=result))


def render_variant(name: str, variant: VariantResult) -> Markup:
    """One variant in full, as the content of an ``ll-card``. See :func:`render_result`."""
    return Markup(_environment().get_template("variant.html").render(name=name, variant=variant))


def render_findings(some: Iterable[findings.Finding], brief: bool = False) -> Markup:
    """``brief`` says only where each is, to fit a narrow column. See :func:`render_result`."""
    return Markup(_environment().get_template("finding_list.html").render(some=some, brief=brief))


def render_table(table: Table) -> Markup:
    """Under its title. See :func:`render_result`."""
    return Markup(_environment().get_template("table.html").render(shown=table))


def render_report(result: Result) -> str:
    """A complete page that needs no other file and no network."""
    page = _environment().get_template("report.html")
    # Either sequence would change where the browser ends the script element.
    inline = re.sub(r"<(?=/script|!--)", r"\\x3c", script(), flags=re.IGNORECASE)
    return page.render(result=result, stylesheet=Markup(stylesheet()), script=Markup(inline))


def badge(status_or_verdict: str) -> Markup:
    """A status, a verdict or a run's state, as a mark and words."""
    return label_badge(wording.label(status_or_verdict))


def verdict_badge(test: LeakageResult) -> Markup:
    """Like :func:`badge`, but it also tells an expected, a waived and a timing leak."""
    return label_badge(wording.verdict(test))


def label_badge(label: wording.Label) -> Markup:
    return Markup(
        '<span class="ll-badge ll-{0.tone}"><span aria-hidden="true">{0.mark}</span>{0.text}</span>'
    ).format(label)


@cache
def stylesheet() -> str:
    """Rules for classes that start with ``ll-``, and the ``--ll-`` colours on ``:root``."""
    return _read("leakline.report", "static/report.css")


@cache
def script() -> str:
    """Plotly, and code that draws every plot once the page has loaded.

    A page that inserts a fragment later calls ``leakline.drawPlots()``.
    """
    plotly = _read("plotly", "package_data/plotly.min.js")
    return f"{plotly}\n;\n{_read('leakline.report', 'static/plots.js')}"


def _read(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def _path(name: str) -> Markup:
    """A hierarchical name that wraps at its dots."""
    return Markup("<wbr>.").join(name.split("."))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("leakline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        area=area,
        attacks=attacks,
        badge=badge,
        conditions=conditions,
        engines=engines,
        findings=findings,
        label_badge=label_badge,
        performance=performance,
        plots=plots,
        render_findings=render_findings,
        verdict_badge=verdict_badge,
        views=views,
        wording=wording,
    )
    environment.filters["grouped"] = "{:,}".format
    environment.filters["path"] = _path
    return environment
