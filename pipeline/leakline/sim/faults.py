"""Words for each way in which a trace can fail. The numbers are ``Fault::Kind`` in bench.h."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

from leakline.errors import CheckError
from leakline.sim.elf import symbolise
from leakline.sim.program import Program
from leakline.stages.sources import as_user_paths
from leakline.store import Store

__all__ = ["Kind", "explain", "place"]


class Kind(IntEnum):
    WAIT = 1
    TRAP = 2
    ADDRESS = 3
    LIMIT = 4
    EXIT = 5
    NO_WINDOW = 6
    WINDOW_ORDER = 7
    RESTART = 8
    TRAP_PORT = 9
    BUS = 10
    HIGH_ADDRESS = 11
    CACHES = 12


_CAUSES = {
    0: "a misaligned instruction address",
    1: "an instruction access fault",
    2: "an illegal instruction",
    3: "a breakpoint",
    4: "a misaligned load",
    5: "a load access fault",
    6: "a misaligned store",
    7: "a store access fault",
    8: "an environment call",
    11: "an environment call",
}
# As AxiBus::Refusal numbers them.
_REFUSALS = {
    0: "an atomic operation, which the memory does not serve",
    1: "an exclusive access, which the memory does not serve",
    2: "a transfer that is wider than its bus",
    3: "a burst of the reserved type 3",
    4: "a wrapping burst that is misaligned, or has not 2, 4, 8 or 16 beats",
    5: "a write whose wlast does not agree with its awlen",
}


def explain(kind: int, details: Sequence[int], program: Program, store: Store) -> CheckError:
    first, second, third = details
    if program.firmware is None:
        wait = next(wait for wait in program.waits if wait.index == first)
        return CheckError(wait.message, wait.at)
    fetch = place(store.path(program.firmware), first) if kind != Kind.EXIT else ""
    cause = _CAUSES.get(second, f"mcause {second:#x}")
    hint = "\nDoes the core have every extension in march?" if second == 2 else ""
    near = f"The last fetch was from {fetch}."
    if first == 0 and kind == Kind.LIMIT and program.waits:  # As before any fetch.
        [start] = program.waits
        stuck = f"has a processor that was not past address 0 after {program.limit:,} cycles."
        return CheckError(f"{stuck}\n{start.message}", start.at)
    if first == 0 and kind == Kind.ADDRESS and not third:
        near = "If the processor starts there, make it firmware.memory's base."
    what = {
        Kind.TRAP: f"trapped on {cause} at pc {fetch}.{hint}",
        Kind.TRAP_PORT: f"trapped. {near}",
        Kind.ADDRESS: f"{'wrote' if third else 'read'} {second:#x}, outside the memory. {near}",
        Kind.LIMIT: f"did not finish in {program.limit:,} cycles. {near}\n"
        "If it needs longer, raise drive.limit.",
        Kind.EXIT: f"returned {first} from main.",
        Kind.NO_WINDOW: "ended without calling both leakline_start() and leakline_stop().",
        Kind.WINDOW_ORDER: f"must call leakline_start() and then leakline_stop(), once. {near}",
        Kind.RESTART: "started again, as after a trap with no handler.\n"
        "Put _zicsr in march to get one.",
        Kind.BUS: f"made {_REFUSALS.get(second)}, at {third:#x}. {near}",
        Kind.HIGH_ADDRESS: f"used {third << 32 | second:#x}, outside the memory. {near}",
        Kind.CACHES: "is not built for caches, and the processor reads in bursts as a cache does."
        "\nSet LEAKLINE_CACHES to 1 in firmware.defines.",
    }[Kind(kind)]
    return CheckError(f"has firmware that {what}", ("firmware",))


def place(folder: Path, address: int) -> str:
    """The address, with its function and its source line where the image tells them."""
    function, file, line = symbolise(folder, address)
    where = f", {as_user_paths(file)}:{line}" if file and line else ""
    return f"{address:#x} in {function}{where}" if function else hex(address)
