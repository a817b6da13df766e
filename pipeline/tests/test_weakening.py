"""Which changes to a manifest need a maintainer's acceptance."""

import json
import random

import pytest
from comparison_support import SET, STEPS, TEST, WAIVER, definition, ids, result, subjects

from leakline.comparison import Standard, compare, next_standard, weakening
from leakline.manifest import schema
from leakline.manifest.attacks import Attack
from leakline.manifest.drive import Bus, Drive, Retire
from leakline.manifest.ppa import AnalysisView, Ppa
from leakline.manifest.steps import Step

LOAD, _, LOADED, PAUSE = STEPS
FIRMWARE = {"firmware": {"sources": ["main.c"], "march": "rv32i"}}
FROM_CORE = {"sources": None, "top": None, "core": "a:b:c:1.0", "target": "sim"}
SPEEDUP = {"budgets.speedup": 2, "baseline": "plain"}
T, A = "leakage.first", "attacks.cpa"

# The edits that both sides have, the key that the head changes, and its value there.
WEAKER = [
    *(({}, key, None) for key in (T, A, "budgets.cycles", "reference", "vectors")),
    ({"values.z": {"bits": 1}}, "values.z", None),
    ({}, "vectors", [{"x": "0001", "k": 1, "y": 2}, {"x": "0002", "k": 1, "y": 4}]),
    ({}, "reference", "other.py:run"),
    ({}, "check_runs", 199),
    ({"check_runs": 4}, "check_runs", 2),
    ({"check_runs": 201}, "check_runs", None),
    ({}, f"{T}.traces", 9999),
    ({}, f"{T}.order", None),
    ({}, f"{T}.points", 1),
    ({f"{T}.model": "glitches"}, f"{T}.model", "toggles"),
    ({}, f"{T}.engine", "netlist"),
    ({}, "srams", ["u_cache.data"]),
    ({"srams": ["u_cache.data"]}, "srams", ["u_cache.*"]),
    ({f"{T}.netlist": "a.v"}, f"{T}.netlist", "b.v"),
    ({f"{T}.engine": "netlist", f"{T}.netlist": "mapped"}, f"{T}.netlist", None),
    ({f"{T}.netlist": "mapped"}, f"{T}.weights", "unit"),
    ({f"{T}.model": "glitches", f"{T}.netlist": "mapped"}, f"{T}.delays", "library"),
    ({}, f"{A}.engine", "netlist"),
    ({f"{A}.netlist": "a.v"}, f"{A}.netlist", "b.v"),
    ({}, f"{T}.granularity", "design"),
    ({}, f"{T}.scope", ["u_core"]),
    ({}, f"{T}.scope", ["u_core.sbox", "u_io.fifo"]),
    ({}, f"{T}.scope", ["u_cor", "u_io.fifo"]),
    ({f"{T}.scope": "u_*"}, f"{T}.scope", "u_*_q"),
    ({f"{T}.scope": None}, f"{T}.scope", "u_core"),
    ({f"{T}.granularity": "design"}, f"{T}.scope", ["u_core", "u_io"]),
    ({}, f"{T}.exclude", [{"cycles": "8-10"}]),
    ({}, f"{T}.exclude", [{"from": "load"}]),
    *(({}, f"{T}.{key}", None) for key in ("hold", "constant")),
    ({}, f"{T}.hold", {"mode": 1, "start": 0}),
    ({}, f"{T}.constant", {"k": 17}),
    ({}, f"{T}.fixed", {"x": "00ff"}),
    ({}, f"{T}.fixed", {"x": ["00ff", "abce"]}),
    ({}, f"{T}.power", "hamming-weight"),
    ({}, f"{T}.randomness", "off"),
    ({}, f"{T}.noise", 2),
    ({}, f"{T}.expect", "leak"),
    ({f"{T}.back_to_back": True}, f"{T}.back_to_back", False),
    ({}, f"{A}.expect", None),
    ({}, f"{A}.traces", 500),
    ({}, f"{A}.cycles", "3-9"),
    ({f"{A}.cycles": None}, f"{A}.cycles", "0-1000"),
    ({}, f"{A}.key", 4),
    ({}, f"{A}.scope", "u_io"),
    ({}, f"{A}.hypothesis", "identity"),
    ({}, "waivers", [WAIVER, {"module": "u_io", "reason": "Fine."}]),
    ({}, "waivers", [WAIVER | {"signal": "u_core.debug_q*"}]),
    ({}, "waivers", [WAIVER | {"signal": "u_core"}]),
    ({}, "waivers", [WAIVER | {"signal": "u_core.debug_q.$*"}]),
    ({}, "waivers", [WAIVER | {"cycles": "3-6"}]),
    ({}, "waivers", [WAIVER | {"expires": "2030-01-02"}]),
    ({}, "waivers", [{"signal": "u_core.debug_q", "cycles": "3-5", "reason": "Gone."}]),
    ({"waivers": [{"module": "u", "reason": "r"}]}, "waivers", [{"signal": "u", "reason": "r"}]),
    ({}, "budgets.cycles", 61),
    ({}, "budgets.cycles", "+0"),
    ({}, "budgets.area_um2", "+2.5%"),
    ({}, "budgets.area_um2", "+1"),
    (SPEEDUP, "budgets.speedup", 1.5),
    (SPEEDUP, "baseline", "other"),
    (SPEEDUP, "operations", 2),
    ({}, "top", "wrapper"),
    (FROM_CORE, "target", "lint"),
    (FROM_CORE, "core", "a:b:d:1.0"),
    ({}, "values.k.random", True),
    ({}, "values.x.shares", 3),
    ({}, "values.x.layout", "interleaved"),
    ({}, "drive.tie", {"en": 0}),
    ({}, "drive.random", ["r0", "r1", "in0"]),
    ({}, "drive.warmup", 1),
    ({}, "drive.reset", {"rst_n": 1}),
    ({"drive.clock": {"a": 1, "b": 2}}, "drive.clock", {"b": 2, "a": 1}),
    ({"drive.trap": {"trap": 1}}, "drive.trap", None),
    ({}, "drive.setup", [SET]),
    ({}, "drive.steps", [LOAD, SET, LOADED]),
    ({}, "drive.steps", [LOAD, SET, LOADED, {"cycles": 3}]),
    ({}, "drive.steps", [LOAD, SET, PAUSE, LOADED]),
    ({}, "drive.steps", [LOAD, {"set": SET["set"] | {"in1": 0}}, LOADED, PAUSE]),
    ({}, "drive.steps", [*STEPS, {"set": {"start": 0}}]),
    ({"drive.warmup": 1}, "drive.steps", [*STEPS, {"cycles": 9}]),
    (
        {"drive.steps": [{"set": {"d[3:0]": 0, "d": "k"}}]},
        "drive.steps",
        [{"set": {"d": "k", "d[3:0]": 0}}],
    ),
    ({"firmware": {"elf": "a.elf"}}, "firmware.elf", "b.elf"),
    ({"firmware": {"core": "a:b:c", "target": "t", "march": "m"}}, "firmware.target", "u"),
]

HARMLESS = [
    ({"check_runs": 2}, {"check_runs": None}),
    ({"check_runs": 200}, {"check_runs": 201}),
    ({"srams": ["a", "b"]}, {"srams": ["b"]}),
    ({}, {"sources": ["b.sv"], "include": "inc", "parameters.W": 4, "defines.FAST": 1}),
    ({}, {T: None, "leakage.renamed": TEST}),
    ({}, {T: None, "leakage.renamed": TEST | {"traces": 20000}}),
    ({}, {"leakage.second": {"fixed": {"k": 0}}, "budgets.cells": 9, "values.z": {"bits": 1}}),
    ({}, {f"{T}.traces": "1e5", f"{T}.order": 3, f"{T}.granularity": "signal", f"{T}.noise": 0}),
    ({f"{T}.engine": "netlist"}, {f"{T}.model": "probing", f"{T}.noise": 0}),
    ({f"{T}.engine": "netlist"}, {f"{T}.engine": None, f"{T}.netlist": "rtl"}),
    ({f"{T}.netlist": "a.v"}, {f"{T}.engine": "netlist", f"{T}.netlist": "./a.v"}),
    ({f"{T}.weights": "load"}, {f"{T}.weights": None, f"{T}.netlist": "mapped"}),
    ({f"{T}.model": "glitches"}, {f"{T}.delays": "unit", f"{T}.weights": "unit"}),
    ({}, {f"{T}.scope": None, f"{T}.exclude": None, "waivers": None}),
    ({}, {f"{T}.scope": ["u_io", "u_c*"], f"{T}.exclude": {"cycles": 9}}),
    ({}, {f"{T}.fixed": [{"x": "0xABCD"}, {"x": "00 ff"}, {"x": "1234"}]}),
    ({}, {f"{T}.constant": {"k": "0x10"}, f"{T}.hold": {"mode": True}, f"{T}.engine": "vcd"}),
    ({}, {f"{T}.exclude": [{"cycles": [9, 8]}, ["load", "loaded"]], f"{T}.model": "toggles"}),
    ({}, {"vectors": [{"y": 3, "x": "0002", "k": "0b1"}, {"x": "0001", "k": 1, "y": 2}]}),
    ({}, {"waivers": [WAIVER | {"cycles": 4, "expires": "2029-01-01", "reason": "Other."}]}),
    (
        {"waivers": [{"module": "u", "reason": "r"}]},
        {"waivers": [{"module": "u.v", "reason": "r"}]},
    ),
    ({}, {"budgets.cycles": "55", "budgets.area_um2": "2.0%"}),
    ({}, {"budgets.area_um2": "+0"}),
    (
        {f"{A}.expect": None, f"{A}.secret": "k"},
        {f"{A}.expect": "no-leak", f"{A}.cycles": None, f"{A}.key": "0x3"},
    ),
    ({}, {"baseline": "plain", "operations": 4}),
    ({}, {f"{T}.back_to_back": True}),
    ({}, {"drive.random": ["r1", "r0"], "drive.limit": 9, "drive.trap": {"trap": 1}}),
    ({}, {"drive.clock": {"clk": "1.0"}, "drive.reset_cycles": 8, "drive.pc": "pc"}),
    ({}, {"drive.steps": [LOAD, SET, LOADED, {"cycles": 1}, {"mark": "new"}, {"cycles": 3}]}),
    ({}, {"drive.steps": [LOAD, SET, LOADED, {"cycles": 9}, {"read": {"q": "y"}}]}),
    ({}, {"drive.steps": [LOAD, {"set": dict(reversed(SET["set"].items()))}, LOADED, PAUSE]}),
    (FROM_CORE, {"core": "a:b:c:1.1"}),
    (FIRMWARE, {"firmware.sources": ["aes.c"], "firmware.march": "rv32imc"}),
    (dict.fromkeys(("leakage", "attacks", "vectors", "reference", "budgets")), {"top": "other"}),
]


def label(case):
    return json.dumps(case)[:60] if isinstance(case, dict | list) else None


def made(edits):
    return result(edits, metrics={"cycles": 50, "area_um2": 1000.0, "speedup": 3, "cells": 1})


def stored(standard):
    """As it comes back from a database that does not keep the order of keys."""
    return Standard.model_validate_json(json.dumps(standard.model_dump(), sort_keys=True))


@pytest.mark.parametrize(("shared", "key", "value"), WEAKER, ids=label)
def test_a_weakening_fails_until_it_is_accepted_or_undone(shared, key, value):
    base, head = made(shared), made(shared | {key: value})
    standard = next_standard(None, base, name="1")
    comparison = compare(head, base, standard=standard)
    assert (comparison.status, subjects(comparison)) == ("fail", [("weakened", key)])

    carried = stored(next_standard(standard, head, name="2"))
    assert ids(compare(head, head, standard=carried)) == ids(comparison)
    assert compare(head, base, standard=standard, accepted=ids(comparison)).status == "pass"
    cleared = stored(next_standard(carried, head, accepted=ids(comparison), name="3"))
    assert compare(head, head, standard=cleared).objections == []
    if not key.endswith(("fixed", "vectors", "scope", "exclude")):  # The head added to those.
        assert compare(base, head, standard=carried).objections == []


@pytest.mark.parametrize(("shared", "edits"), HARMLESS, ids=label)
def test_a_change_that_hides_nothing_needs_no_acceptance(shared, edits):
    assert compare(made(shared | edits), made(shared)).objections == []


def test_mixed_changes_keep_their_ids_from_commit_to_commit():
    chance = random.Random(1)
    weaker = [{key: value} for shared, key, value in WEAKER if not shared and key.count(".") != 1]
    stronger = [edits for shared, edits in HARMLESS if not shared and T not in edits]
    base = made({})
    standard = next_standard(None, base, name="base")
    for _ in range(40):
        chosen = [*chance.sample(stronger, 3), *chance.sample(weaker, 3)]
        head = made({key: value for edits in chosen for key, value in edits.items()})
        first = sorted(ids(compare(head, standard=standard)))
        assert first
        accepted = chance.sample(first, len(first) // 2)
        carried = stored(next_standard(standard, head, accepted=accepted, name="head"))
        assert ids(compare(head, standard=carried)) == set(first) - set(accepted), chosen
        assert next_standard(carried, head, name="later") == carried


def test_a_renamed_test_must_be_no_weaker():
    head = made({T: None, "leakage.renamed": TEST | {"traces": 1000}})
    [objection] = compare(head, made({})).objections
    assert objection.message == 'masked: the test "first" was removed'


def test_the_usual_check_runs_are_stored_as_before_they_had_a_key():
    assert "check_runs" not in definition({"check_runs": 200})
    [objection] = compare(made({"check_runs": 2}), made({})).objections
    assert objection.message == "masked: check_runs fell from 200 to 2"


def test_messages_say_what_changed():
    head = made(
        {f"{T}.traces": 2000, "budgets.cycles": 70, "waivers": [WAIVER | {"cycles": "3-9"}]}
    )
    assert [objection.message for objection in compare(head, made({})).objections] == [
        'masked: the budget for "cycles" loosened from 60 to 70',
        'masked: traces of the test "first" fell from 10,000 to 2,000',
        "masked: waivers now cover u_core.debug_q in cycles 3-9 until 2030-01-01",
    ]


def test_every_key_of_the_schema_has_a_rule():
    keys = weakening.policy(definition(), definition())
    decided = {
        schema.VariantSpec: keys.keys() - {"toplevel", "digests"},  # Files give those.
        Ppa: keys["ppa"],
        Drive: keys["drive"],
        schema.Firmware: keys["firmware"],
        schema.Value: keys["values"].policy,
        schema.LeakageTest: keys["leakage"].policy,
        Attack: keys["attacks"].policy,
        # The rules for these lists read their entries' keys themselves.
        AnalysisView: ["liberty", "mhz", "constraints"],
        schema.Waiver: ["signal", "module", "cycles", "reason", "expires"],
        schema.Window: ["from_", "to", "cycles"],
        Retire: ["valid", "pc"],
        Bus: ["protocol", "prefix", "ports"],
        Step: [
            "set",
            "cycles",
            "wait",
            "read",
            "send",
            "receive",
            *("write", "fetch", "poll", "fifo", "mask"),
            "repeat",
            "together",
            "mark",
            "limit",
            "steps",
        ],
    }
    for section, rules in decided.items():
        assert set(section.model_fields) == set(rules), section


def test_the_form_of_a_definition_stays_as_it_is_stored():
    """A key that joins this, or is spelled anew, would fail every commit with an older base."""
    bare = dict.fromkeys(("vectors", "reference", "waivers", "budgets"))
    edits = {"values": {"k": {"bits": 8}}, "drive": {"clock": "clk", "steps": [{"set": {"d": 16}}]}}
    checks = {T: {"fixed": {"k": 16}}, A: {"kind": "snr"}}
    conditions = {"power": "hamming-distance", "randomness": "on"}
    assert definition(bare | edits | checks | FIRMWARE) == {
        "sources": ["a.sv"],
        "top": "core",
        "operations": 1,
        "values": {
            "k": {"bits": 8, "shares": 1, "sharing": "xor", "endian": "big", "layout": "packed"}
        },
        "drive": {"clock": [["clk", "1"]], "reset_cycles": 4, "steps": [{"set": {"d": "0x10"}}]},
        "firmware": FIRMWARE["firmware"] | {"memory": {"base": 0, "size": 262144}},
        "leakage": {
            "first": {"fixed": [{"k": "0x10"}], "traces": 100000, "order": 1, "points": 1}
            | {"model": "toggles", "granularity": "module", "expect": "no-leak", **conditions}
        },
        "attacks": {
            "cpa": {"kind": "snr", "secret": "key", "guess_bits": 8, "round": "first"}
            | {
                "intermediate": "sbox",
                "hypothesis": "hamming-weight",
                "traces": 10000,
                **conditions,
            }
        },
    }


@pytest.mark.parametrize("path", ["", "drive", "values.x", T, A])
def test_a_key_of_a_later_version_may_not_change(path):
    def with_key(value):
        later = made({})
        section = later.variants["masked"].definition
        for key in filter(None, path.split(".")):
            section = section[key]
        section["depth"] = value
        return later

    assert compare(with_key(2), with_key(2)).objections == []
    for head, base in (
        (with_key(3), with_key(2)),
        (made({}), with_key(2)),
        (with_key(2), made({})),
    ):
        assert subjects(compare(head, base)) == [("weakened", f"{path}.depth".lstrip("."))]


def test_a_key_of_another_shape_is_a_weakening():
    later = made({})
    later.variants["masked"].definition["leakage"]["first"]["traces"] = {"most": 10}
    assert subjects(compare(later, made({}))) == [("weakened", "leakage")]
