"""What the studies of papers share: their results as Markdown tables."""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from leakline.result import LeakageResult, Result, VariantResult

Variants = Mapping[str, VariantResult]
Row = Sequence[str]


def numbers(values: Iterable[float | None], spec: str = ",.0f", unit: str = "") -> list[str]:
    return ["" if x is None else f"{x:{spec}}{unit}".replace("-", "−") for x in values]


def more(value: float, base: float, digits: int = 1) -> str:
    return numbers([100 * (value / base - 1)], f"+.{digits}f", "%")[0]


def strength(test: LeakageResult) -> str:
    """Its largest |t|, in bold if that is a leak."""
    if test.max_t is None:
        return test.verdict
    text = f"{test.max_t:,.{0 if test.max_t >= 10 else 1}f}"
    return {"leak": f"**{text}**", "no-leak": text}.get(test.verdict, test.verdict)


def strength_at(test: LeakageResult) -> str:
    return f"{strength(test)} at {test.traces:,}"


def tests_of(variant: VariantResult) -> dict[str, LeakageResult]:
    return {test.name: test for test in variant.leakage}


def markdown(rows: Iterable[Row]) -> str:
    cells = list(rows)
    head, *body = ("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in cells)
    return "\n".join([head, "|---|" + "--:|" * (len(cells[0]) - 1), *body, ""])


def load_results(description: str) -> Variants:
    """The variants in the results that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("results", nargs="+", type=Path)
    variants: dict[str, VariantResult] = {}
    for file in parser.parse_args().results:
        variants |= Result.model_validate_json(file.read_bytes()).variants
    return variants


def print_tables(variants: Variants, tables: Iterable[Callable[[Variants], Iterable[Row]]]) -> None:
    for table in tables:
        try:
            print(markdown(table(variants)))
        except KeyError as missing:
            print(f"No table of {table.__name__}, as the results lack {missing}.\n")
