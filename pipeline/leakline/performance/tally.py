"""Adds up one run's retired instructions, for the window and for each region.

An instruction is charged the cycles since the one before it retired.
"""

import collections
import operator
from collections.abc import Callable
from dataclasses import dataclass, field

from leakline.errors import CheckError, InputError
from leakline.performance import wording
from leakline.performance.classes import CLASSES, Flow
from leakline.performance.code import OVERHEAD, Code, Instruction
from leakline.performance.markers import Marker

__all__ = ["Tally", "Total"]

_AT = ("drive", "retire")
_DEEPEST = 1 << 16


@dataclass
class Total:
    calls: int = 0
    cycles: int = 0
    classes: list[int] = field(default_factory=lambda: [0] * len(CLASSES))

    def add(self, other: "Total") -> None:
        self.calls += other.calls
        self.cycles += other.cycles
        self.classes = list(map(operator.add, self.classes, other.classes))


class Tally:
    """``place`` puts an address into words."""

    def __init__(self, code: Code, place: Callable[[int], str]) -> None:
        self.window = Total()
        self.regions: dict[str, Total] = {}
        self.unsure: set[str] = set()
        """Regions whose calls may be miscounted."""
        self.cycles = 0
        """Of the whole run."""
        self._code, self._place = code, place
        self._known = code.known
        self._counts = [0] * (OVERHEAD + 1)
        self._cycle, self._overhead, self._depth = -1, 0, 0
        self._pc, self._last = -1, Instruction(OVERHEAD, -1, Flow.JUMP, ())
        self._returns = collections.deque[int](maxlen=_DEEPEST)
        self._open: dict[str, tuple[int, Total, int]] = {}
        """The depth of calls, the totals and the address at which each began."""
        self._opened = Total()
        self._traps = 0
        """Departures from the program's order that no return from a trap has yet explained."""
        self._departure = (0, 0)

    def retire(self, cycle: int, pc: int) -> None:
        """The run's first cycle is 0."""
        now, last = self._known.get(pc) or self._decode(pc), self._last
        in_order = last.flow is Flow.NEXT and pc == last.following
        passed = in_order or self._follow(last, pc)
        if now.markers:
            self._mark(now.markers, passed)
        self._counts[now.kind] += 1
        if now.kind == OVERHEAD:
            self._overhead += cycle - self._cycle
        self._cycle, self._pc, self._last = cycle, pc, now

    def open_window(self) -> None:
        self._opened = self._so_far()

    def close_window(self, cycles: int) -> None:
        self.window = Total(1, cycles, self._since(self._opened).classes)

    def end(self, cycles: int) -> None:
        self.cycles = cycles
        if self._pc < 0:
            raise InputError("retires no instruction while main runs, by drive.retire.", _AT)
        if self._traps:
            raise self._out_of_order()
        for name, (_, _, address) in self._open.items():
            raise self._unbalanced(wording.LEFT_OPEN, name, address)

    def _decode(self, pc: int) -> Instruction:
        if (found := self._code.at(pc)) is None:
            raise InputError(
                f"retires the address {pc:#x}, where its firmware has no instruction. "
                f"The code is {self._code.extent}.\n"
                "Does drive.retire have the right pc, and the right bits of it?",
                _AT,
            )
        return found

    def _follow(self, last: Instruction, pc: int) -> bool:
        """Whether the way from ``last`` to ``pc`` is sure to have passed the markers there."""
        match last.flow:
            case Flow.NEXT if pc == self._pc:
                raise InputError(
                    f"retires {self._place(pc)} twice in a row.\n"
                    "The valid of drive.retire must hold for one cycle for each instruction.",
                    _AT,
                )
            case Flow.NEXT:
                self._departure = self._departure if self._traps else (self._pc, pc)
                self._traps += 1
            case Flow.TRAP_RETURN:
                self._traps = max(0, self._traps - 1)
            case Flow.BRANCH:
                return pc == last.following
            case Flow.CALL:
                self._returns.append(last.following)
                self._depth += 1
                return True
            case Flow.INDIRECT if self._returns and self._returns[-1] == pc:
                self._returns.pop()
                self._depth -= 1
                return True
        return False

    def _mark(self, markers: tuple[Marker, ...], passed: bool) -> None:
        """A jump may land before or after a marker, as both are the same address.

        A loop's head may follow a beginning, and the code after an ``if`` an end. Whether an
        instruction is in a region does not depend on the way to it, so after a jump the markers
        that would unbalance their region are the ones that were not passed.
        """
        met = set()
        for marker in markers:
            name, opened = marker.region, self._open.get(marker.region)
            if not passed and name in met:
                self.unsure.add(name)
            met.add(name)
            if marker.begins and not opened:
                self._open[name] = self._depth, self._so_far(), marker.address
                self.regions.setdefault(name, Total())
            elif marker.begins:
                if passed or (opened and opened[0] != self._depth):
                    raise self._unbalanced(wording.BEGUN_TWICE, name, marker.address)
            elif opened and (passed or self._depth <= opened[0]):
                self.regions[name].add(self._since(self._open.pop(name)[1]))
            elif passed:
                raise self._unbalanced(wording.NOT_BEGUN, name, marker.address)

    def _unbalanced(self, how: str, region: str, address: int) -> CheckError | InputError:
        if self._traps:  # Instructions were missed, and with them perhaps a marker.
            return self._out_of_order()
        return wording.unbalanced(how, region, self._place(address))

    def _out_of_order(self) -> InputError:
        before, after = map(self._place, self._departure)
        return InputError(
            f"retires {before}, and then {after}, which cannot follow it.\n"
            "Does drive.retire list every commit port, the oldest first, each with its own pc?",
            _AT,
        )

    def _so_far(self) -> Total:
        return Total(0, self._cycle - self._overhead, self._counts[:OVERHEAD])

    def _since(self, then: Total) -> Total:
        classes = list(map(operator.sub, self._counts, then.classes))
        return Total(1, self._cycle - self._overhead - then.cycles, classes)
