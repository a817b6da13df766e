"""How the cause of a leak is phrased. Everything here is plain text."""

from dataclasses import dataclass

from leakline.report.wording import count
from leakline.result import Earlier, LeakageResult, Peak, Source

__all__ = [
    "Finding",
    "cycles",
    "firmware_place",
    "gate",
    "instruction",
    "of",
    "place",
    "replaced",
    "sentence",
    "sight",
    "spread",
    "strongest_peak",
]

_MOST_SEEN = 8
_LEADING = 2
"""How many of the earliest findings are shown at once, beside the strongest."""


@dataclass(frozen=True)
class Finding:
    number: int
    """From 1, in the order of time. The t-trace marks its cycle with this."""
    rank: str
    """``first``, ``strongest`` or ``also``."""
    leading: bool
    source: Source


def of(test: LeakageResult) -> list[Finding]:
    """The test's sources, the earliest first."""
    sources = sorted(test.sources, key=lambda source: source.cycle)
    strongest = max(range(len(sources)), key=lambda n: abs(sources[n].t), default=0)
    ranks = {strongest: "strongest", 0: "first"}
    return [
        Finding(n + 1, ranks.get(n, "also"), n < _LEADING or n == strongest, source)
        for n, source in enumerate(sources)
    ]


def sentence(finding: Finding) -> str:
    """Such as ``first at cycle 3 in top.t_q, sbox.sv:88, and 214 signals downstream``."""
    source = finding.source
    start = f"{finding.rank} at {cycles(source)} in {gate(source)}{source.signal}"
    return ", ".join(filter(None, (start, place(source.file, source.line), spread(source))))


def gate(source: Source) -> str:
    """Such as ``gate $3 of``, with a space for the signal to follow. Empty if that leaks itself."""
    if source.gate is None:
        return ""
    if source.gate.startswith(f"{source.signal}."):
        return f"gate {source.gate[len(source.signal) + 1 :]} of "
    return f"net {source.gate} ahead of "


def cycles(where: Source | Peak) -> str:
    if where.second_cycle is None:
        return f"cycle {where.cycle:,}"
    return f"cycles {where.cycle:,} and {where.second_cycle:,}"


def place(file: str | None, line: int | None) -> str:
    """Such as ``rtl/sbox.sv:88``, as far as it is known."""
    if file is None:
        return ""
    return file if line is None else f"{file}:{line}"


def spread(source: Source) -> str:
    """What else the finding stands for, as the end of a sentence."""
    parts = []
    if source.alike:
        parts.append(f"{count(source.alike, 'more instance')} of that line")
    if source.downstream:
        parts.append(f"{count(source.downstream, 'signal')} downstream")
    return f"{'with' if parts[1:] else 'and'} {' and '.join(parts)}" if parts else ""


def sight(source: Source) -> str:
    """Such as ``a probe there sees top.a0[1], top.a1[1]``. Empty unless a probe found it."""
    if not source.sees:
        return ""
    more = len(source.sees) - _MOST_SEEN
    seen = ", ".join(source.sees[:_MOST_SEEN]) + (f" and {more:,} more" if more > 0 else "")
    if source.second_signal is None:
        return f"a probe there sees {seen}"
    return f"a probe there and one on {source.second_signal} see {seen}"


def instruction(source: Source | Earlier) -> str:
    """Such as ``pc 0x000001a4: lbu a5, 0(a4)``. Empty for a design that is no processor."""
    pc = "" if source.pc is None else f"pc {source.pc:#010x}"
    return ": ".join(filter(None, (pc, " ".join((source.instruction or "").split()))))


def firmware_place(source: Source | Earlier) -> str:
    """Such as ``in sub_bytes, sw/aes.c:41``, with a warning if the pc is only approximate."""
    code = source.firmware
    if code is None:
        return ""
    where = ", ".join(filter(None, (code.function, place(code.file, code.line))))
    ahead = "(the last fetch, which runs ahead of the cause)" if code.approximate else ""
    return " ".join(filter(None, (where and f"in {where}", ahead)))


def replaced(earlier: Earlier) -> str:
    """Leads to :func:`instruction`."""
    if earlier.cycle is None:
        return "replaces a value from before the window"
    if earlier.approximate:
        return "comes one cycle after"
    return f"replaces the value from cycle {earlier.cycle:,}, of"


def strongest_peak(test: LeakageResult) -> str:
    """Locates a leak that has no sources. Empty if it has no peaks either."""
    if not test.peaks:
        return ""
    peak = max(test.peaks, key=lambda peak: abs(peak.t))
    more = f", and {count(len(test.peaks) - 1, 'more place')}" if test.peaks[1:] else ""
    return f"strongest at {cycles(peak)} in {peak.where}{more}"
