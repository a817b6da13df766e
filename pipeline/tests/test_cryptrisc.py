"""CryptRISC: the masked unit alone, and on the real CVA6."""

import itertools

import cryptrisc_support
import pytest
from pipeline_support import ROOT, verdicts

from leakline import evaluate

DESIGN = ROOT / "hw/cryptrisc"
ALGORITHMS = ("aes128", "aes192", "aes256", "sha256", "sha512", "sm3", "sm4")


@pytest.mark.designs
def test_the_masked_core_agrees_with_spike_under_every_table(project):
    wrong, spent = cryptrisc_support.compare(project, "masked")
    assert wrong == []
    # The firmware's tables reach the unit. hw/dv checks how many shares each then gives.
    slower = [("boolean", 1), ("affine", 1), ("multiplicative", 1)]
    slower += [("arithmetic", masks) for masks in (1, 2, 3)]
    assert all(spent[a] < spent[b] for a, b in itertools.pairwise(slower))
    assert spent["corrected", 1] < spent["paper", 1]


@pytest.mark.designs
def test_aes_is_right_on_the_masked_core(project):
    # The code of aes64es-masked ends just before its key, which CVA6 must not fetch.
    project.describe_import("hw/cryptrisc", "{aes128-masked: {baseline: null}, aes64es-masked: {}}")
    aes, alone = project.evaluate(skip=["ppa", "leakage"]).variants.values()
    assert (aes.problems, alone.problems) == ([], [])
    assert aes.outputs_checked == 204
    crypto = {region.name: region.classes["crypto"] for region in aes.performance.regions}
    assert not {"nop", "system"} & {*aes.performance.window.classes}
    assert crypto == {"key-schedule": 30, "encrypt": 20, "inverse-key-schedule": 18, "decrypt": 20}


def test_the_shares_of_the_unit_pass_and_its_controls_leak(cluster):
    expected = {"boolean-4000": "no-leak", "affine-4000": "no-leak"}
    expected |= dict.fromkeys(["boolean-no-randomness", "unmasked", "multiplicative-zero"], "leak")
    result = evaluate(DESIGN, cluster, variants=["unit-aes64esm"], tests=expected, skip=["ppa"])
    assert verdicts(result.variants["unit-aes64esm"]) == expected


@pytest.mark.long
def test_the_unmasked_core_agrees_with_spike(project):
    wrong, _ = cryptrisc_support.compare(project, "cfu")
    assert wrong == []


@pytest.mark.long
def test_every_algorithm_is_right_and_faster_with_the_unit(cluster):
    names = [f"{name}-{core}" for name in ALGORITHMS for core in ("base", "cfu", "masked")]
    variants = evaluate(DESIGN, cluster, variants=names, skip=["ppa", "leakage"]).variants
    assert {name: variants[name].outputs_checked for name in names} == dict.fromkeys(names, 204)
    for name in ALGORITHMS:
        cfu, masked = variants[f"{name}-cfu"], variants[f"{name}-masked"]
        assert cfu.metrics["speedup"] >= masked.metrics["speedup"] > 1
        assert cfu.definition["firmware"] == masked.definition["firmware"]


@pytest.mark.long
def test_every_variant_of_the_unit_gives_its_vector(cluster):
    variants = evaluate(DESIGN, cluster, variants=["unit-*"], skip=["ppa", "leakage"]).variants
    assert [variant.outputs_checked for variant in variants.values()] == [4] * 20
