"""Firmware on PicoRV32."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from pipeline_support import problem, verdicts

from leakline.sim.stimulus import Stimulus
from leakline.sim.view import LAST_CYCLE, View

WORD = {"bits": 32}
XOR = """
    LEAKLINE_VALUE uint32_t key, data, result;
    int main(void) {
      uint32_t round_key = *(volatile uint32_t *)&key + BEFORE;
      __asm__ volatile("" : "+r"(round_key));
      leakline_start();
      result = round_key ^ data;
      leakline_stop();
      return 0;
    }
"""
VALUES = {"key": WORD, "data": WORD, "result": WORD}


def test_firmware_is_checked_counted_and_tested(project):
    variant = project.firmware(
        XOR.replace("BEFORE", "1"),
        values=VALUES,
        vectors=[{"key": 2, "data": 5, "result": 6}],
        leakage={"t": {"fixed": {"data": 0}, "constant": {"key": 1}, "traces": 1000}},
    )
    assert verdicts(variant) == {"t": "leak"}
    assert 10 < variant.metrics["cycles"] < 60
    assert variant.metrics["code_bytes"] > 0


@pytest.mark.parametrize("before", ["1", "leakline_random()", "*(volatile uint32_t *)&data"])
@pytest.mark.parametrize("constant", [(), (("key", b"abcd"),)])
def test_a_trace_does_not_depend_on_the_traces_before_it(project, before, constant):
    """What runs before the window is skipped only where that changes nothing."""
    project.firmware(XOR.replace("BEFORE", before), values=VALUES)
    simulator, stimulus = project.simulator(), Stimulus(1, constant=constant)

    def record(traces):
        with simulator.start(project.cluster.store, View("module")) as session:
            return [trace.samples.tobytes() for trace in session.record(stimulus, traces)]

    together = record(range(4))
    assert together == [record(range(trace, trace + 1))[0] for trace in range(4)]
    assert len(set(together)) == 4


@pytest.mark.parametrize("weight", [False, True])
@pytest.mark.parametrize(
    ("cycles", "excluded", "unseen"),
    [
        ((3, 4, 6, 12), [], ((0, 2), (7, 11), (13, LAST_CYCLE - 1))),
        (None, [(0, 5), (3, 8), (9, 10), (14, 1000)], ((0, 4), (4, 7), (14, 999))),
    ],
)
def test_cycles_that_nothing_observes_are_left_out_of_the_waveform(
    project, weight, cycles, excluded, unseen
):
    project.describe_firmware(XOR.replace("BEFORE", "1"), values=VALUES)
    simulator, whole = project.simulator(), View("module", weight=weight)
    windows = tuple(((False, start), (False, stop)) for start, stop in excluded)
    narrow = replace(whole, cycles=cycles, excluded=windows)
    assert narrow.unseen == unseen

    def record(view):
        with simulator.start(project.cluster.store, view) as session:
            return np.array([trace.samples for trace in session.record(Stimulus(1), range(3))])

    expected = record(whole)
    for start, stop in excluded:
        expected[:, start:stop] = 0
    assert np.array_equal(record(narrow), expected[:, cycles] if cycles else expected)


def test_a_value_that_is_changed_in_place_stays_an_input(project):
    source = """
        LEAKLINE_VALUE uint32_t state, result;
        int main(void) { leakline_start(); result = state += 3; leakline_stop(); return 0; }
    """
    values = {"state": WORD, "result": WORD}
    variant = project.firmware(source, values=values, vectors=[{"state": 1, "result": 4}])
    assert (variant.problems, variant.outputs_checked) == ([], 4)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ('__asm__ volatile(".word 0");', "check", ["trapped", "in main"]),
        ("for (;;) {}", "check", ["did not finish in 20,000 cycles", "in main"]),
        ("*(volatile int *)0x50000000 = 1;", "check", ["wrote 0x50000000, outside the memory"]),
        ("return 7;", "check", ["returned 7 from main"]),
        ("leakline_start();", "check", ["without calling both"]),
        ("leakline_stop();", "check", ["leakline_start() and then leakline_stop()"]),
        ("int x = ;", "input", ["does not build", "main.c:2: error: expected expression"]),
        ("void gone(void); gone();", "input", ["undefined symbol: gone", "main.c:2"]),
    ],
)
def test_firmware_that_goes_wrong(project, body, kind, words):
    found, message = problem(project.firmware(f"int main(void) {{ {body} return 0; }}"))
    assert found == kind
    assert [word for word in words if word not in message] == [], message


def test_a_value_that_the_firmware_lacks(project):
    variant = project.firmware(XOR.replace("BEFORE", "1"), values={"keys": WORD})
    assert 'Did you mean "key"?' in problem(variant)[1]


def test_an_unknown_march(project):
    variant = project.firmware(
        "int main(void) {}", firmware={"sources": "main.c", "march": "rv32i_zzz"}
    )
    assert 'has the march "rv32i_zzz"' in problem(variant)[1]


def test_a_finding_without_a_pc_signal_goes_by_the_fetches(project):
    tests = {"t": {"fixed": {"data": 0}, "constant": {"key": 1}, "traces": 1000}}
    variant = project.firmware(XOR.replace("BEFORE", "1"), values=VALUES, leakage=tests)
    first = variant.leakage[0].sources[0]
    assert (first.firmware.approximate, first.firmware.file) == (True, "main.c")


def test_a_finding_names_the_load_of_the_secret(project):
    tests = {"t": {"fixed": {"data": 0}, "constant": {"key": 1}, "traces": 1000}}
    drive = {"pc": "dbg_insn_addr"}
    variant = project.firmware(
        XOR.replace("BEFORE", "1"), values=VALUES, leakage=tests, drive=drive
    )
    first = variant.leakage[0].sources[0]
    assert first.instruction.startswith("lw ")
    assert (first.firmware.function, first.firmware.text) == ("main", "result = round_key ^ data;")


def test_back_to_back_runs_main_twice_and_observes_the_second(project):
    source = """
        LEAKLINE_VALUE uint32_t data, result;
        static volatile uint32_t last;
        int main(void) {
          leakline_start(); result = last; leakline_stop();
          last = data;
          return 0;
        }
    """
    values = {"data": {**WORD, "output": False}, "result": {**WORD, "output": True}}
    test = {"fixed": {"data": 0}, "traces": 1000}
    variant = project.firmware(source, values=values, leakage={"t": {**test, "back_to_back": True}})
    assert verdicts(variant) == {"t": "leak"}


def test_a_fixed_value_that_the_firmware_never_reads_is_an_error(project):
    source = XOR.replace("BEFORE", "1").replace("key, data", "key, spare, data")
    tests = {"t": {"fixed": {"spare": 0}, "traces": 1000}}
    variant = project.firmware(source, values=VALUES | {"spare": WORD}, leakage=tests)
    assert 'does not read all shares of "spare"' in problem(variant)[1]


def test_an_image_for_another_machine(project):
    shutil.copy(sys.executable, project.folder / "host.elf")
    assert "not RISC-V" in problem(project.firmware("", firmware={"elf": "host.elf"}))[1]


def test_masked_firmware_on_a_processor_that_takes_cycles_for_an_instruction(project):
    source = """
        LEAKLINE_VALUE uint32_t x[2];
        int main(void) {
          leakline_start();
          __asm__ volatile("lw t0, 0(%0)\\n nop\\n lw t0, 4(%0)" : : "r"(x) : "t0");
          leakline_stop();
          return 0;
        }
    """
    test = {"fixed": {"x": 0}, "traces": 1000}
    variant = project.firmware(
        source,
        values={"x": {**WORD, "shares": 2, "output": False}},
        drive={"pc": {"absent": "absent.pc", "cpuregs*": "$past(dbg_insn_addr, 2)", "*": "reg_pc"}},
        leakage={"t": test},
    )
    [overwritten] = (s for s in variant.leakage[0].sources if s.signal.endswith("cpuregs[5]"))
    assert overwritten.instruction.startswith("lw t0, 0x4(")
    assert overwritten.earlier.instruction.startswith("lw t0, 0x0(")
