"""Two runs, or two variants, side by side."""

from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy.orm import Session

from leakline.comparison import compare
from leakline.report import changes, findings
from leakline.result import Result, VariantResult
from leakline_api.routes import access, choices
from leakline_api.routes.access import ProjectName
from leakline_api.routes.changes import judged
from leakline_api.routes.context import Service
from leakline_api.routes.pairs import Pair
from leakline_api.routes.points import Name
from leakline_api.routes.rendering import render
from leakline_api.store import results, trends
from leakline_api.store.models import Project, Run

__all__ = ["router"]

router = APIRouter(include_in_schema=False)


@dataclass
class _Side:
    letter: str
    asked: str
    variant: str
    run: Run | None = None
    result: Result | None = None
    passed_over: Run | None = None


@router.get("/projects/{project}/compare")
def compare_page(
    project: ProjectName,
    request: Request,
    service: Service,
    a: Name = "",
    b: Name = "",
    a_variant: Name = "",
    b_variant: Name = "",
) -> Response:
    sides = first, second = _Side("A", a.strip(), a_variant), _Side("B", b.strip(), b_variant)
    pairs, problem, status = [], None, 200
    with service.snapshot() as session:
        known = access.project_named(session, project)
        try:
            _resolve(session, known, first, second)
            pairs = _pairs(first, second)
        except HTTPException as error:
            problem, status = error.detail, error.status_code
        weakened, notes = _judge(first.result, second.result, pairs)
        return render(
            "compare.html",
            status,
            project=known,
            tab="compare",
            link=partial(choices.link, request),
            suggestions=choices.suggestions(session, known),
            sides=sides,
            pairs=pairs,
            weakened=weakened,
            notes=notes,
            problem=problem,
            phrase=changes.change,
            findings=findings,
        )


def _resolve(session: Session, project: Project, a: _Side, b: _Side) -> None:
    """B is by default the latest commit, and A its base. Two variants are by default of one run."""
    for side in (a, b):
        if side.asked:
            side.run = choices.run_called(session, project, side.asked)
    one_run = bool(a.variant and b.variant and a.variant != b.variant)
    if b.run is None:
        latest = trends.newest(session, project, choices.main_branch(session, project))
        b.run = a.run if one_run and a.run else latest
    if a.run is None and b.run is not None:
        a.run = b.run if one_run else _predecessor(session, project, b.run)

    for side in (b, a):
        if side.run is None:
            continue
        if side.asked or (side is b and side.run is not a.run):
            side.passed_over = choices.passed_over(session, project, side.asked, side.run)
        side.result = b.result if b.result and side.run is b.run else _gated(side.run)
        if side.result is None:
            raise HTTPException(200, choices.why_no_result(side.run))


def _gated(run: Run) -> Result | None:
    result, comparison = results.result_of(run), results.comparison_of(run)
    if result is None or comparison is None:
        return None
    variants = dict(result.variants)
    for name in variants.keys() & comparison.variants.keys():
        variants[name] = judged(variants[name], comparison.variants[name])
    return result.model_copy(update={"variants": variants})


def _predecessor(session: Session, project: Project, run: Run) -> Run | None:
    base = run.base_run_id and access.run_numbered(session, run.base_run_id, project)
    if base and base.state == "done":
        return base
    return trends.newest(session, project, run.branch, before=run)


def _pairs(a: _Side, b: _Side) -> list[Pair]:
    if a.result is None or b.result is None:
        return []
    old, new = a.result.variants, b.result.variants
    names = a.variant or b.variant, b.variant or a.variant
    if not names[0]:
        every = [Pair((name, name), old.get(name), new.get(name)) for name in new | old]
        return sorted(every, key=lambda pair: not pair.alarming)
    if names[0] == names[1] and names[0] in old | new:
        return [Pair(names, old.get(names[0]), new.get(names[0]))]
    return [Pair(names, _variant(a, names[0]), _variant(b, names[1]))]


def _variant(side: _Side, name: str) -> VariantResult:
    if side.result is None or name not in side.result.variants:
        raise HTTPException(404, f'run {side.run and side.run.id} has no variant "{name}"')
    return side.result.variants[name]


def _judge(a: Result | None, b: Result | None, pairs: list[Pair]) -> tuple[list[str], list[str]]:
    """How B's checks are weaker than A's, and what limits the comparison."""
    if not (a and b and pairs) or pairs[0].names[0] != pairs[0].names[1]:
        return [], []
    comparison = compare(b, a)
    weakened = [
        each.message
        for each in comparison.objections
        if each.kind == "weakened" and (len(pairs) > 1 or each.concerns(pairs[0].names[0]))
    ]
    return weakened, comparison.notes
