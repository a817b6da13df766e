"""AXI4, and firmware on a processor with a cache and a store buffer."""

import shutil

import pytest
from pipeline_support import DESIGNS, problem, verdicts

from leakline.errors import CheckError, InputError
from leakline.evaluation.engine import Engine
from leakline.manifest.drive import Bus, Drive
from leakline.manifest.simulated import Simulated
from leakline.sim.buses import connect
from leakline.sim.stimulus import Stimulus
from leakline.sim.wiring import Port, Wiring

# The values are larger than the cache, and "key" shares its last word with "calls".
SUM = """
    __asm__(".pushsection .data\\n.balign 4\\n.globl key\\n.type key, @object\\n"
            ".size key, 3\\nkey: .zero 3\\ncalls: .byte 0\\n.popsection");
    extern uint8_t key[3], calls;
    LEAKLINE_VALUE uint8_t data[72], result[72], count;
    void work(void) {
      for (int i = 0; i < 72; i += 12) result[i] = data[71 - i] + key[i / 32];
      count = ++calls;
    }
    int main(void) { leakline_start(); work(); leakline_stop(); return 0; }
"""
SUM_VALUES = {
    "key": {"bytes": 3, "output": False},
    "data": {"bytes": 72, "output": False},
    "result": {"bytes": 72, "output": True},
    "count": {"bits": 8, "output": True},
}
# Once "secret" is in the cache, the window's work is over before a posted store has left.
SHORT = """
    LEAKLINE_VALUE volatile uint32_t secret;
    void warm(void) { secret; }
    int main(void) { leakline_start(); secret; leakline_stop(); return 0; }
"""
SECRET = {"secret": {"bits": 32, "output": False}}
ENGINES = {
    engine: {"fixed": {"secret": 0}, "traces": 1000, "engine": engine, "scope": "cpu.reg_out"}
    for engine in ("vcd", "netlist")
}


def describe(project, source, values, defines=None, tie=None, drive=None, **keys):
    shutil.copy(DESIGNS / "cached.sv", project.folder)
    defines = {"LEAKLINE_CACHES": 1} | (defines or {})
    buses = [{"protocol": "axi4", "prefix": prefix} for prefix in ("i_", "d_")]
    project.describe_firmware(
        source,
        sources=["picorv32:picorv32.v", "cached.sv"],
        top="cached",
        values=values,
        firmware={"sources": "main.c", "march": "rv32i", "defines": defines},
        drive={"buses": buses, "tie": tie or {}, **(drive or {})},
        **keys,
    )


def both_engines(project, **keys):
    describe(project, SUM, SUM_VALUES, **keys)
    build = project.build()
    engine = Engine.of(build, Simulated(engine="netlist"), (), build.program())
    return engine.rtl, engine.simulator


def runs(project, simulator):
    with simulator.start(project.cluster.store) as session:
        return list(session.run(Stimulus(1), range(6)))


@pytest.mark.parametrize("narrow", [0, 1])
@pytest.mark.parametrize(("warmup", "hook"), [(0, False), (0, True), (2, False)])
def test_values_pass_through_a_write_back_cache(project, narrow, warmup, hook):
    defines = {"LEAKLINE_BOOT": "work"} if hook else {}
    rtl, netlist = both_engines(
        project, defines=defines, tie={"narrow": narrow}, drive={"warmup": warmup}
    )
    found = runs(project, rtl)
    assert found == runs(project, netlist)
    for run in found:
        key, data = run.inputs["key"], run.inputs["data"]
        sums = [(data[71 - i] + key[i // 32]) % 256 * (i % 12 == 0) for i in range(72)]
        assert run.outputs == {"result": bytes(sums), "count": 1 + warmup + hook}
        assert not run.unread


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (1, "used 0x1000"),
        (2, "made a wrapping burst that is misaligned, or has not 2, 4, 8 or 16 beats"),
        (3, "made a transfer that is wider than its bus"),
        (4, "made a burst of the reserved type 3"),
        (5, "made an exclusive access, which the memory does not serve"),
        (6, "made an atomic operation, which the memory does not serve, at 0xffffff00"),
        (7, "made a write whose wlast does not agree with its awlen"),
    ],
)
def test_what_the_memory_does_not_serve(project, wrong, words):
    tie = {"narrow": 1, "wrong": wrong}
    for simulator in both_engines(project, tie=tie):
        with pytest.raises(CheckError, match=words):
            runs(project, simulator)


def test_firmware_without_fences_is_refused_on_a_cache(project):
    defines = {"LEAKLINE_CACHES": 0, "LEAKLINE_BOOT": "work"}
    for simulator in both_engines(project, defines=defines):
        with pytest.raises(CheckError, match="Set LEAKLINE_CACHES to 1"):
            runs(project, simulator)


def test_the_window_holds_work_that_a_posted_store_would_miss(project):
    describe(project, SHORT, SECRET, {"LEAKLINE_BOOT": "warm"}, leakage=ENGINES)
    variant = project.evaluate().variants["cpu"]
    assert verdicts(variant) == {"vcd": "leak", "netlist": "leak"}


def test_start_up_leaves_no_input_in_a_register(project):
    load = '__asm__ volatile("lw t1, %0; lw a3, -240(zero)" : : "m"(secret) : "t1", "a3");'
    source = SHORT.replace("start(); secret;", f"start(); {load}")
    test = ENGINES["vcd"] | {"scope": "cpu.cpuregs[*"}
    describe(project, source, SECRET, {"LEAKLINE_BOOT": "warm"}, leakage={"t": test})
    assert verdicts(project.evaluate().variants["cpu"]) == {"t": "leak"}


def test_a_secret_that_no_bus_has_carried_is_an_error(project):
    source = SHORT.replace("start(); secret;", "start(); leakline_random();")
    describe(project, source, SECRET, leakage={"t": ENGINES["netlist"]})
    variant = project.evaluate().variants["cpu"]
    assert 'does not read all shares of "secret"' in problem(variant)[1]


def test_a_cached_secret_that_the_window_never_takes_is_an_error(project):
    source = SHORT.replace("start(); secret;", "start(); leakline_random();")
    describe(project, source, SECRET, {"LEAKLINE_BOOT": "warm"}, leakage={"t": ENGINES["vcd"]})
    variant = project.evaluate().variants["cpu"]
    assert 'nothing in the window changes with "secret"' in problem(variant)[1]


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"rdata": 128}, 'needs "rdata" to be a whole port of 32 or 64 bits.'),
        ({"wdata": 32}, 'needs "wdata" to be a whole port of 64 bits.'),
        ({"wstrb": 4}, 'needs "wstrb" to be a whole port of 8 bits.'),
        ({"arid": 4, "rid": 3}, 'needs "rid" to be a whole port of 4 bits.'),
        ({"araddr": 16}, 'needs "araddr" to be a whole port of 32 to 64 bits.'),
        ({"bready": None}, 'needs the bus port "bready", which cpu does not have.'),
    ],
)
def test_ports_that_are_no_axi(changed, words):
    widths = {f"{c}{s}": 1 for c in ("ar", "r", "aw", "w", "b") for s in ("valid", "ready")}
    widths |= {"araddr": 32, "awaddr": 32, "rdata": 64, "wdata": 64, "wstrb": 8} | changed
    ports = [Port(name, "inout", width, 0) for name, width in widths.items() if width]
    with pytest.raises(InputError, match=words):
        connect(Bus(protocol="axi4"), Wiring("cpu", ports, Drive()), ())
