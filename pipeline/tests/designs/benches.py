"""cocotb benches for benched.sv. The last ones are wrong on purpose."""

import contextlib
import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.handle import Force
from cocotb.triggers import ClockCycles, FallingEdge, ReadOnly, RisingEdge, Timer


async def multiply(dut, a, b):
    (dut.a0.value, dut.a1.value), (dut.b0.value, dut.b1.value) = a, b
    await RisingEdge(dut.clk)
    await ReadOnly()
    return {"q": [dut.q0.value, dut.q1.value]}


async def load(dut, b):
    Clock(dut.clk, 10, "ns").start()
    dut.b0.value, dut.b1.value = b
    await RisingEdge(dut.clk)
    return dut.a0, dut.a1


async def marked(dut, a, setup, mark):
    setup[0].value = a[0]
    await RisingEdge(dut.clk)
    mark("half")
    setup[1].value = a[1]
    await FallingEdge(dut.clk)
    mark("whole")
    await ClockCycles(dut.clk, 2)


async def hand_over(dut, x):
    await FallingEdge(dut.clk)
    dut.d.value, dut.e.value = x
    await FallingEdge(dut.clk)
    dut.d.value, dut.e.value = 0, 0
    await RisingEdge(dut.clk)


async def turn(dut, x):
    await Timer(3, "ns")
    dut.m.value, dut.mode.value = x[0], 1
    await Timer(10, "ns")
    dut.m.value = x[1] << 4
    await RisingEdge(dut.clk)


async def pulse(dut, x):
    dut.d.value = x[0]
    await FallingEdge(dut.clk)
    dut.d.value = x[1]


async def copy(dut, block):
    assert (len(dut.wide), dut.Depth.value, type(block[0])) == (80, 3, bytes)
    dut.wide.value = block.packed
    dut.d[2].value = 1
    dut.pair[1].value, dut.pair[0][1].value, dut.rising[0].value, dut.row[1].value = 9, 1, 1, 7
    await ClockCycles(dut.clk, 2)
    assert (dut.d.value, dut.flat.value) == (4, 0x92807)
    return {"copied": dut.wide_q.value}


async def slow(dut, plain):
    await RisingEdge(dut.slow_clk)
    dut.slow_d.value = plain
    await ClockCycles(dut.slow_clk, 2)
    return {"echo": dut.slow_q.value}


async def remask(dut, x):
    mask = random.getrandbits(4)
    dut.a0.value, dut.a1.value = x[0] ^ mask, x[1] ^ mask
    await ClockCycles(dut.clk, random.randrange(1, 3))


async def ignores(dut, x):
    await RisingEdge(dut.clk)


async def overwrites(dut, x):
    dut.d.value = x[0]
    dut.d.value = x[1]


async def halves(dut, x):
    dut.d.value, dut.e.value = x[0] & 3, x[1] & 12


async def hangs(dut):
    await RisingEdge(dut.mode)


async def spins(dut):
    while True:
        pass


async def asserts_late(dut, x):
    dut.d.value, dut.e.value = x
    assert x != (15, 15)


async def monitored(dut):
    async def monitor():
        await RisingEdge(dut.clk)
        raise KeyError("lost")

    cocotb.start_soon(monitor())
    await ClockCycles(dut.clk, 5)


async def ends(dut):
    cocotb.end_test()


async def looks_inside(dut):
    return dut.wide_d.value


async def remembers(dut, seen=[]):  # noqa: B006
    seen.append(1)
    dut.d.value = len(seen) % 16


async def dated(dut):
    return cocotb.handle.ModifiableObject


async def draws(dut):
    dut.wide.value = int.from_bytes(os.urandom(10))


async def too_late(dut):
    await Timer(7, "ns")
    dut.late_d.value = 5


async def clocks(dut):
    Clock(dut.clk, 4, "ns").start()
    await ClockCycles(dut.clk, 5)


async def writes_random(dut):
    with contextlib.suppress(Exception):
        dut.z.value = 0


async def forces(dut):
    dut.d.value = Force(1)


async def misspells(dut, plian):
    pass


async def skips_a_mark(dut, mark):
    mark("from")
    if random.random() < 0.5:
        mark("to")
