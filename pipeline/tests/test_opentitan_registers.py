"""OpenTitan's HMAC and KMAC, through their own core files and their TL-UL ports."""

import pytest
from pipeline_support import ROOT, verdicts

from leakline import evaluate

pytestmark = pytest.mark.long


def example(name, cluster):
    path = ROOT / "docs" / "examples" / f"opentitan_{name}" / "leakline.yml"
    return evaluate(path, cluster, skip=["ppa"], root=ROOT).variants[name]


def test_hmac_is_right_and_leaks_its_key_in_its_core(cluster):
    variant = example("hmac", cluster)
    assert (verdicts(variant), variant.outputs_checked) == ({"key": "leak"}, 200)
    assert "hmac_core.sv" in variant.leakage[0].model_dump_json()


def test_kmac_is_right_and_leaks_only_without_its_masks(cluster):
    variant = example("kmac", cluster)
    assert verdicts(variant) == {"key": "no-leak", "masks-off": "leak"}
    assert variant.outputs_checked == 20
