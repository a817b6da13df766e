"""Sizes that follow a variant's parameters."""

import pytest

from leakline.comparison.definition import define
from leakline.manifest import overrides, sweep
from leakline.manifest.arithmetic import calculate

MASKED = """\
project: tests
variants:
  it:
    sources: [a.sv]
    top: a
    drive: {}
    parameters: {Order: 1}
    operations: 32 / (Order + 1)
    values:
      x: {bits: 8, shares: Order + 1}
      r: {bits: Order * (Order + 1)}
"""


def sizes(variant):
    spec = variant.spec
    return spec.values["x"].shares, spec.values["r"].bits, spec.operations


def swept(loaded, *texts):
    loaded, names = overrides.swept(loaded, ["it"], sweep.parse(texts))
    return [loaded.variants[name] for name in names]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("1 + 2*N", 7),
        ("(1+2) * N", 9),
        ("10 - N - 2", 5),
        ("100 / N / 2", 16),
        ("7 / 2 * 2", 6),
        ("-7 / 2", -3),
        ("7 / (1 - N)", -3),
        ("0x10 - -1_000", 1016),
        ("0o17 // N % 2", 1),
        ("(1 - N) // 4 + (0 - 1) % N", 1),
        ("(" * 99 + "N" + ")" * 99, 3),
    ],
)
def test_arithmetic_is_that_of_verilog(text, result):
    assert calculate(text, {"N": 3}.get) == result


@pytest.mark.parametrize("text", ["", "N +", "(N", "N)", "2N", "N N", "N ** 2", "N << 2", "1.5"])
def test_anything_else_is_no_formula(text):
    with pytest.raises(ValueError, match="expected a whole number, or a formula"):
        calculate(text, {"N": 3}.get)


@pytest.mark.parametrize("order", ["3", "0x3", "4'd3", "2'hf", "8'b1_1", "4'sh3"])
def test_a_parameter_counts_as_the_design_gets_it(load, order):
    assert sizes(load(MASKED.replace("Order: 1", f"Order: {order}")).variants["it"]) == (4, 12, 8)


def test_heirs_and_repeats_have_their_own_numbers(load):
    heirs = '  d${n}: {for_each: {n: [2, 4]}, extends: it, parameters: {Order: "${n}"}}\n'
    variants = load(MASKED + heirs).variants
    assert [sizes(each) for each in variants.values()] == [(2, 2, 16), (3, 6, 10), (5, 20, 6)]


@pytest.mark.parametrize("written", ["{Order: 1}", "{Order: 0}", "{}"])
def test_a_sweep_comes_first(load, written):
    points = swept(load(MASKED.replace("{Order: 1}", written)), "Order=2,31,32")
    assert [sizes(point) for point in points[:2]] == [(3, 6, 10), (32, 992, 1)]
    assert str(points[2]).endswith('\n"32 / (Order + 1)" is 0 for Order=32.')


def test_a_definition_has_only_the_numbers(load):
    plain = MASKED.replace("32 / (Order + 1)", "16").replace("Order * (Order + 1)", "2")
    with_formulas = define(load(MASKED).variants["it"].spec)
    assert with_formulas == define(load(plain.replace("Order + 1", "2")).variants["it"].spec)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("shares: Order", "shares: Ordr", 10, 'parameters.\nDid you mean "Order"?'),
        *(
            ("Order: 1", f"Order: {value}", 10, '"Order", whose value is not a whole number')
            for value in ("fast", '"1"', "1.5", "4'b12", "[1]")
        ),
        ("Order: 1", "Order: 1e30", 10, "more than 64 bits"),
        ("32 / (Order + 1)", "32 / (Order - 1)", 8, '"32 / (Order - 1)" divides by zero'),
        ("Order: 1", "Order: 4'shf", 8, "divides by zero"),
        ("shares: Order + 1", "shares: Order - 2", 10, '\n"Order - 2" is -1 for Order=1.'),
        ("shares: Order + 1", "shares: Order * 1e6", 10, 'its shares.\n"Order * 1e6" is 1000000'),
        ("shares: Order + 1", "element: Order + 64", 10, 'to 64.\n"Order + 64" is 65'),
        ("shares: Order + 1", 'shares: "${n} + 1"', 10, "only inside the entry"),
        ("shares: Order + 1", "shares: " + "(" * 5000, 10, "at most 200 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_with_its_line(load, old, new, line, words):
    message = str(load(MASKED.replace(old, new)).variants["it"])
    assert message.startswith(f'leakline.yml:{line}: variant "it", ')
    assert words in message
