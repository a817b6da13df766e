"""From names to lines, and from leaks to findings, with the real Verilator."""

import random
from pathlib import Path

import pytest

from leakline.cause.grouping import Leak, findings
from leakline.cause.source_map import Place, SourceMap
from leakline.stages.base import Workspace
from leakline.stages.source_map import MapSources
from leakline.stages.sources import Design, Sources
from leakline.store import Store

NAMES = (Path(__file__).parent / "designs" / "names.sv").read_text()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("map") / "my caché")


def map_of(store, rtl, *, path="repo/my rtl/tôp.sv", others=None, parameters=(), defines=()):
    files = {path: rtl, **(others or {})}
    tree = store.add_files({name: text.encode() for name, text in files.items()})
    sources = Sources(tree, ((path, "systemVerilogSource"),), ("lib/ip/include",), defines)
    with store.scratch() as folder:
        mapped = MapSources(Design(sources, "top", parameters)).run(Workspace(store, folder))
    return SourceMap.read(store, mapped, sources)


@pytest.fixture(scope="module")
def names(store):
    return map_of(store, NAMES)


def leak(names, cycle, t=10.0):
    return Leak(tuple(f"top.{name}" for name in names.split()), cycle, t, t)


def starts(source_map, *leaks, most=12):
    """Each finding's signal, with how many are downstream of it."""
    found = findings(source_map, leaks, most)
    return [(source.signal.removeprefix("top."), source.downstream) for source in found]


@pytest.mark.parametrize(
    ("path", "tag"),
    [
        ("top", "top"),
        ("top.a", "input"),
        ("top.odd.name[0]", "escaped"),
        ("top._two__bars", "bars"),
        ("top.one", "interface"),
        ("top.one.data", "one"),
        ("top.first.port.data", "one"),
        ("top.first.y", "user"),
        ("top.many[1].data", "many"),
        ("top.second.ports[1].data", "many"),
        ("top.second.inner.port.data", "many"),
        ("top.row[1]", "row"),
        ("top.row[0].d", "pin"),
        ("top.row[0].q", "leaf"),
        ("top.lane[1].sum", "lane"),
        ("top.lane[1].flop.q", "leaf"),
        ("top.genblk2.peek", "unnamed"),
        ("top.step", "block"),
        ("top.step.t", "local"),
        ("top.mem[1]", "first word"),
        ("top.mem[2]", "memory"),
        ("top.mem[3]", "third word"),
        ("top.grid[1][-1]", "grid"),
        ("top.pairs[1].high", "member"),
        ("top.counter", "load"),
        ("top.chosen", "choice"),
        ("top.from_task", "task"),
        ("types.shared", "package"),
        ("top.twice__Vstatic__once", "static"),
        ("top.twice__Vstatic__body.again", "static in a block"),
    ],
)
def test_a_name_has_the_line_that_drives_it(names, path, tag):
    [(number, line)] = [
        (number, line)
        for number, line in enumerate(NAMES.splitlines(), 1)
        if line.endswith(f"// {tag}")
    ]
    assert names.place(path) == Place("my rtl/tôp.sv", number, line.strip())


@pytest.mark.parametrize("path", ["", "a", "top.b", "top.mem[5]", "top.row[2].q", "top.pairs[0].x"])
def test_an_unknown_name_has_no_place(names, path):
    assert names.place(path) is None
    assert not names.is_register(path)


def test_registers_and_origins(names):
    assert all(map(names.is_register, ["top.row[0].q", "top.mem[3]", "top.counter", "top.held"]))
    assert not any(map(names.is_register, ["top.z", "top.a", "top.chosen", "top.row[0]"]))
    for aliases in (
        ["top.second.inner.y", "top.second.y", "top.w"],
        ["top.lane[0].sum", "top.lane[0].flop.d"],
        ["top.clk", "top.row[0].clk", "nowhere"],
        ["top.one.data", "top.first.port.data"],
    ):
        assert names.origin(aliases) == names.origin(aliases[::-1]) == aliases[0]


def test_parameters_defines_and_includes_are_those_of_the_model(store):
    rtl = """module top #(parameter N = 1) (input [3:0] a, output [3:0] y);
      for (genvar g = 0; g < N; g++) begin : lane wire w = ~a[g]; end
      `ifdef WITH
      `include "body.svh"
      `endif
      `line 7 "/elsewhere/made.v" 0
      wire moved = ^a;
    endmodule"""
    body = {"lib/ip/include/body.svh": f"\r\n  assign y = -a; // {'é' * 300}\r\n"}
    mapped = map_of(store, rtl, others=body, parameters=(("N", "3"),), defines=(("WITH", "1"),))
    assert mapped.place("top.lane[2].w").line == 2
    assert mapped.place("top.y") == Place(
        "ip:include/body.svh", 2, "assign y = -a; // " + "é" * 182
    )
    assert mapped.place("top.moved") == Place("/elsewhere/made.v", 7, "")


def test_a_deep_expression_is_mapped(store):
    terms = " ^ ".join(f"a[{n}]" for n in range(1500))
    mapped = map_of(
        store, f"module top (input [1499:0] a, output y); assign y = {terms}; endmodule"
    )
    assert starts(mapped, leak("a", 0), leak("y", 0)) == [("a", 1)]


def test_a_leak_is_followed_through_every_kind_of_name(names):
    reached = ["odd.name[0]", "first.y y", "w", "z", "genblk2.peek", "mem[3]", "pairs[1].high"]
    for each in (*reached, "from_task", "from_package", "twice__Vstatic__once", "held"):
        between = [leak("lane[1].sum", 1)]
        assert starts(names, leak("a", 0), *between, leak(each, 2)) == [("a", 2)], each
    assert starts(names, leak("y", 0), leak("from_task", 0)) == [("y", 1)]
    inside = [leak("twice__Vstatic__body.again", 0, 50), leak("twice__Vstatic__once", 0)]
    assert starts(names, leak("from_function", 0), *inside) == [("twice__Vstatic__once", 2)]
    assert len(starts(names, leak("many[0].data", 0), leak("w", 0))) == 2


@pytest.fixture(scope="module")
def flows(store):
    rtl = """
    module box (input clk, input [3:0] s0, s1, output logic [3:0] q);
      wire [3:0] joined = s0 ^ s1;
      always_ff @(posedge clk) q <= joined;
    endmodule
    module top (input clk, en, input [3:0] a, b, input [15:0] s0, s1, output [15:0] all);
      box boxes[3:0] (clk, s0, s1, all);
      wire [3:0] low = all[3:0] + b;
      wire [3:0] c1 = a + b;
      wire [3:0] c2 = c1 + b;
      wire [3:0] c3 = c2 + b;
      wire [3:0] c4 = c3 + b;
      logic [3:0] state, gated, looked_up, table_[16];
      wire [3:0] next = state + c4;
      always_ff @(posedge clk) state <= next;
      always_ff @(posedge clk) if (en) gated <= b;
      wire [3:0] muxed = en ? b : ~b;
      wire [3:0] anded = b & {4{en}};
      always_comb case (a) 0: looked_up = 7; 1: looked_up = 2; default: looked_up = 9; endcase
      wire [3:0] read = table_[a];
      logic [3:0] count;
      always_ff @(posedge clk) if (en) count <= count + 1;
      logic [3:0] ram[10000];
      always_ff @(posedge clk) ram[s0[13:0]] <= ram[s1[13:0]] ^ b;
    endmodule"""
    return map_of(store, rtl)


def test_only_what_leaks_no_later_is_upstream(flows):
    assert starts(flows, leak("c2", 3, 50), leak("c1", 3)) == [("c1", 1)]
    assert starts(flows, leak("c2", 2), leak("c1", 3)) == [("c2", 0), ("c1", 0)]


def test_a_leak_crosses_a_little_quiet_logic_and_no_more(flows):
    assert starts(flows, leak("a", 0), leak("c3", 0)) == [("a", 1)]
    assert starts(flows, leak("a", 0), leak("c4", 1)) == [("a", 0), ("c4", 0)]


@pytest.mark.parametrize("data", ["gated", "muxed", "anded"])
def test_a_clock_or_a_control_hides_no_fault(flows, data):
    assert starts(flows, leak("clk", 0), leak("en", 0), leak(data, 1))[-1] == (data, 0)
    assert starts(flows, leak("b", 0), leak(data, 1)) == [("b", 1)]


def test_a_control_is_data_where_there_is_no_other(flows):
    assert starts(flows, leak("en", 0), leak("count", 1)) == [("en", 1)]
    assert starts(flows, leak("a", 0), leak("looked_up", 0), leak("read", 0)) == [("a", 2)]


def test_a_loop_starts_where_the_leak_enters_it(flows):
    assert starts(flows, leak("next", 1), leak("state", 2)) == [("next", 1)]
    assert starts(flows, leak("next", 1, 50), leak("state", 1)) == [("state", 1)]
    assert starts(flows, leak("next", 1, 50), leak("state", 1), leak("c3", 1)) == [("c3", 2)]


def test_lanes_of_one_vector_stay_apart(flows):
    assert starts(flows, leak("boxes[0].q", 0), leak("low", 1)) == [("boxes[0].q", 1)]
    assert starts(flows, leak("boxes[1].q", 0), leak("low", 1)) == [("boxes[1].q", 0), ("low", 0)]


def test_instances_of_one_line_are_one_finding(flows):
    leaks = [leak(f"boxes[{n}].joined", 4 - n, 10 + n) for n in range(4)]
    leaks += [leak(f"boxes[{n}].q", 5 - n, 20 + n) for n in range(4)]
    leaks += [Leak(("top.all",), 2, 6, -99)]
    [found] = findings(flows, leaks)
    assert (found.signal, found.cycle, found.t) == ("top.boxes[3].joined", 1, 13)
    assert (found.line, found.text) == (3, "wire [3:0] joined = s0 ^ s1;")
    assert (found.alike, found.downstream) == (3, 5)
    assert found.others[:2] == ["top.all", "top.boxes[3].q"]


def test_a_short_list_keeps_the_earliest_and_the_strongest(flows):
    leaks = [leak("muxed", 0, 5), leak("anded", 1, 6), leak("gated", 2, 7)]
    leaks += [leak("c1", 3, 5), leak("c2", 3, -80)]
    assert starts(flows, *leaks, most=1) == [("muxed", 0), ("c1", 1)]
    assert starts(flows, *leaks, most=3) == [("muxed", 0), ("gated", 0), ("c1", 1)]


def test_unknown_names_are_findings_without_a_file(flows):
    found = findings(flows, [Leak(("x",), 1, 9, 9, second_cycle=4), leak("y", 2)])
    assert [(s.signal, s.file, s.second_cycle) for s in found] == [
        ("x", None, 4),
        ("top.y", None, None),
    ]
    assert findings(flows, []) == []


def test_a_memory_of_leaks_is_one_finding(flows):
    words = [leak(f"ram[{n}]", 1 + n % 3) for n in range(10_000)]
    assert starts(flows, leak("b", 0), *words) == [("b", 10_000)]


def test_each_leak_is_counted_once_in_any_order(flows):
    signals = ["a", "b", "c1", "c2", "c3", "c4", "next", "state", "all", "low", "read", "ram[5]"]
    signals += [f"boxes[{n}].{name}" for n in range(4) for name in ("joined", "q")]
    generator = random.Random(1)
    for _ in range(200):
        chosen = generator.sample(signals, generator.randint(1, len(signals)))
        leaks = [leak(name, generator.randrange(3), generator.randint(5, 8)) for name in chosen]
        found = findings(flows, leaks, most=99)
        assert sum(1 + source.alike + source.downstream for source in found) == len(leaks)
        assert found[0].cycle == min(each.cycle for each in leaks)
        assert findings(flows, leaks[::-1], most=99) == found
