"""The studies' tables, from results that lack something."""

import importlib
from pathlib import Path

import pytest

from leakline.result import LeakageResult, VariantResult


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "studies")
    return importlib.import_module


def taking(cycles, *tests):
    return VariantResult(status="pass", metrics={"cycles": cycles}, leakage=tests)


def test_the_papers_figures_keep_their_columns_beside_a_variant_that_did_not_run(study):
    head, *rows = study("gf256").speed({"aes": taking(100), "bm-sw": taking(5000)})
    assert {len(row) for row in rows} == {len(head)}
    assert rows[1] == ("`bm-sw`", "5,000", "5,000", "50.0×", "", "1,291,317", "57.7×", "")
    assert rows[2] == ("`bm-byte`", "", "", "", "", "177,645", "7.9×", "7.27×")


def test_a_test_without_figures_is_shown_as_inconclusive(study):
    variant = taking(1, LeakageResult(name="shares", verdict="inconclusive"))
    names = "unit-sequence", "inverter-2", "inverter-3", "aes128-masked"
    *_, last = study("cryptrisc").further(dict.fromkeys(names, variant))
    assert last == ("`aes128-masked`", "`shares`", "0", "inconclusive", "")


def test_a_table_whose_tests_were_skipped_leaves_the_others(study, capsys):
    gf256 = study("gf256")
    variants = {"aes": taking(100), "bm-byte-sbox": taking(10)}
    study("tables").print_tables(variants, (gf256.fixes, gf256.speed))
    missing, table = capsys.readouterr().out.split("\n\n", 1)
    assert missing == "No table of fixes, as the results lack 'first-order'."
    assert "| `aes` | 100 |" in table
