"""Tries guesses on the design until one holds."""

import bisect
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from leakline.init import block, processor, registers
from leakline.init.block import Guess
from leakline.init.draft import Draft
from leakline.init.rehearsal import Rehearsed
from leakline.init.signals import Interface

__all__ = ["Finding", "Trier", "search"]

Trier = Callable[[Draft], Rehearsed]
"""With no ``cycles`` if the steps did not run to their end."""

_MOST_GUESSES = 150
_LONGEST = 512
"""Cycles in which a result must settle, where no port says that it has."""
_UNTIMED = 16
_NOT_TRIED = "no trial was run"


@dataclass(frozen=True)
class Finding:
    draft: Draft
    fault: str | None
    """Why no trial bore it out."""
    cycles: int = 0
    either_layout: bool = False
    linear: tuple[str, ...] = ()

    @property
    def doubt(self) -> str | None:
        """Why a pass could be false. Secrets that have no shares leak at their ports, whatever
        the steps are."""
        draft = self.draft
        if not draft.inputs or draft.skeleton:
            return self.fault
        if draft.reference or not draft.masked:
            return None
        if self.either_layout:
            return "the shares may be packed, have layout: interleaved, or lie word by word"
        if self.fault is None and draft.doubtful_shares:
            return "only their numbers suggest that the ports are shares"
        return self.fault


def search(interface: Interface, firmware: str, try_: Trier | None) -> Finding:
    """Without ``try_``, the likeliest guess."""
    if skeleton := registers.draft(interface):
        return Finding(skeleton, "ports do not tell the registers' addresses")
    if booted := list(processor.drafts(interface, firmware)):
        if try_ is None:
            booted[0].confirm.append(
                "that the core starts at address 0. Otherwise give firmware memory: {base: ADDRESS}"
            )
            return Finding(booted[0], _NOT_TRIED)
        return _best(_finding(draft, try_(draft)) for draft in booted)
    known, plain = (_distinct(block.guesses(interface, flag)) for flag in (True, False))
    if try_ is None:
        guess = next(itertools.chain(known, plain))
        draft = (guess.later(_UNTIMED) if guess.draft().timed else guess).draft()
        if draft.reference:
            draft.confirm.append("that a value's first byte is highest, or give it endian: little")
        return Finding(draft, _NOT_TRIED)
    if (first := next(known, None)) is None:
        return _best(_try(guess, try_) for guess in plain)
    named = _best(_try(guess, try_) for guess in itertools.chain([first], known))
    if named.fault is None:
        return named
    other = _best(_try(guess, try_) for guess in plain)
    if other.fault is not None:
        return named
    return replace(other, fault=f"the results are not {named.draft.reference}, as ports suggest")


def _distinct(guesses: Iterator[Guess]) -> Iterator[Guess]:
    """Some choices make no difference beside others."""
    seen: set[str] = set()
    for guess in itertools.islice(guesses, 10 * _MOST_GUESSES):
        draft = guess.draft()
        described = repr((draft.inputs, draft.outputs, draft.drive))
        if described not in seen and not (draft.timed and guess.manner.delay):
            seen.add(described)
            yield guess
        if len(seen) == _MOST_GUESSES:
            return


def _best(findings: Iterator[Finding]) -> Finding:
    """The first that holds, or else the first."""
    first = next(findings)
    return next((each for each in itertools.chain([first], findings) if not each.fault), first)


def _finding(draft: Draft, rehearsed: Rehearsed) -> Finding:
    return Finding(draft, rehearsed.fault, rehearsed.cycles, linear=rehearsed.linear)


def _try(guess: Guess, try_: Trier) -> Finding:
    """A linear design computes under a wrong layout too, which can hide its leak."""
    found = _rehearse(guess, try_)
    if found.fault is None and guess.algorithm is None and guess.open_layouts:
        other = replace(guess, interleaved=not guess.interleaved)
        if guess.open_layouts & {*found.linear} or _rehearse(other, try_).fault is None:
            return replace(found, either_layout=True)
    return found


def _rehearse(guess: Guess, try_: Trier) -> Finding:
    draft = guess.draft()
    if draft.timed:
        return _timed(guess, try_)
    now = try_(draft)
    if now.fault is None and draft.reference is None and guess.roles.clocks:
        later = try_(guess.later(_LONGEST).draft())
        if later.fault is None and later.outputs != now.outputs:
            return Finding(draft, "the result goes on changing after the steps end", now.cycles)
    return _finding(draft, now)


def _timed(guess: Guess, try_: Trier) -> Finding:
    """Finds the cycle from which the result stays as it is."""

    def after(cycles: int) -> Rehearsed:
        return try_(guess.later(cycles).draft())

    last = after(2 * _LONGEST + 1)
    if last.fault is not None:
        return Finding(guess.later(_UNTIMED).draft(), last.fault)
    bounds = (2**power for power in range(_LONGEST.bit_length()))
    if (most := next((n for n in bounds if after(n).outputs == last.outputs), None)) is None:
        return Finding(guess.later(_UNTIMED).draft(), "the result never settles")
    settled = bisect.bisect(range(most), False, key=lambda n: after(n).outputs == last.outputs)
    if after(settled + 1).outputs != last.outputs:
        return Finding(guess.later(_UNTIMED).draft(), "the result never settles")
    return _finding(guess.later(settled).draft(), after(settled))
