"""One metric against another for the variants of a run, with the Pareto fronts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fastapi import APIRouter, HTTPException, Response

from leakline import metrics, parts
from leakline.metrics import METRICS, Metric
from leakline.report import wording
from leakline.report.wording import Label
from leakline.result import Result, VariantResult
from leakline.spike.results import speedup_in
from leakline_api.routes import access, choices
from leakline_api.routes.access import ProjectName
from leakline_api.routes.context import Service
from leakline_api.routes.points import Name
from leakline_api.routes.rendering import render
from leakline_api.store import results, trends

__all__ = ["router"]

router = APIRouter(include_in_schema=False)

_PARTLY = Label("some tests leak (expected)", "□", "caution")
_COUNTED = "Speedup in instructions"


@dataclass(frozen=True)
class _Design:
    name: str
    x: float
    y: float
    label: Label
    protected: bool


@router.get("/projects/{project}/tradeoff")
def tradeoff_page(
    project: ProjectName,
    service: Service,
    run: Name = "",
    x: Name = "cycles",
    y: Name = "area_um2",
) -> Response:
    across, up = _metric("x", x), _metric("y", y)
    with service.snapshot() as session:
        known = access.project_named(session, project)
        shown, problem, status = None, None, 200
        try:
            if run.strip():
                shown = choices.run_called(session, known, run.strip())
            else:
                shown = trends.newest(session, known, choices.main_branch(session, known))
        except HTTPException as error:
            problem, status = error.detail, error.status_code
        result = results.result_of(shown) if shown else None
        if shown and not result:
            problem = choices.why_no_result(shown)
        variants = result.variants.values() if result else ()
        measured = (name for variant in variants for name in variant.metrics)
        return render(
            "tradeoff.html",
            status,
            project=known,
            tab="tradeoff",
            asked=run,
            run=shown,
            passed_over=choices.passed_over(session, known, run.strip(), shown),
            problem=problem,
            suggestions=choices.suggestions(session, known),
            metrics=metrics.known([*METRICS, x, y, *measured]),
            x=across,
            y=up,
            **_chart(result, across, up),
        )


def _metric(axis: str, name: str) -> Metric:
    if (metric := metrics.find(name)) is None:
        raise HTTPException(422, f"{axis}: expected one of {', '.join(METRICS)}")
    return metric


def _chart(result: Result | None, x: Metric, y: Metric) -> dict[str, object]:
    designs, lacking = [], {}
    variants = result.variants if result else {}
    in_cycles = any(speedup_in(variant.metrics) == "cycles" for variant in variants.values())
    for name, variant in variants.items():
        # Speedups in instructions do not share an axis with those in cycles.
        apart = "speedup" if in_cycles and variant.on_spike else None
        across, up = (None if m.name == apart else parts.value(variant, m.name) for m in (x, y))
        if across is None or up is None:
            missing = {each.label: None for each, at in ((x, across), (y, up)) if at is None}
            lacking[name] = (list(missing), _verdict(variant), _reason(variant))
        else:
            designs.append(_Design(name, across, up, _verdict(variant), _is_protected(variant)))
    designs.sort(key=lambda design: (design.x, design.y))
    if not in_cycles and any(speedup_in(variant.metrics) for variant in variants.values()):
        x, y = (replace(m, label=_COUNTED) if m.name == "speedup" else m for m in (x, y))
    overall = _front(designs, x, y)
    protected = _front([design for design in designs if design.protected], x, y)
    plot = {
        "kind": "tradeoff",
        "x": _axis(x),
        "y": _axis(y),
        "points": [
            {
                "name": each.name,
                "x": each.x,
                "y": each.y,
                "mark": each.label.mark,
                "text": f"{x.label} {x.format(each.x)}\n{y.label} {y.format(each.y)}\n"
                + each.label.text,
                "overall": each in overall,
                "protected": each in protected,
            }
            for each in designs
        ],
    }
    return {
        "designs": designs,
        "lacking": lacking,
        "overall": overall,
        "protected": protected,
        "plot": plot,
    }


def _axis(metric: Metric) -> dict[str, str]:
    unit = f" ({metric.unit})" if metric.unit else ""
    return {"title": f"{metric.label}{unit}", "better": metric.better}


def _front(designs: Sequence[_Design], x: Metric, y: Metric) -> list[_Design]:
    def beats(one: _Design, other: _Design) -> bool:
        no_worse = x.within(one.x, other.x) and y.within(one.y, other.y)
        return no_worse and (one.x, one.y) != (other.x, other.y)

    return [each for each in designs if not any(beats(rival, each) for rival in designs)]


def _verdict(variant: VariantResult) -> Label:
    """The gravest thing that is known of its leakage. A control with masks off is not a leak."""
    if failed := [test for test in variant.leakage if not test.passed]:
        return wording.verdict(min(failed, key=lambda test: test.verdict != "leak"))
    if any(not attack.passed for attack in variant.attacks):
        return Label("attack check failed", "✗", "bad")
    if variant.problems:
        return wording.label("error")
    tests = [test for test in variant.leakage if test.randomness == "on"]
    if any(test.waived for test in tests):
        return wording.label("waived-leak")
    verdicts = {test.verdict for test in tests}
    if "leak" in verdicts:
        return _PARTLY if "no-leak" in verdicts else wording.label("expected-leak")
    return wording.label("no-leak" if verdicts else wording.untested(variant))


def _is_protected(variant: VariantResult) -> bool:
    return _verdict(variant) in (wording.label("no-leak"), _PARTLY)


def _reason(variant: VariantResult) -> str:
    if variant.problems:
        return variant.problems[0].message.strip().partition("\n")[0]
    return " ".join(wording.skipped(variant))
