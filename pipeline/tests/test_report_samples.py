"""Made-up results for the report's tests, and a check that they cover every outcome."""

import random
from typing import Any, get_args

from leakline.result import (
    T_LIMIT,
    BudgetResult,
    LeakageResult,
    Peak,
    Problem,
    Result,
    Source,
    Status,
    TTrace,
    VariantResult,
    Verdict,
)

ONE_VALUE = "Only one fixed value was tested, which can hide a leak."


def noise(points: int, spikes: dict[int, float] | None = None, step: int = 1) -> TTrace:
    rng = random.Random(points)
    design = [rng.gauss(0, 1) for _ in range(points)]
    strongest = [max(t, rng.gauss(0, 1.2), rng.gauss(0, 1.2), key=abs) for t in design]
    for point, t in (spikes or {}).items():
        design[point], strongest[point] = t * 0.6, t
    return TTrace(design=design, strongest=strongest, cycles_per_point=step)


def leak(**changes: Any) -> LeakageResult:
    fields = {"name": "first-order", "verdict": "leak", "traces": 2048, "max_t": 41.2}
    return LeakageResult(**{**fields, "threshold": 5.9, "comparisons": 1344, **changes})


def no_leak(**changes: Any) -> LeakageResult:
    fields = {"verdict": "no-leak", "traces": 100_000, "max_t": 3.4, "detectable_effect": 0.0454}
    return leak(**{**fields, **changes})


def result_of(variants: dict[str, VariantResult], project: str = "my-aes") -> Result:
    tools = {"verilator": "5.040", "yosys": "0.57", "clang": "20.1.8"}
    return Result(project=project, seed=20240229, tools=tools, variants=variants)


def mixed() -> Result:
    core = {"code_bytes": 1412, "area_um2": 41234.5, "cells": 24110, "flip_flops": 2391}
    core["critical_path_ns"] = 3.412
    faster = {"cycles": 412, "speedup": 14.9, "area_um2": 42101.2, "area_overhead_pct": 2.1}
    slower = {"cycles": 56, "speedup": 0.21, "area_um2": 61234.5, "area_overhead_pct": 212.4}
    infinite = TTrace(design=[0.3, 2.0, 12.0, -1.0], strongest=[0.9, T_LIMIT, 17.0, -T_LIMIT])
    bytewise = VariantResult(
        status="pass", metrics={**core, "cycles": 6140}, skipped=["leakage"], outputs_checked=64
    )
    zkne = VariantResult(
        status="pass",
        baseline="bytewise",
        metrics={**core, **faster},
        outputs_checked=64,
        inputs={"rtl": "9f" * 32, "firmware": "3c" * 32},
        leakage=[
            leak(
                expect="leak",
                max_t=812.0,
                t_trace=noise(400, {40: 812, 43: -96, 70: 31, 120: -14}, step=2),
                peaks=[Peak(where="core.ex_stage.zkne", cycle=80, t=812)],
                notes=[ONE_VALUE],
            )
        ],
    )
    plain = VariantResult(
        status="pass",
        metrics={"cycles": 12, "area_um2": 19601.0},
        outputs_checked=64,
        leakage=[leak(expect="leak", max_t=T_LIMIT, t_trace=infinite, notes=[ONE_VALUE])],
    )
    masked = VariantResult(
        status="fail",
        baseline="plain",
        metrics=slower,
        outputs_checked=64,
        unobserved=["aes_core.key_store"],
        budgets=[
            BudgetResult(metric="cycles", limit="50", state="broken", detail="56 is above 50"),
            BudgetResult(metric="area_um2", limit="+2%", state="skipped", detail="no base commit"),
        ],
        leakage=[
            leak(
                t_trace=noise(56, {3: 18, 9: -41.2, 10: 12}),
                sources=[
                    Source(signal="aes_core.state_q", cycle=9, t=-41.2),
                    Source(signal="aes_core.u_sbox.t_q", cycle=3, t=18, file="sbox.sv", line=88),
                ],
            ),
            leak(name="key", timing_leak=True, max_t=77.0),
            LeakageResult(name="probing", verdict="inconclusive", reason="it needs a netlist"),
        ],
    )
    gadget = VariantResult(
        status="pass",
        metrics={"cycles": 1, "area_um2": 31.9},
        outputs_checked=64,
        leakage=[no_leak(t_trace=TTrace(design=[1.2], strongest=[-3.4]))],
    )
    message = 'leakline.yml:14: port "strat_i" does not exist.\nDid you mean "start_i"?'
    broken = VariantResult(status="error", problems=[Problem(kind="input", message=message)])
    variants = {"bytewise": bytewise, "zkne": zkne, "plain": plain, "masked": masked}
    return result_of({**variants, "dom-and": gadget, "broken": broken})


def saying(text: str) -> Result:
    """A result with ``text`` wherever a user's words can be."""
    test = leak(
        name=text,
        model=text,
        granularity=text,
        notes=[text],
        t_trace=noise(3),
        peaks=[Peak(where=text, cycle=1, t=9)],
        sources=[Source(signal=text, cycle=1, t=9, file=text, line=1)],
    )
    variant = VariantResult(
        status="error",
        baseline=text,
        metrics={"speedup": 2},
        leakage=[test, LeakageResult(name=text, verdict="inconclusive", reason=text)],
        budgets=[BudgetResult(metric=text, limit=text, state="broken", detail=text)],
        problems=[Problem(kind="tool", message=text)],
        unobserved=[text],
        notes=[text],
        inputs={text: text},
    )
    return Result(project=text, seed=0, tools={text: text}, variants={text: variant})


def test_the_mixed_sample_has_every_status_and_verdict():
    variants = mixed().variants.values()
    assert {variant.status for variant in variants} == set(get_args(Status))
    assert {t.verdict for variant in variants for t in variant.leakage} == set(get_args(Verdict))
