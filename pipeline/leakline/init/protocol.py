"""The steps of one operation, in each of the ways that a block's control ports may be meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from leakline.init.algorithms import Use
from leakline.init.draft import Step
from leakline.init.roles import KEY, Channel, Roles
from leakline.init.signals import Signal

__all__ = ["TAIL", "Ending", "Manner", "Protocol", "Timing", "endings", "handshake", "start_orders"]

Timing = Literal["pulse", "hold", "ahead", "after"]
"""A start lasts a cycle, or until the end, or comes a cycle ahead of the data, or after it."""

TAIL = 2
"""Cycles after the result, in which it moves on or is wiped."""


@dataclass(frozen=True)
class Ending:
    signal: Signal
    level: int
    leaves: bool = False
    """It has that level beforehand too, so it must first leave it."""

    def steps(self) -> list[Step]:
        levels = [1 - self.level] * self.leaves + [self.level]
        return [{"wait": {self.signal.name: level}} for level in levels]


@dataclass(frozen=True)
class Manner:
    starts: tuple[tuple[Signal, ...], ...] = ()
    """Groups that are raised one after another."""
    timing: Timing = "pulse"
    ending: Ending | None = None
    between: Ending | None = None
    """What ends all groups but the last."""
    delay: int = 0
    """Cycles between the ending and the result."""
    awaits_idle: bool = False
    little: bool = False
    shares_in_turn: int = 0
    """If not 0, a key's one port takes so many shares, one after another."""


def endings(roles: Roles) -> list[Ending]:
    """The likeliest first."""
    flags = [*roles.done, *(channel.valid for channel in roles.receives)]
    flags.sort(key=lambda flag: flag.has(KEY))
    found = [Ending(flag, flag.on) for flag in flags]
    found += [Ending(signal, level, True) for signal, level in roles.idle.items()]
    found += [Ending(flag, flag.on, True) for flag in flags]
    found += [Ending(signal, level) for signal, level in roles.idle.items()]
    if not flags:
        found += [Ending(each.ready, each.ready.on) for each in roles.sends if each.ready]
    return found


def start_orders(roles: Roles) -> list[tuple[tuple[Signal, ...], ...]]:
    starts = tuple(roles.starts)
    if len(starts) < 2:
        return [(starts,) if starts else ()]
    return [tuple((each,) for each in starts), *(((each,),) for each in starts), (starts,)]


class Protocol:
    def __init__(self, roles: Roles, manner: Manner) -> None:
        self._roles, self._manner = roles, manner

    def receiver(self, outputs: Sequence[Use]) -> Channel | None:
        """The handshake over which the result comes word by word, if it does."""
        ending = self._manner.ending
        channels = (each for each in self._roles.receives if ending and each.valid == ending.signal)
        return next(channels, None) if any(map(_words_beyond_one, outputs)) else None

    def steps(self, inputs: Sequence[Use], outputs: Sequence[Use]) -> list[Step]:
        manner, receiver = self._manner, self.receiver(outputs)
        steps: list[Step] = []
        if manner.awaits_idle:
            steps += [{"wait": {port.name: level}} for port, level in self._roles.idle.items()]
        loading, held = self._load(inputs)
        steps += loading
        if receiver:
            steps.append({"receive": self._stream(outputs) | handshake(receiver)})
        else:
            steps += manner.ending.steps() if manner.ending else []
            steps += [{"cycles": manner.delay}] * bool(manner.delay)
            steps += self._in_turn(outputs, reading=True)
        if held:
            steps.append({"set": {signal.name: signal.off for signal in held}})
        return steps + [{"cycles": TAIL}] * bool(self._roles.clocks)

    def _load(self, inputs: Sequence[Use]) -> tuple[list[Step], list[Signal]]:
        """The steps up to the start, and the ports that they leave raised."""
        roles, manner = self._roles, self._manner
        groups = [list(group) for group in manner.starts]
        sends: list[Step] = []
        rest, strobes = list(inputs), []
        for channel in roles.sends:
            own = [use for use in inputs if self._channel(use) == channel]
            if own and (manner.timing != "hold" or any(map(_words_beyond_one, own))):
                sends.append({"send": self._stream(own) | handshake(channel)})
                rest = [use for use in rest if use not in own]
            else:
                strobes.append(channel.valid)
        if strobes:
            groups = [strobes + groups[0], *groups[1:]] if groups else [strobes]
        enabled = _levels(roles.enables, True)
        if sends:
            steps = self._in_turn(rest, enabled) + sends
            rest, enabled = [], {}
        else:
            steps = []
        for number, group in enumerate(groups or [[]]):
            on, off = _levels(group, True), _levels(group, False)
            last = number >= len(groups) - 1
            if manner.timing == "ahead" and rest and group:
                steps += [{"set": enabled | on}, *self._in_turn(rest, off)]
                off = {}
            elif manner.timing == "after" and rest and group:
                steps += [*self._in_turn(rest, enabled), {"set": on}]
            elif manner.timing == "pulse" and any(map(_words_beyond_one, rest)):
                steps += self._in_turn(rest, enabled | off, enabled | on)
                off = {}
            else:
                steps += self._in_turn(rest, enabled | on)
            rest, enabled = [], {}
            if last and manner.timing == "hold" and not any(map(_words_beyond_one, inputs)):
                return steps, group
            steps += [{"set": off}] * bool(off)
            steps += manner.between.steps() if manner.between and not last else []
        return steps, []

    def _channel(self, use: Use) -> Channel | None:
        words, sends = set(use.operand.ports[0].words), self._roles.sends

        def merit(channel: Channel) -> tuple[bool, int, int]:
            alike = channel.valid.has(KEY) == bool(words & KEY)
            return alike, len(channel.stem & words), -len(channel.stem)

        return max(sends, key=merit, default=None)

    def _stream(self, uses: Sequence[Use]) -> dict[str, object]:
        return {pin: operand for use in uses for pin, operand in self._wires(use, "")}

    def _in_turn(
        self,
        uses: Sequence[Use],
        along: dict[str, object] | None = None,
        at_first: dict[str, object] | None = None,
        reading: bool = False,
    ) -> list[Step]:
        """Moves a word in each cycle. ``along`` is set too, or ``at_first`` with the first word."""
        verb, along = "read" if reading else "set", along or {}
        serial = [use for use in uses if _words_beyond_one(use)]
        whole = self._stream([use for use in uses if use not in serial])
        if not serial:
            return [{verb: whole | along}] * bool(whole or along)

        def word(chosen: Sequence[Use], index: str) -> dict[str, object]:
            return dict(wire for use in chosen for wire in self._wires(use, index))

        steps: list[Step] = []
        for count in dict.fromkeys(1 + _words_beyond_one(use) for use in serial):
            chosen = [use for use in serial if 1 + _words_beyond_one(use) == count]
            index, turns = "i", count
            if at_first and not steps:
                steps.append({verb: whole | word(chosen, "0") | at_first})
                index, turns = "i+1", count - 1
            body: list[Step] = [{verb: whole | word(chosen, index) | along}]
            steps.append({"repeat": turns, "steps": body + [{"cycles": 1}] * reading})
        return steps

    def _wires(self, use: Use, index: str) -> Iterator[tuple[str, object]]:
        operand, port, part = use.operand, use.operand.ports[0], self._part(use, index)
        if use.width < operand.width:
            yield port.bits(operand.width - use.width, use.width), use.name
            yield port.bits(0, operand.width - use.width), hex(use.padding)
        elif self._manner.shares_in_turn and use.name == "key" and not index:
            yield port.name, [f"key.{n}" for n in range(self._manner.shares_in_turn)]
        elif operand.shares == 1:
            yield port.name, use.name + part
        elif operand.packed and not _words_beyond_one(use):
            yield port.name, f"{use.name}.shares"
        else:
            yield from ((pin, f"{use.name}.{n}{part}") for n, pin in enumerate(operand.pins()))

    def _part(self, use: Use, index: str) -> str:
        """Selects a word. ``index`` is 0, i or i+1."""
        size = use.operand.width
        if not index or size == 8:
            return f"[{index}]" if index else ""
        skipped, step = size * (index == "i+1"), f"{size}*i" * (index != "0")
        if self._manner.little:
            low, step = skipped, step and f"+{step}"
        else:
            low, step = use.width - size - skipped, step and f"-{step}"
        return f"[{low + size - 1}{step}:{low}{step}]"


def handshake(channel: Channel) -> dict[str, object]:
    return {"valid": channel.valid.name} | ({"ready": channel.ready.name} if channel.ready else {})


def _levels(signals: Sequence[Signal], on: bool) -> dict[str, object]:
    return {signal.name: signal.on if on else signal.off for signal in signals}


def _words_beyond_one(use: Use) -> int:
    return max(0, use.width // use.operand.width - 1)
