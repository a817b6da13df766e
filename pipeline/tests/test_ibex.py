"""Ibex through its own FuseSoC core, with no RTL of ours."""

import shutil

import pytest
import yaml
from pipeline_support import ROOT, problem, verdicts

pytestmark = pytest.mark.long


@pytest.fixture
def ibex(project):
    shutil.copytree(ROOT / "sw", project.folder / "sw")
    described = yaml.safe_load((ROOT / "docs/examples/ibex/leakline.yml").read_text())

    def run(**drive):
        described["variants"]["aes"]["drive"] |= drive
        return project.evaluate(yaml.safe_dump(described)).variants["aes"]

    return run


def test_aes_is_right_and_its_leak_has_a_line_and_an_instruction(ibex):
    variant = ibex()
    assert verdicts(variant) == {"first-order": "leak"}
    assert variant.outputs_checked == 200
    first = variant.leakage[0].sources[0]
    assert (first.file, first.line) == ("ibex:rtl/ibex_top.sv", 76)  # data_rdata_i
    assert first.instruction.startswith("lw ")
    assert "in->columns[0]" in first.firmware.text


def test_an_input_that_keeps_it_from_starting_is_named(ibex):
    _, message = problem(ibex(tie={"scan_rst_ni": 1}, limit=1000))
    assert "not past address 0 after 1,000 cycles" in message
    assert "stays 0: fetch_enable_i" in message
