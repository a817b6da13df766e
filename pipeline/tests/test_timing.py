"""Timing from the real OpenSTA. Most netlists are written out, so that their paths are known."""

import functools
import gzip
import itertools
import re
import shutil
from dataclasses import replace

import pytest
from pipeline_support import BYTE, CASES, CLOCKED

from leakline.errors import InputError, ToolError
from leakline.ppa.netlist import NETLIST, Box, Cell, Netlist, Port
from leakline.ppa.timing.stage import ReadCells, Time
from leakline.ppa.views import CONSTRAINTS
from leakline.stages.base import Workspace
from leakline.store import Store
from leakline.tools import toolchain

OUTPUT_PINS = ("Q", "QN", "Z", "ZN")
SMALL = ("BUF_X1", "INV_X1", "AND2_X1", "DFF_X1", "DFFR_X1", "DLH_X1", "DLL_X1")
close = functools.partial(pytest.approx, abs=3e-4)


def chain(start, end, length=20):
    nets = [start, *(f"{end}__{n}" for n in range(length - 1)), end]
    return "; ".join(f"BUF_X1 A={a} Z={z}" for a, z in itertools.pairwise(nets)) + ";"


def netlist(text):
    """Nets that nothing drives are inputs, and those that begin with y are outputs."""
    numbers, made = {}, Netlist("top", [("top", "top"), ("top.u_a", "a"), ("top.g[0].u_b", "b")])
    for kind, *pins in filter(None, map(str.split, text.split(";"))):
        wired = dict(pin.split("=") for pin in pins)
        nets = {pin: numbers.setdefault(net, len(numbers) + 2) for pin, net in wired.items()}
        scope = f"top.{[*wired.values()][-1]}".rpartition(".")[0]
        module = [path for path, _ in made.modules].index(scope)
        outputs = {pin: nets.pop(pin) for pin in OUTPUT_PINS if pin in nets}
        made.cells.append(Cell(kind, module, nets, outputs))
    driven = {net for cell in made.cells for net in cell.outputs.values()}
    for name, net in numbers.items():
        if name == "from_ram":
            made.boxes.append(Box("top.u_ram", [numbers["to_ram"]], [net]))
        elif net not in driven or re.fullmatch(r"y\d?", name):
            made.ports.append(Port(name, "output" if net in driven else "input", [net], []))
    made.names = {net: f"top.{name}" for name, net in numbers.items() if "__" not in name}
    return made


@functools.cache
def small_library():
    """A few of the bundled cells, which are read in no time."""
    head, *cells = re.split(r"(?m)^(?=[ \t]*cell \()", toolchain.liberty().read_text())
    return head + "".join(cell for cell in cells if re.search(r"\((\w+)", cell)[1] in SMALL) + "}\n"


class Analyser:
    def __init__(self, store):
        self.store = store
        self._run = functools.cache(self._run)

    def _run(self, stage):
        with self.store.scratch() as folder:
            return stage.run(Workspace(self.store, folder))

    def stage(self, cells, sdc=None, *, mhz=100, library=None, clocks=None, resets=()):
        with self.store.scratch() as folder:
            netlist(cells).write(folder / NETLIST)
            tree = self.store.add_files({NETLIST: folder / NETLIST})
        library = small_library() if library is None else library
        liberty = self.store.add_files({"cells.lib": gzip.compress(library.encode(), 1, mtime=0)})
        constraints = sdc and self.store.add_files({CONSTRAINTS: sdc.encode()})
        periods = {"clk": 1.0} if clocks is None else clocks
        clocks = tuple((port, None, period) for port, period in periods.items())
        described = self._run(ReadCells(liberty))
        resets = tuple((port, None) for port in resets)
        return Time(tree, liberty, described, constraints, mhz or 100, bool(mhz), clocks, resets)

    def __call__(self, *arguments, **options):
        return self._run(self.stage(*arguments, **options)).result


@pytest.fixture(scope="module")
def time(tmp_path_factory):
    return Analyser(Store(tmp_path_factory.mktemp("timing") / "my caché"))


def between(launch, capture, more=""):
    return f"DFF_X1 CK={launch} D=a Q=p; {chain('p', 'd')} DFF_X1 CK={capture} D=d Q=y; {more}"


PLAIN = between("clk", "clk")
INVERTED = "INV_X1 A=clk ZN=late;"
HALVED = "DFF_X1 CK=clk D=other Q=half; INV_X1 A=half ZN=other;"
TWINS = HALVED + "DFF_X1 CK=clk D=half Q=twin;"


def test_one_register_to_the_next_takes_its_delay_and_setup_time(time):
    found = time("DFF_X1 CK=clk D=d QN=d;")
    # The tables give 0.06 to 0.07 ns from the clock to QN, and a setup time of 0.03 to 0.04.
    assert 0.09 < found.critical_path_ns < 0.11
    assert found.slack_ns == close(10 - found.critical_path_ns)
    assert found.max_mhz == pytest.approx(1000 / found.critical_path_ns, rel=1e-3)
    assert [(step.signal, step.cell) for step in found.path] == [("top.d", "DFF_X1")] * 2


def test_a_missed_clock_is_a_negative_slack(time):
    met, missed = time(PLAIN), time(PLAIN, mhz=4000)
    assert missed.slack_ns == close(0.25 - met.critical_path_ns)
    assert missed.slack_ns < -0.2
    assert missed.model_copy(update={"slack_ns": met.slack_ns}) == met
    assert met.notes == []
    assert [step.signal for step in met.path] == ["top.p", *[None] * 19, "top.d", "top.y"]
    arrivals = [step.arrival_ns for step in met.path]
    assert arrivals == sorted(arrivals)


@pytest.mark.parametrize(
    ("cells", "cycles"),
    [
        (between("clk", "late", INVERTED), 0.5),
        (between("late", "late", INVERTED), 1),
        (between("clk", "gated", "DLL_X1 GN=clk D=en Q=on; AND2_X1 A1=clk A2=on ZN=gated"), 1),
        (between("clk", "half", HALVED), 1),
        (between("half", "half", HALVED), 2),
        (between("half", "other", HALVED), 1),
        (between("clk", "half", INVERTED + HALVED.replace("clk", "late")), 0.5),
        (between("slow", "slow", HALVED + "DFF_X1 CK=half D=back Q=slow QN=back"), 4),
        # Two dividers of one clock need not be in step.
        (between("half", "twin", TWINS), 1),
        (between("twin", "twin", TWINS + "DFF_X1 CK=half D=a Q=y2"), 2),
    ],
    ids=[
        "half",
        "inverted",
        "gated",
        "into",
        "divided",
        "falling",
        "late",
        "ripple",
        "twins",
        "beside",
    ],
)
def test_a_path_has_the_cycles_that_its_clocks_give_it(time, cells, cycles):
    ports = "set_false_path -from a; set_false_path -to y"
    found, length = time(cells, ports if cycles > 2 else None), time(PLAIN).critical_path_ns
    assert found.critical_path_ns == close(length)
    assert found.max_mhz == pytest.approx(1000 * cycles / length, rel=1e-3)
    assert any("half its source" in note for note in found.notes) == ("half" in cells)


def test_the_critical_path_is_the_one_that_sets_the_top_frequency(time):
    cells = PLAIN + INVERTED + "DFF_X1 CK=late D=y Q=y2"
    found = time(cells)
    assert 4.8 < found.slack_ns < 4.9
    assert found.critical_path_ns == close(time(PLAIN).critical_path_ns)
    assert found.notes == ["At 100 MHz the worst slack is on another path, from top.y to top.y2."]
    assert time(cells, mhz=found.max_mhz).slack_ns == 0


def test_a_latch_lends_time_to_the_path_before_it(time):
    cells = f"""DFF_X1 CK=clk D=a Q=p; {chain("p", "d", 18)} DLL_X1 GN=clk D=d Q=l;
        {chain("l", "e", 2)} DFF_X1 CK=clk D=e Q=y"""
    found = time(cells)
    # Both parts share one cycle, though the first takes far more than its half.
    assert 0.05 < 1000 / found.max_mhz - time(PLAIN).critical_path_ns < 0.1
    assert time(cells, mhz=found.max_mhz).slack_ns == 0


def test_a_transparent_latch_has_the_slack_that_is_left_before_it_closes(time):
    cells = f"DFF_X1 CK=clk D=a Q=p; {chain('p', 'd')} DLH_X1 G=clk D=d Q=y"
    found = time(cells, "set_clock_uncertainty 0.1 clk")
    assert found.slack_ns == close(5 - 0.1 - found.critical_path_ns)
    assert found.max_mhz == pytest.approx(500 / (found.critical_path_ns + 0.1), rel=1e-3)


def test_a_loop_of_latches_that_are_open_together_meets_no_frequency(time):
    found = time(f"DLH_X1 G=clk D=d Q=p; {chain('p', 'e')} DLH_X1 G=clk D=e Q=d")
    assert (found.max_mhz, found.slack_ns < 0) == (None, True)
    assert found.critical_path_ns < 1
    assert found.notes[0].startswith("No frequency above")


def test_latches_with_time_to_spare_do_not_hide_a_worse_path(time):
    borrowing = "DLH_X1 G=half D=a Q=y2; DFF_X1 CK=twin D=a Q=y3"
    found = time(between("clk", "late", INVERTED) + TWINS + borrowing)
    assert found.slack_ns == close(5 - time(PLAIN).critical_path_ns)


def test_other_clocks_keep_their_ratios_and_their_ports(time):
    clocks, length = {"clk": 1.0, "bus": 2.5}, time(PLAIN).critical_path_ns
    apart = time(between("bus", "bus", "BUF_X1 A=clk Z=y2"), clocks=clocks)
    assert apart.slack_ns == close(25 - length)
    crossing = time(between("bus", "clk"), clocks=clocks)
    assert crossing.slack_ns == close(5 - length)
    assert "from the clock bus to clk" in crossing.notes[-1]
    cut = time(between("bus", "clk"), "set_clock_groups -asynchronous -group bus", clocks=clocks)
    assert [cut.path[0].signal, cut.path[-1].signal] == ["top.y", "top.y"]


def test_a_combinational_block_is_timed_from_input_to_output(time):
    found = time(chain("a", "y"), clocks={})
    assert [(s.cell, s.signal) for s in found.path[::21]] == [(None, "top.a"), (None, "top.y")]
    assert found.critical_path_ns == found.path[-1].arrival_ns == close(10 - found.slack_ns)
    assert time(chain("a", "y"), "set_false_path -from a", clocks={}) is None


def test_a_reset_is_timed_only_where_it_is_synchronous(time):
    start = chain("rst", "r") + "DFFR_X1 CK=clk RN=r D=a Q=y;"
    assert time(start, resets=["rst"]).critical_path_ns < 0.15
    assert time(start + "DFF_X1 CK=clk D=r Q=y2", resets=["rst"]).path[0].signal == "top.rst"


def test_a_black_box_starts_and_ends_paths(time):
    cells = chain("from_ram", "d") + "DFF_X1 CK=clk D=d Q=to_ram"
    found = time(cells, "set_input_delay 9 -clock clk [all_inputs]")
    assert (found.path[0].module, found.path[0].signal) == ("top.u_ram", "top.from_ram")
    later = time(cells, "set_input_delay 2 -clock clk [get_ports u_ram/out*]")
    assert later.slack_ns == close(found.slack_ns - 2)


NESTED = f"""DFF_X1 CK=clk D=a Q=u_a.q[0]; DFF_X1 CK=clk D=b Q=u_a.q[1];
    AND2_X1 A1=u_a.q[0] A2=u_a.q[1] ZN=u_a.out; {chain("u_a.out", "d")}
    DFF_X1 CK=clk D=d Q=g[0].u_b.m[1][2]; BUF_X1 A=g[0].u_b.m[1][2] Z=y"""
OWN = "create_clock -name core -period 2 [get_ports clk]\n"
DELAYS = """set_input_delay 0 -clock core [remove_from_collection [all_inputs] [get_ports clk]]
set_output_delay 0 -clock core [all_outputs]\n"""


@pytest.mark.parametrize(
    "objects",
    [
        "-from [get_cells u_a/q_reg*]",
        "-from [get_pins u_a/q_reg[*]/CK] -to g[0].u_b/m_reg[1][2]/D",
        "-from [get_cells -hier q_reg*] -to [get_cells g*.u_b -filter {ref_name =~ DFF*}]",
        "-through [get_nets u_a/out] -through [get_pins -regexp {_\\d+_/Z}]",
        "-through [get_pins u_a/out]",
    ],
)
def test_constraints_name_things_as_the_rtl_does(time, objects):
    plain = time(NESTED)
    relaxed = time(NESTED, f"set_multicycle_path 2 {objects}")
    assert relaxed.max_mhz == pytest.approx(2 * plain.max_mhz, rel=1e-3)
    assert (plain.path[0].module, plain.path[-1].module) == ("top.u_a", "top.g[0].u_b")


def test_the_view_sets_the_frequency_of_the_constraints_clocks(time):
    length = time(PLAIN).critical_path_ns
    found = time(PLAIN, OWN + DELAYS + "set_clock_uncertainty 0.1 core", mhz=200)
    assert found.slack_ns == close(5 - 0.1 - length)
    assert found.max_mhz == pytest.approx(1000 / (length + 0.1), rel=1e-3)
    assert "clock at 500 MHz" in found.notes[0]
    shaped = OWN.replace("2", "2 -waveform {0 0.5}") + DELAYS
    assert time(between("clk", "late", INVERTED), shaped).slack_ns == close(2.5 - length)
    with pytest.raises(InputError, match=r"sdc:1: the clock is at 500 MHz, and a view without mhz"):
        time(PLAIN, OWN + DELAYS, mhz=None)
    with pytest.raises(InputError, match=r"sdc:2: the period of bus is 3 times .* but 2 times"):
        time(between("bus", "clk"), OWN + "create_clock -period 6 bus", clocks={"clk": 1, "bus": 2})


def test_a_generated_clock_replaces_the_assumed_one(time):
    cells = f"DFF_X1 CK=clk D=n Q=half QN=n; {chain('y', 'd', 60)} DFF_X1 CK=n D=d Q=y"
    sdc = """create_generated_clock -name slow -source clk -divide_by 4 [get_pins half_reg/Q]
        set_false_path -to [get_clocks clk]"""
    found = time(cells, sdc)
    assert found.slack_ns == close(40 - found.critical_path_ns)
    assert found.max_mhz == pytest.approx(4000 / found.critical_path_ns, rel=1e-3)


def test_fixed_limits_do_not_move_with_the_clock(time):
    length = time(PLAIN).critical_path_ns
    missed = time(PLAIN, "set_max_delay 0.2 -from p_reg")
    assert (missed.slack_ns, missed.max_mhz) == (close(0.2 - length), None)
    met = time(PLAIN, f"set_max_delay {length + 0.01} -from p_reg")
    assert met.slack_ns == close(0.01)
    assert met.max_mhz == pytest.approx(1000 / met.critical_path_ns, rel=1e-3)
    assert met.path[-1].cell is None


@pytest.mark.parametrize(
    ("sdc", "message"),
    [
        (
            "# Two\nset_false_path -from [get_cells u_a/p_reg[0]]",
            '2: no cell matches "u_a/p_reg[0]".\nDid you mean "u_a/q_reg[0]"?',
        ),
        ("set_false_path -from [get_cells q_reg*]", '1: no cell matches "q_reg*"'),
        ("foreach p {a c} {\n\n  catch {set_load 1 $p}\n}", "3: "),
        ("\nset_false_path -to [get_pins -quiet x/D]", "2: set_false_path is given an empty list"),
        ("set_input_delay 1 -clock clock a", "1: clock"),
        ("set_false_path -from u_a/_2_/ZN", "1: 'u_a/_2_/ZN' is not a valid start"),
        ("set x 1\nset y [expr {$x / 0}]", "2: divide by zero"),
        ("set x 1\n\nset_load 1 [get_ports {y]", "3: missing close-brace"),
        ("exit", '1: "exit" is no command that constraints can use'),
        ("create_clock -name io -period 3", "1: constraints that use create_clock must create"),
        ("set_propagated_clock clk", "1: the netlist has no clock tree"),
    ],
)
def test_a_fault_in_the_constraints_names_its_line(time, sdc, message):
    with pytest.raises(InputError) as raised:
        time(NESTED, sdc)
    assert str(raised.value).startswith(f"{CONSTRAINTS}:{message}")
    assert raised.value.at == ("constraints",)


@pytest.mark.parametrize(
    ("cells", "sdc", "message", "remedy"),
    [
        (
            PLAIN,
            OWN + "set_output_delay 0 -clock core y; set_input_delay -min 0 -clock core a\n",
            "unconstrained path from top.a.",
            "set_false_path -from a",
        ),
        (
            PLAIN,
            OWN + "set_input_delay 0 -clock core a; set_clock_groups -async -group core\n",
            "unconstrained path to top.y.",
            "set_max_delay 5 -to y",
        ),
        (
            PLAIN + "DFF_X1 CK=tck D=a Q=y2",
            "",
            "no clock for top.y2.",
            "set_false_path -to y2_reg; set_false_path -from y2_reg",
        ),
    ],
    ids=["input", "output", "register"],
)
def test_what_is_not_timed_is_reported_unless_it_is_declared(time, cells, sdc, message, remedy):
    with pytest.raises(InputError, match=message):
        time(cells, sdc or None)
    assert time(cells, sdc + remedy).critical_path_ns == time(PLAIN).critical_path_ns


def test_a_library_has_its_own_units_and_names(time):
    # The same numbers, now in tens of picoseconds and femtofarads.
    text = small_library().replace('"1ns"', '"100ps"').replace("BUF_X1", "buffer")
    cells = PLAIN.replace("BUF_X1", "buffer")
    plain = time(PLAIN, "set_clock_uncertainty 1 clk")
    fast = time(cells, "set_clock_uncertainty 1 clk", library=text)
    assert fast.critical_path_ns == pytest.approx(plain.critical_path_ns / 10, rel=0.02)
    assert fast.slack_ns == close(10 - 0.1 - fast.critical_path_ns)
    named = time(cells, "set_units -time ps; set_clock_uncertainty 100 clk", library=text)
    assert named.slack_ns == close(fast.slack_ns)

    # Outputs drive 3.9 fF, which is next to nothing where the tables are in picofarads.
    in_pf = small_library().replace("(1,ff)", "(1,pf)")
    output = "BUF_X1 A=a Z=y"
    loaded = time(output, "set_load 0.0039 y", clocks={}, library=in_pf)
    assert time(output, clocks={}, library=in_pf) == loaded


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "<html>", "that cannot be read: it has no library group"),
        (lambda text: text.replace("(DFF_X1)", "(DFF)"), "that lacks cells of the netlist: DFF_X1"),
        (lambda text: text.replace("(CK)", "(CLK)"), "that lacks pins of .*: DFF_X1/CK"),
        (lambda text: text.replace("setup_rising", "skew_rising"), "has no timing for DFF_X1/D"),
        (lambda text: text.replace("area", "area : : (", 1), "OpenSTA cannot read: .*syntax error"),
    ],
    ids=["garbage", "cell", "pin", "arc", "syntax"],
)
def test_a_library_that_cannot_time_the_netlist(time, change, message):
    with pytest.raises(InputError, match=message) as raised:
        time(PLAIN, library=change(small_library()))
    assert raised.value.at == ("liberty",)


def test_an_error_from_opensta_is_not_a_number(time):
    # OpenSTA is given a library without a cell that the check beforehand saw.
    lacking = time.stage(PLAIN, library=small_library().replace("(DFF_X1)", "(DFF)"))
    with pytest.raises(ToolError, match=r"OpenSTA could not time the netlist: .*DFF_X1"):
        time._run(replace(lacking, cells=time.stage(PLAIN).cells))


def adder(project, **ppa):
    steps = [{"set": {"a": "a", "b": "b"}}, {"cycles": 1}, {"read": {"q": "q"}}]
    keys = {"values": dict.fromkeys("abq", BYTE), "drive": CLOCKED | {"steps": steps}}
    project.describe("adder", **keys, ppa={"skip_fpga": True, "skip_power": True, **ppa})
    return project.evaluate(skip=[]).variants["it"]


def test_the_path_has_lines_and_a_fault_has_its_key(project):
    project.write("my rtl/bad.sdc", "\nset_load 1 [get_ports qq]\n")
    project.write("bad.lib", "nonsense")
    views = {"good": {}, "sdc": {"constraints": "my rtl/bad.sdc"}, "lib": {"liberty": "bad.lib"}}
    variant = adder(project, views=views)
    lines = project.manifest.read_text().splitlines()
    found = {}
    for each in variant.problems:
        line, message = re.fullmatch(r'.*?:(\d+): variant "it" (.*)', each.message, re.S).groups()
        found[lines[int(line) - 1].strip()] = each.kind, message
    assert found == {
        "constraints: my rtl/bad.sdc": (
            "input",
            'has constraints that fail: my rtl/bad.sdc:2: no port matches "qq".\nDid you mean "q"?',
        ),
        "liberty: bad.lib": (
            "input",
            "has a cell library that cannot be read: it has no library group.",
        ),
    }
    good, *bad = variant.views
    assert [view.timing for view in bad] == [None, None]
    end = good.timing.path[-1]
    assert (end.module, end.signal.partition("[")[0], end.file) == ("adder", "adder.q", "blocks.sv")
    assert "q <=" in (project.folder / "blocks.sv").read_text().splitlines()[end.line - 1]


@pytest.mark.skipif(not (CASES / "liberty").is_dir(), reason=f"{CASES}/liberty is not there")
def test_the_slow_corner_is_slower_than_the_fast_one(project):
    views = {}
    for corner in "slow", "fast":
        file = shutil.copy(CASES / "liberty" / f"nangate45_{corner}.lib.gz", project.folder)
        for mhz in 100, 2000:
            views[f"{corner}{mhz}"] = {"liberty": file.rpartition("/")[2], "mhz": mhz}
    variant = adder(project, views=views)
    assert variant.problems == []
    found = {view.name: view.timing for view in variant.views}
    for mhz in 100, 2000:
        slow, fast = found[f"slow{mhz}"], found[f"fast{mhz}"]
        assert slow.critical_path_ns > 2 * fast.critical_path_ns
        assert slow.max_mhz < fast.max_mhz
        assert slow.slack_ns == close(1000 / mhz - slow.critical_path_ns)
    assert found["slow2000"].slack_ns < 0 < found["fast2000"].slack_ns
