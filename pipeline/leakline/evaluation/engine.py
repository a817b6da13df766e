"""Which simulator makes the traces of a test or an attack."""

from dataclasses import dataclass, replace

from leakline.errors import CheckError, InputError, Key, some
from leakline.evaluation.build import Build
from leakline.evaluation.steps import Step
from leakline.manifest.attacks import Attack
from leakline.manifest.schema import LeakageTest
from leakline.manifest.simulated import Simulated
from leakline.netlist.gates import Gates
from leakline.netlist.session import GateSimulator
from leakline.result import NetlistUsed
from leakline.sim.program import Program
from leakline.sim.session import Simulator
from leakline.stages.agreement import Compare
from leakline.stages.check import Check

__all__ = ["Engine"]


@dataclass(frozen=True)
class Engine:
    keys: Simulated
    at: tuple[Key, ...]
    rtl: Simulator
    """Verilator's model, with the same program."""
    gates: Gates | None = None
    other_cycles: tuple[int, int] | None = None
    """Those of the RTL and of a netlist file, if they differ."""
    joined: tuple[str, ...] | None = ()
    """The signals outside the scope that synthesis has given its work, or None if nothing tells."""

    @classmethod
    def of(cls, build: Build, keys: Simulated, at: tuple[Key, ...], program: Program) -> "Engine":
        """``at`` is where the variant has ``keys``."""
        if keys.on_netlist and program.host:
            what = "engine: netlist" if keys.model == "toggles" else f"model: {keys.model}"
            raise InputError(
                f"has a cocotb bench, which cannot drive the netlist engine, as {what} needs.\n"
                "Give this test to a variant that has steps.",
                at,
            )
        gates = build.gates_of(keys, at) if keys.on_netlist else None
        scope = keys.scope if isinstance(keys, LeakageTest | Attack) else []
        joined = build.joined(scope, gates) if scope and gates and gates.kind != "rtl" else ()
        return cls(keys, at, Simulator(build.model(), program), gates, joined=joined)

    @property
    def simulator(self) -> Simulator:
        return self._beside(self.rtl, self.joined or ())

    def checked(self, step: Step, check: Check) -> "Engine":
        """Raises a ``CheckError`` unless the netlist does as the RTL did in that check's runs.

        Only the user's own netlist may take other cycles, as one that was retimed does.
        """
        if self.gates is None:
            return self
        agreement = step.run(Compare(check, self._beside(check.simulator)))
        name = self.keys.netlist_file
        subject = f'has the netlist "{name}", which' if name else "has a netlist that"
        if agreement.wrong:
            raise CheckError(f"{subject} {agreement.wrong}", (*self.at, "netlist"))
        if agreement.cycles and not name:
            rtl, netlist = agreement.cycles
            raise CheckError(
                f"{subject} takes {netlist:,} cycles where the RTL takes {rtl:,}.\n"
                "Does the RTL rely on something that synthesis reads otherwise?",
                (*self.at, "netlist"),
            )
        return replace(self, other_cycles=agreement.cycles)

    def described(self) -> dict[str, object]:
        """The fields of a result that say how its traces were made."""
        model = self.keys.model
        if (gates := self.gates) is None:
            return {"model": model, "engine": "vcd"}
        used = NetlistUsed(
            kind=gates.kind,
            file=self.keys.netlist_file,
            gates=gates.gates,
            storage=gates.storage,
            weights=None if model == "probing" else gates.weights,
            delays=gates.delays if model == "glitches" else None,
            digest=gates.tree.digest,
        )
        return {"model": model, "engine": "netlist", "netlist": used}

    def notes(self) -> list[str]:
        if self.gates is None:
            return list(self.rtl.program.notes)
        notes = list(self.gates.notes)
        if self.other_cycles:
            rtl, netlist = self.other_cycles
            notes.append(
                f"The netlist takes {netlist:,} cycles where the RTL takes {rtl:,}. "
                "Cycles are numbered as in the netlist."
            )
        if self.gates.kind == "file" and not self.rtl.program.outputs.slots:
            notes.append("No output is read, so nothing shows that the netlist is of this RTL.")
        if self.joined is None:
            notes.append(
                "The RTL cannot be made into gates, so the scope goes by the netlist's names "
                "alone. It misses any logic that synthesis has moved out of it."
            )
        elif self.joined:
            notes.append(
                f"Synthesis has moved logic out of the scope, so {some(self.joined, 3)} "
                f"{'is' if len(self.joined) == 1 else 'are'} observed too, and may do other "
                "modules' work as well."
            )
        return notes

    def _beside(self, rtl: Simulator, joined: tuple[str, ...] = ()) -> Simulator:
        if self.gates is None:
            return rtl
        glitches = self.keys.model == "glitches"
        return GateSimulator(rtl.model, rtl.program, self.gates.tree, glitches, joined)
