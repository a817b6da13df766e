"""The designs in hw/, on their real cores."""

import pytest
from pipeline_support import ROOT, problem, verdicts

from leakline import evaluate


def test_zkne_is_right_faster_than_both_baselines_and_leaks(cluster):
    measured = evaluate(ROOT / "hw/zkne", cluster, skip=["ppa", "leakage"]).variants
    assert [variant.outputs_checked for variant in measured.values()] == [208] * 3
    assert measured["zkne"].metrics["speedup"] > measured["ttable"].metrics["speedup"] > 1


def test_the_root_manifest_shows_a_speedup_an_overhead_a_leak_and_a_pass(cluster):
    result = evaluate(ROOT, cluster)
    zkne = result.variants["zkne"]
    assert result.exit_status == 0
    assert 0 < zkne.metrics["area_overhead_pct"] < 10
    assert verdicts(zkne)["first-order"] == "leak"
    assert verdicts(result.variants["dom-and"])["first-order"] == "no-leak"


def test_an_instruction_that_the_core_lacks_traps_at_its_line(project):
    text = f"""
        project: trap
        imports:
          - manifest: {ROOT / "hw/zkne"}
            variants: {{zkne: {{parameters: {{Zkne: 0}}, baseline: null}}}}
    """
    project.write("leakline.yml", text)
    kind, message = problem(project.evaluate(root=None).variants["zkne"])
    assert kind == "check"
    assert "trapped on an illegal instruction" in message
    assert "sw/aes/zkne.c:" in message


def test_opentitan_is_right_and_leaks_without_masks(cluster):
    plain, masked = evaluate(ROOT / "hw/opentitan_aes", cluster, skip=["ppa"]).variants.values()
    assert (plain.metrics["cycles"], masked.metrics["cycles"]) == (12, 56)
    assert masked.metrics["speedup"] == pytest.approx(12 / 56)
    assert verdicts(plain)["first-order"] == verdicts(masked)["no-randomness"] == "leak"
