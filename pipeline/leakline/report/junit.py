"""A comparison as JUnit XML: a suite for each variant, and a case for each check."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from leakline.comparison import Comparison, Objection, VariantComparison
from leakline.report import area, attacks, changes, views, wording
from leakline.result import Result, Unselected, VariantResult

__all__ = ["junit"]

_OUTCOMES = {"failure": "failures", "error": "errors", "skipped": "skipped"}


@dataclass
class _Case:
    output: str = ""
    skipped: bool = False
    objections: list[Objection] = field(default_factory=list)


def junit(result: Result, comparison: Comparison) -> str:
    """It has a failure or an error exactly when the gate does not pass."""
    root = Element("testsuites", name=changes.one_line(f"leakline {result.project}"))
    for name, compared in comparison.variants.items():
        variant = result.variants.get(name)
        cases = dict(_cases(variant, compared)) if variant else {}
        for objection in (o for o in comparison.objections if o.variant == name):
            cases.setdefault(_title(objection), _Case()).objections.append(objection)
        suite = SubElement(root, "testsuite", name=changes.one_line(name))
        for title, case in cases.items():
            _write(suite, title, case, variant)
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(variant: VariantResult, compared: VariantComparison) -> Iterator[tuple[str, _Case]]:
    units = {"speedup": " in instructions"} if variant.on_spike else {}
    figures = (
        f"{name}: {changes.value(name, value)}{units.get(name, '')}"
        for name, value in variant.metrics.items()
    )
    yield "evaluation", _Case("; ".join(figures))
    if variant.area:
        remarks = [*views.missed_clocks(variant), area.black_boxes(variant)]
        output = " ".join(filter(None, (*remarks, views.left_out(variant))))
        yield "ppa", _Case(output)
    if variant.on_spike:
        yield "leakage", _Case(wording.ON_SPIKE, skipped=True)
    for part in () if variant.on_spike else variant.skipped:
        yield part, _Case(wording.SKIPPED[part], skipped=True)
    left = variant.unselected or Unselected()
    for kind, names in ("leakage", left.leakage), ("attack", left.attacks):
        yield from ((f"{kind} {name}", _Case("Not selected.", skipped=True)) for name in names)
    for test in variant.leakage:
        yield f"leakage {test.name}", _Case(wording.explanation(test))
    for attack in variant.attacks:
        outcome = f"{attacks.label(attack).text}. {attacks.explanation(attack)}"
        yield f"attack {attack.name}", _Case(outcome)
    for budget in compared.budgets:
        yield f"budget {budget.metric}", _Case(budget.detail, skipped=budget.state == "skipped")


def _title(objection: Objection) -> str:
    match objection.kind:
        case "problem":
            return "evaluation"
        case "leak" | "control" | "inconclusive":
            return f"leakage {objection.subject}"
        case "attack" | "budget":
            return f"{objection.kind} {objection.subject}"
        case _:
            return f"keeps {objection.subject or 'the variant'}"


def _write(suite: Element, title: str, case: _Case, variant: VariantResult | None) -> None:
    element = SubElement(suite, "testcase", classname=suite.attrib["name"])
    element.set("name", changes.one_line(title))
    if objections := [objection for objection in case.objections if not objection.accepted]:
        first, lines = objections[0], [changes.one_line(o.message) for o in objections]
        broken = first.kind == "problem" and variant is not None and variant.status == "error"
        tag = "error" if broken else "failure"
        SubElement(element, tag, type=first.kind, message=lines[0]).text = "\n".join(lines)
        if file := changes.repository_file(first.file):
            element.set("file", changes.one_line(file))
            if first.line:
                element.set("line", str(first.line))
    elif case.skipped:
        SubElement(element, "skipped", message=changes.one_line(case.output))
    accepted = (f"Accepted: {o.message}" for o in case.objections if o.accepted)
    if output := "\n".join(map(changes.one_line, filter(None, (case.output, *accepted)))):
        SubElement(element, "system-out").text = output


def _count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for tag, attribute in _OUTCOMES.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
