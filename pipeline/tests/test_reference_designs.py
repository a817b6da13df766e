"""The designs in hw/, on their real cores."""

import pytest
from pipeline_support import ROOT, problem, verdicts

from leakline import evaluate

pytestmark = pytest.mark.designs


def test_zkne_is_right_and_faster_than_both_baselines(cluster):
    measured = evaluate(ROOT / "hw/zkne", cluster, skip=["ppa", "leakage"]).variants
    assert [variant.outputs_checked for variant in measured.values()] == [208] * 4
    bytewise, stepwise, ttable, zkne = measured.values()
    assert zkne.metrics["speedup"] > ttable.metrics["speedup"] > 1 > stepwise.metrics["speedup"]
    assert zkne.metrics["cycles@key_schedule"] < bytewise.metrics["cycles@key_schedule"]
    # One instruction for each S-box of FIPS 197.
    crypto = {region.name: region.classes["crypto"] for region in zkne.performance.regions}
    assert crypto == {"key_schedule": 40, "encrypt": 160}
    calls = {region.name: region.calls for region in stepwise.performance.regions[2:]}
    assert calls == {"add_round_key": 11, "sub_bytes": 10, "shift_rows": 10, "mix_columns": 9}


# The container tests evaluate the same manifest on every commit.
@pytest.mark.long
def test_the_root_manifest_shows_a_speedup_an_overhead_a_leak_and_a_pass(cluster):
    result = evaluate(ROOT, cluster)
    zkne = result.variants["zkne"]
    assert result.exit_status == 0
    assert 0 < zkne.metrics["area_overhead_pct"] < 10
    names = (
        "speedup",
        "area_um2",
        "luts",
        "critical_path_ns",
        "power_mw",
        "energy_nj",
        "code_bytes",
    )
    assert [name for name in names if not zkne.metrics.get(name, 0) > 0] == []
    assert zkne.metrics["energy_nj"] < 0.15 * result.variants["bytewise"].metrics["energy_nj"]
    assert verdicts(zkne)["first-order"] == "leak"
    [cpa] = zkne.attacks
    assert (cpa.found, cpa.key) == (True, "0123456789abcdef123456789abcdef0")
    assert verdicts(result.variants["dom-and"])["first-order"] == "no-leak"


def imported(project, design, variant, changes):
    project.describe_import(design, f"{{{variant}: {changes}}}")
    return project.evaluate().variants[variant]


def test_an_instruction_that_the_core_lacks_traps_at_its_line(project):
    changes = "{parameters: {Zkne: 0}, baseline: null}"
    kind, message = problem(imported(project, "hw/zkne", "zkne", changes))
    assert kind == "check"
    assert "trapped on an illegal instruction" in message
    assert "sw/aes/zkne.c:" in message


@pytest.mark.long
def test_the_findings_for_ttable_are_instructions_of_its_firmware(project):
    changes = "{baseline: null, attacks: null, leakage: {key: null}}"
    [test] = imported(project, "hw/zkne", "ttable", changes).leakage
    assert len(test.sources) > 3
    for source in test.sources:
        assert source.instruction
        assert source.file.endswith(".sv")
        assert source.firmware.file.startswith("sw/aes/")
        assert not source.firmware.approximate


def test_opentitan_plain_is_right_and_leaks(project):
    plain = imported(project, "hw/opentitan_aes", "plain", "{}")
    assert (plain.status, plain.metrics["cycles"], plain.outputs_checked) == ("pass", 12, 208)
    assert [attack.key for attack in plain.attacks] == ["0123456789abcdef123456789abcdef0"]
    assert verdicts(plain) == {"first-order": "leak", "key": "leak"}


@pytest.mark.long
def test_opentitan_masked_leaks_only_without_randomness(project):
    one = "{fixed: {plaintext: da39a3ee5e6b4b0d3255bfef95601890}}"
    changes = f"{{baseline: null, leakage: {{key: null, first-order: {one}}}}}"
    masked = imported(project, "hw/opentitan_aes", "masked", changes)
    assert (masked.metrics["cycles"], masked.leakage[0].traces) == (56, 20_000)
    assert verdicts(masked) == {"first-order": "no-leak", "no-randomness": "leak"}


def test_the_gadgets_are_right_and_pass_probing_on_two_shares(cluster):
    chosen = {"variants": ["*-2", "trivium", "keccak-50"], "tests": ["probing", "no-fresh-bits"]}
    *gadgets, trivium, keccak = evaluate(
        ROOT / "hw/prim", cluster, skip=["ppa"], **chosen
    ).variants.values()
    assert (trivium.problems, trivium.outputs_checked) == ([], 204)
    assert (keccak.problems, keccak.outputs_checked) == ([], 200)
    assert [*map(verdicts, gadgets)] == [{"probing": "no-leak", "no-fresh-bits": "leak"}] * 3
