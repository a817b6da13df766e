"""Ordinary cocotb drivers, which know nothing of leakline."""

from cocotb.triggers import RisingEdge


async def send(dut, a, b):
    dut.a_i.value, dut.b_i.value, dut.in_valid_i.value = a, b, 1
    await RisingEdge(dut.clk_i)
    while not dut.in_ready_o.value:
        await RisingEdge(dut.clk_i)
    dut.a_i.value, dut.b_i.value, dut.in_valid_i.value = 0, 0, 0


async def receive(dut):
    dut.out_ready_i.value = 1
    await RisingEdge(dut.clk_i)
    while not dut.out_valid_o.value:
        await RisingEdge(dut.clk_i)
    dut.out_ready_i.value = 0
    return dut.q_o.value
