"""The gate and its reports never set a speedup in instructions against one in cycles."""

import pytest
from comparison_support import results

from leakline.comparison import compare
from leakline.comparison.standard import next_standard
from leakline.evaluation import budgets
from leakline.report import junit, markdown
from leakline.result import VariantResult

FAULTY = results({"it": VariantResult(status="error")})


def measured(cost, speedup):
    metrics, on_spike = {cost: 1200 // speedup, "speedup": speedup}, cost == "instructions"
    budget = budgets.judge("speedup", "-5%", metrics, ())
    variant = VariantResult(status="pass", on_spike=on_spike, metrics=metrics, budgets=[budget])
    return results({"it": variant})


@pytest.mark.parametrize("base_is_faulty", [False, True])
@pytest.mark.parametrize("before", ["cycles", "instructions"])
@pytest.mark.parametrize("now", ["cycles", "instructions"])
def test_a_speedup_is_held_only_to_one_of_its_kind(before, now, base_is_faulty):
    base = measured(before, 4)
    standard = next_standard(None, base)
    if base_is_faulty:
        base, standard = FAULTY, next_standard(standard, FAULTY)
    compared = compare(measured(now, 2), base, standard=standard).variants["it"]
    assert compared.budgets[0].state == ("broken" if before == now else "skipped")
    alike = before == now and not base_is_faulty
    assert compared.metrics["speedup"].delta == (-2 if alike else None)


def test_a_change_on_spike_is_told_in_instructions():
    head = measured("instructions", 2)
    compared = compare(head, measured("instructions", 4))
    summary = markdown.summary(head, compared)
    assert "| Speedup in instructions | 4.00× | 2.00× |" in summary
    assert "| Instructions | 300 | 600 |" in summary
    assert "speedup: 2.00× in instructions" in junit.junit(head, compared)
