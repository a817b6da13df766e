"""How the making of a test's or an attack's traces is phrased. Everything here is plain text."""

from leakline.result import AttackResult, LeakageResult

__all__ = ["blind_spot", "facts", "method"]

_Run = LeakageResult | AttackResult

_KINDS = {"rtl": "the RTL's structure", "mapped": "optimised and mapped to cells"}
_WEIGHTS = {"unit": "every net counts alike", "load": "each net counts by its load"}
_DELAYS = {"unit": "one unit for each gate", "library": "from the cell library"}


def method(run: _Run) -> str:
    """Such as ``glitches, mapped netlist, library delays``."""
    if (netlist := run.netlist) is None:
        return run.model
    subject = {"rtl": "RTL netlist", "mapped": "mapped netlist"}.get(netlist.kind, netlist.file)
    delays = netlist.delays and f"{netlist.delays} delays"
    return ", ".join(filter(None, (run.model, subject, delays)))


def facts(run: _Run) -> dict[str, str]:
    """By title, what the netlist engine simulated. Nothing for the VCD engine."""
    if (netlist := run.netlist) is None:
        return {}
    gates = f"{netlist.gates:,} gate{'s' * (netlist.gates != 1)}"
    storage = "flip-flop or latch" if netlist.storage == 1 else "flip-flops or latches"
    subject = _KINDS.get(netlist.kind, netlist.file)
    stated = {
        "Netlist": f"{subject}, with {gates} and {netlist.storage:,} {storage}",
        "Delays": _DELAYS.get(netlist.delays or ""),
        "Weights": _WEIGHTS.get(netlist.weights or ""),
    }
    return {title: text for title, text in stated.items() if text}


def blind_spot(run: _Run) -> str:
    """What the model cannot see, if it can miss a glitch."""
    if run.model == "toggles" and run.netlist is None:
        return "Glitches, and values that have no name in the RTL, were not assessed."
    if run.model == "toggles":
        return "Glitches were not assessed."
    if isinstance(run, LeakageResult) and run.model == "probing" and run.power == "hamming-weight":
        return "Transitions were not assessed."
    if run.model != "glitches":
        return ""
    named = "the library's" if run.netlist and run.netlist.delays == "library" else "unit delays"
    return f"Glitches under other delays than {named} were not assessed."
