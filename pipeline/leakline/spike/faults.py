"""Words for each way in which Spike can fail. The numbers are ``Fault::Kind`` in bench/files.h."""

import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from leakline.errors import CheckError, InputError, LeaklineError, suggest
from leakline.performance import wording
from leakline.sim import faults
from leakline.sim.program import Program
from leakline.spike.setup import Setup
from leakline.stages.sources import as_user_paths
from leakline.store import Store
from leakline.tools.runner import Finished

__all__ = ["Context"]


class _Kind(IntEnum):
    """Those that RTL does not have."""

    NO_CODE = 32
    BEGUN_TWICE = 33
    NOT_BEGUN = 34
    LEFT_OPEN = 35
    ISA = 36
    VECTOR_LENGTH = 37
    NOT_LOADED = 38
    NOT_REGISTERED = 39
    CRASH_AT_START = 40
    CRASH = 41


_AS_ON_RTL = range(faults.Kind.TRAP, faults.Kind.RESTART + 1)
_ILLEGAL = 2
_UNBALANCED: dict[int, str] = {
    _Kind.BEGUN_TWICE: wording.BEGUN_TWICE,
    _Kind.NOT_BEGUN: wording.NOT_BEGUN,
    _Kind.LEFT_OPEN: wording.LEFT_OPEN,
}
_PLUGINS = ("spike", "plugins")


@dataclass(frozen=True)
class Context:
    setup: Setup
    program: Program
    regions: Sequence[str]
    store: Store

    def explain(self, fault: Sequence[int] | None, finished: Finished) -> LeaklineError:
        """``fault`` is the kind and three details. A plug-in may have written them."""
        try:
            if fault is not None:
                kind, *details = fault
                if kind in _AS_ON_RTL or _Kind(kind) < _Kind.ISA:
                    return self._of_firmware(kind, *details)
                return self._of_spike(_Kind(kind), details[0], details[1], finished)
        except (ValueError, IndexError, OverflowError):
            pass
        if not self.setup.plugins:
            return finished.failure()
        return InputError(f"has a plug-in that ended Spike early.{_printed(finished)}", _PLUGINS)

    def _of_firmware(self, kind: int, first: int, second: int, third: int) -> CheckError:
        if kind in _UNBALANCED:
            region = self.regions[second - 1]
            return wording.unbalanced(_UNBALANCED[kind], region, self._place(first))
        if kind == faults.Kind.TRAP and second == _ILLEGAL:
            what = f"trapped on an illegal instruction at pc {self._place(first)}.\n"
            what += f"Does {self.setup.isa} have it, or does a plug-in accept it?"
        elif kind == faults.Kind.ADDRESS:
            what = f"{'wrote' if third else 'read'} {second:#x}, outside the memory, "
            what += f"at pc {self._place(first)}."
        elif kind == faults.Kind.LIMIT:
            what = f"did not finish in {self.setup.limit:,} instructions. It was at pc "
            what += f"{self._place(first)}.\nIf it needs longer, raise spike.limit."
        elif kind == _Kind.NO_CODE:
            what = f"went to {second:#x}, where it has no code, from {self._place(first)}."
        elif kind == faults.Kind.RESTART:
            what = "started again, as after a call through a null pointer."
        else:
            return faults.explain(kind, (first, second, third), self.program, self.store)
        return CheckError(f"has firmware that {what}", ("firmware",))

    def _of_spike(self, kind: _Kind, first: int, number: int, finished: Finished) -> LeaklineError:
        setup, last = self.setup, [*finished.log.split("\n")][::-1]
        said = next((line for line in last if line), "")[:1000]
        if kind == _Kind.ISA:
            why = re.sub(r"^error: bad --isa option '[^']*'\. ", "", said).rstrip(".")
            return InputError(
                f'has the ISA "{setup.isa}", which Spike refuses: {why}.', setup.isa_at
            )
        if kind == _Kind.VECTOR_LENGTH:
            message = f'has a vlen of {setup.vlen}, and "{setup.isa}" needs at least {first}.'
            return InputError(message, ("spike", "vlen"))
        how = f"crashed ({signal.strsignal(number)})" if number else "called exit"
        if kind == _Kind.CRASH:
            if not setup.plugins:
                return finished.failure()
            where = f"at pc {self._place(first)}.{_printed(finished)}"
            return InputError(f"has a plug-in that {how} {where}", _PLUGINS)
        name = setup.plugins[first]
        what = f"{how} as it was loaded.{_printed(finished)}"
        if kind == _Kind.NOT_LOADED:
            what = f"cannot be loaded: {said.rpartition('.so: ')[2]}"
        elif kind == _Kind.NOT_REGISTERED:
            what = f"has no REGISTER_EXTENSION of that name.{suggest(name, said.split()[1:])}"
        return InputError(f'has the plug-in "{name}", which {what}', (*_PLUGINS, name))

    def _place(self, address: int) -> str:
        firmware = self.program.firmware
        return faults.place(self.store.path(firmware), address) if firmware else hex(address)


def _printed(finished: Finished) -> str:
    lines = [line for line in finished.log.splitlines() if line][-3:]
    return "".join(f"\n  {as_user_paths(line[:300])}" for line in lines)
