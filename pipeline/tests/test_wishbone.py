"""Pipelined Wishbone, and the names of its ports. test_gf256.py has the classic kind."""

import shutil

import pytest
from pipeline_support import DESIGNS, verdicts

from leakline.errors import InputError
from leakline.manifest.drive import Bus, Drive
from leakline.sim.buses import address_shift, connect
from leakline.sim.program import NONE
from leakline.sim.wiring import Port, Wiring

CONTROL = {"cyc": 1, "stb": 1, "ack": 1, "we": 1}


def test_a_pipelined_master_runs_firmware_on_both_engines(project):
    shutil.copy(DESIGNS / "wishbone.sv", project.folder)
    source = """
        LEAKLINE_VALUE volatile uint8_t data[4], result[4];
        int main(void) {
          leakline_start();
          for (int i = 0; i < 4; i++) result[i] = data[3 - i] + 1;
          leakline_stop();
          return 0;
        }
    """
    test = {"fixed": {"data": "00000000"}, "traces": 1000}
    variant = project.firmware(
        source,
        sources=["picorv32:picorv32.v", "wishbone.sv"],
        top="pipelined",
        drive={"buses": [{"protocol": "wishbone", "prefix": "wb_"}]},
        values={"data": {"bytes": 4}, "result": {"bytes": 4}},
        vectors=[{"data": "01020304", "result": "05040302"}],
        leakage={engine: {**test, "engine": engine} for engine in ("vcd", "netlist")},
    )
    assert (variant.problems, variant.outputs_checked) == ([], 4)
    assert verdicts(variant) == {"vcd": "leak", "netlist": "leak"}


def wired(widths):
    return Wiring("cpu", [Port(name, "inout", bits, 0) for name, bits in widths.items()], Drive())


@pytest.mark.parametrize(
    ("address", "written", "read"),
    [("adr", "dat_w", "dat_r"), ("addr_o", "dat_o", "dat_i"), ("ADR", "DAT_MOSI", "DAT_MISO")],
)
@pytest.mark.parametrize(("bits", "shift"), [(30, 2), (32, 0)])
def test_the_usual_names_are_found(address, written, read, bits, shift):
    bus, wiring = Bus(protocol="wishbone"), wired(CONTROL | {address: bits, written: 32, read: 32})
    _, *ports, given = connect(bus, wiring, ())
    names = [None if port == NONE else wiring.ports[port].name for port in ports]
    assert names == ["stb", None, address, "we", None, written, "ack", read, "cyc", None, None]
    assert given == address_shift(bus, wiring) == shift


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"adr": 16}, '"adr" to be a whole port of 30 or 32 bits'),
        ({"dat_r": 64}, '"dat_r" to be a whole port of 32 bits'),
        ({"cyc": 0}, 'port "cyc", which cpu does not have'),
        ({"dat_w": 0}, 'port "dat_w", which cpu does not have'),
    ],
)
def test_ports_that_are_no_wishbone(changed, words):
    widths = CONTROL | {"adr": 30, "dat_w": 32, "dat_r": 32} | changed
    with pytest.raises(InputError, match=words):
        connect(Bus(protocol="wishbone"), wired({n: w for n, w in widths.items() if w}), ())
