"""A processor that never reaches its firmware."""

from pipeline_support import problem

MAIN = "int main(void) { return 0; }"


def test_one_that_stays_in_reset(project):
    _, message = problem(project.firmware(MAIN, drive={"reset": {"resetn": 1}}))
    assert "not past address 0 after 20,000 cycles" in message
    assert "clock and reset, and whether it needs a tie for an input that stays 0: " in message


def test_one_that_starts_outside_the_memory(project):
    firmware = {"sources": "main.c", "march": "rv32i", "memory": {"base": 0x80}}
    _, message = problem(project.firmware(MAIN, firmware=firmware))
    assert "read 0x0, outside the memory. If the processor starts there" in message
