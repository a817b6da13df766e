"""Peripherals that are driven over a register bus."""

import shutil

import pytest
from pipeline_support import CLOCKED, DESIGNS, Project, problem, verdicts

from leakline import manifest
from leakline.comparison.definition import define
from leakline.comparison.weakening import between
from leakline.errors import CheckError, InputError
from leakline.manifest.simulated import Simulated
from leakline.netlist.session import GateSimulator
from leakline.sim.stimulus import Stimulus

BUSES = {
    "apb": {"protocol": "apb"},
    "axi": {"protocol": "axi4-lite", "prefix": "s_"},
    "classic": {"protocol": "wishbone", "prefix": "wb_"},
    "pipelined": {"protocol": "wishbone", "prefix": "wp_"},
    "tl-ul": {"protocol": "tl-ul"},
}
ADDRESSES = {"KEY": 0, "JOINED": 0x10, "FIFO": 0x18, "COUNT": 0x1C, "BAD": 0x20, "SILENT": 0x24}
VALUES = {
    "key": {"bytes": 8, "shares": 2},
    "word": {"bits": 32, "shares": 2},
    "text": {"bytes": 7, "endian": "little"},
    "tail": {"bytes": 5},
    "delay": {"bits": 4},
    "joined": {"bytes": 8},
    "swapped": {"bits": 64, "endian": "little"},
    "hash": {"bytes": 4},
    "count": {"bits": 5},
}


@pytest.fixture(scope="module")
def peripherals(tmp_path_factory, cluster):
    project = Project(tmp_path_factory.mktemp("registers") / "my projéct", cluster)
    shutil.copy(DESIGNS / "peripherals.sv", project.folder)
    return project


def describe(project, steps, bus="apb", registers=None, drive=None, **keys):
    registers = BUSES[bus] | {"addresses": ADDRESSES} | (registers or {})
    drive = CLOCKED | {"random": ["stall"], "registers": registers, "steps": steps} | (drive or {})
    project.describe("peripherals", sources=["peripherals.sv"], values=VALUES, drive=drive, **keys)


def runs_on_each_engine(project):
    build = project.build()
    rtl = build.simulator()
    gates = GateSimulator(rtl.model, rtl.program, build.gates_of(Simulated(), ()).tree)

    def runs(simulator):
        with simulator.start(project.cluster.store) as session:
            return list(session.run(Stimulus(1), range(40)))

    return [lambda: runs(rtl), lambda: runs(gates)]


def hashed(stream):
    state = bytes(4)
    for byte in stream:
        state = state[1:] + bytes([state[0] ^ byte])
    return state


@pytest.mark.parametrize("idle", ["hold", "zero"])
@pytest.mark.parametrize("bus", BUSES)
def test_both_engines_write_fetch_and_poll(peripherals, bus, idle):
    steps = [
        {"write": {"KEY": "key.shares"}},
        {"write": {"FIFO": ["0x04030201", "16'h0605", "text", "tail"]}, "fifo": True},
        {"write": {"COUNT": "delay"}},
        {"poll": {"COUNT": 0x10}, "mask": 0x30},
        {"poll": {"COUNT[11:5]": 0x5A}},
        {"fetch": {"COUNT": "count", "JOINED": "joined", "0x10": "swapped", "JOINED + 8": "hash"}},
    ]
    describe(peripherals, steps, bus, {"idle": idle})
    rtl, gates = (runs() for runs in runs_on_each_engine(peripherals))
    assert rtl == gates
    assert len({run.cycles for run in rtl}) > 5
    for run in rtl:
        key, text, tail = (run.inputs[name] for name in ("key", "text", "tail"))
        assert run.outputs == {
            "count": 16,
            "joined": key,
            "swapped": int.from_bytes(key[4:] + key[:4]),
            "hash": hashed(b"\1\2\3\4\5\6" + text + tail[3::-1] + tail[4:]),
        }


@pytest.mark.parametrize("bus", BUSES)
@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"write": {"COUNT": [0, 0]}}, r"bus error on .* for the write to COUNT \+ 4 \(0x20\)"),
        ({"fetch": {"BAD": "hash"}}, r"bus error on .* for the read of BAD \(0x20\)"),
        ({"write": {"0x24": 1}}, "no answer to the write to 0x24 in 60 cycles: .* never was 1"),
        ({"poll": {"SILENT": 1}}, r"no answer to the read of SILENT \(0x24\) in 60 cycles"),
        ({"poll": {"KEY[3]": 1}}, r"polled KEY \(0x0\) for 60 cycles, .* 0x8 never were 0x8"),
    ],
)
def test_an_error_or_silence_fails(peripherals, bus, step, words):
    describe(peripherals, [step | {"limit": 60}], bus)
    for runs in runs_on_each_engine(peripherals):
        with pytest.raises(CheckError, match=words):
            runs()


def test_the_peripheral_checks_integrity(peripherals):
    tie = {"tie": {"tl_i.a_user.data_intg": 0x2A}}
    describe(peripherals, [{"write": {"KEY": 0}}, {"write": {"KEY": 1}}], "tl-ul", drive=tie)
    [failure] = peripherals.evaluate().variants["it"].problems
    assert 'got a bus error on "tl_o.d_error"' in failure.message


@pytest.mark.parametrize(("idle", "verdict"), [("hold", "leak"), ("zero", "no-leak")])
def test_shares_that_follow_each_other_leak_on_a_bus_that_holds(peripherals, idle, verdict):
    test = {"fixed": {"word": 0}, "traces": 2000, "scope": "tl_i"}
    tests = {"vcd": test, "netlist": test | {"engine": "netlist"}}
    steady = {"random": [], "tie": {"stall": 0}}
    steps = [{"write": {"KEY": "word.shares", "FIFO": "delay"}}, {"fetch": {"FIFO": "hash"}}]
    keys = {"vectors": [{"word": 1, "delay": 5, "hash": "05000000"}], "leakage": tests}
    describe(peripherals, steps, "tl-ul", {"idle": idle}, steady, **keys)
    assert verdicts(peripherals.evaluate().variants["it"]) == dict.fromkeys(tests, verdict)


def test_writes_that_miss_their_registers_are_no_pass(peripherals):
    tests = {"t": {"fixed": {"word": 0}, "traces": 1000}}
    steps = [{"write": {"JOINED": "word.shares"}}]
    describe(peripherals, steps, "tl-ul", {"idle": "zero"}, leakage=tests)
    kind, message = problem(peripherals.evaluate().variants["it"])
    assert kind == "input"
    assert "may answer a write that it ignores, and no output is checked" in message


def test_a_constant_status_does_not_show_that_a_peripheral_worked(peripherals):
    steps = [{"write": {"JOINED": "word.shares", "FIFO": 5}}, {"fetch": {"FIFO": "hash"}}]
    keys = {"vectors": [{"word": 1, "hash": "05000000"}]}
    keys["leakage"] = {"t": {"fixed": {"word": 0}, "traces": 1000}}
    describe(peripherals, steps, "tl-ul", {"idle": "zero"}, **keys)
    _, message = problem(peripherals.evaluate().variants["it"])
    assert "no output that is checked ever changes" in message


def test_a_share_that_is_never_written_is_no_pass(peripherals):
    tests = {"t": {"fixed": {"word": 0}, "traces": 1000}}
    describe(peripherals, [{"write": {"KEY": "word.0"}}], leakage=tests)
    assert "held or never set" in problem(peripherals.evaluate().variants["it"])[1]


@pytest.mark.parametrize(
    ("steps", "registers", "words"),
    [
        ([{"write": {"KEY": "word.shares"}}], {}, 'two shares of "word" one after the other'),
        (
            [{"write": {"4": "word.1"}}, {"fetch": {"0": "hash"}}, {"write": {"0": "word.0"}}],
            {},
            'two shares of "word"',
        ),
        ([{"write": {"KYE + 4": 1}}], {}, 'Did you mean "KEY"?'),
        ([{"write": {"FIFO": 1, "fifo": True}}], {}, "Put fifo beside write"),
        ([{"write": {"KEY + 1": 1}}], {}, "address 0x1, where no word starts"),
        ([{"write": {"0x100": 1}}], {}, '"PADDR" has only an address\'s bits [7:0]'),
        ([{"write": {"KEY": 1 << 32}}], {}, "Expected an integer of 32 bits"),
        ([{"write": {"KEY": "kye.0"}}], {}, 'Did you mean "key"?'),
        ([{"read": {"KEY": "hash"}}], {}, "which is a register. Use fetch."),
        ([{"poll": {"KEY": 3}, "mask": 1}], {}, "Expected an integer within 0x1"),
        ([{"poll": {"KEY": 0}, "mask": 0}], {}, "and not 0"),
        ([{"set": {"PSEL": 1}}], {}, "already the register bus's"),
        ([{"together": [{"write": {"0": 1}}, {"poll": {"0": 1}}]}], {}, "bus in two branches"),
        ([{"cycles": 1}], {"protocol": "axi4-lite"}, 'Did you mean "s_awaddr"?'),
        ([{"cycles": 1}], {"ports": {"pselx": "PSEL"}}, 'Did you mean "psel"?'),
        ([{"cycles": 1}], {"ports": {"prdata": "s_bresp"}}, '"s_bresp" of 2 bits, not 32'),
        ([{"cycles": 1}], {"ports": {"pready": "s_bready"}}, "to be an output"),
    ],
)
def test_a_mistake_is_named(peripherals, steps, registers, words):
    describe(peripherals, steps, registers=registers)
    with pytest.raises(InputError) as raised:
        peripherals.build().program()
    assert words in str(raised.value)


WRITE, POLL = {"write": {"KEY": "word.0", "COUNT": 1}}, {"poll": {"COUNT": 16}, "mask": 16}


@pytest.mark.parametrize(
    ("steps", "registers", "weaker"),
    [
        ([WRITE, POLL | {"mask": "0x10", "limit": 9}], {"idle": "hold"}, False),
        ([WRITE, POLL, {"fetch": {"KEY": "hash"}}], {"addresses": ADDRESSES | {"X": 4}}, False),
        ([WRITE, POLL], {"idle": "zero"}, True),
        ([WRITE, POLL], {"addresses": ADDRESSES | {"KEY": 4}}, True),
        ([WRITE, POLL], {"prefix": "other_"}, True),
        ([WRITE, POLL | {"mask": 48}], {}, True),
        ([WRITE | {"fifo": True}, POLL], {}, True),
        ([{"write": {"COUNT": 1, "KEY": "word.0"}}, POLL], {}, True),
        ([{"write": {"KEY": "word.0", "COUNT": "8'h1"}}, POLL], {}, True),
        ([WRITE], {}, True),
    ],
)
def test_the_gate_knows_the_steps(peripherals, steps, registers, weaker):
    def defined(steps, registers):
        describe(peripherals, steps, registers=registers, leakage={"t": {"fixed": {"word": 0}}})
        return define(manifest.load(peripherals.manifest, peripherals.folder).variants["it"].spec)

    changes = between(defined([WRITE, POLL], {}), defined(steps, registers))
    assert any(change.loss for change in changes) == weaker
