"""What each port is for, by its name and width."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from leakline.init.shares import share_parameters
from leakline.init.signals import Signal

__all__ = ["KEY", "Channel", "Roles", "assign"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_CLOCK = re.compile(r"[a-z]{0,4}(clk|clock)(in)?|ck")
_RESET = re.compile(r"(?!fi|bu|wo|thi|p?reset[a-z]{2})(n?)[a-z]{0,3}?(n?)(?:rst|reset)([nbx]?)")
_TEST = _set("scan scanmode test testmode dft bist mbist jtag tck tms tdi trst debug dbg")
_IDLE = _set("clear clr flush abort stall halt zeroize kill irq sleep bypass escalate")
_RANDOM = re.compile(r"(rand|rnd|fresh|remask)\w*|[pt]?rng|prd|entropy|edn|rdi|refresh|clearing")
_PERHAPS_RANDOM = re.compile(r"[zr]|ran|masks?|[zb](mul|inv)")
_OF_ROUNDS = _set("key cnt count counter idx num const")
_SEED = _set("seed reseed")
_VALID = re.compile(r"t?valid|vld|val|dv|[dk]rdy|[dk]vld")
_READY = re.compile(r"t?ready|rdy")
_START = _set("start go run load ld kld init next req trigger trig begin launch kick we wr write")
_ENABLE = _set("en ena enable enabled ce active cs advance")
_DONE = _set("done finish finished complete completed end ack")
_BUSY = _set("busy bsy running")
_ONES = _set("last tlast keep tkeep strb tstrb")
_MODE = _set(
    "mode op opcode operation sel select cfg config len keylen length size cmd command ctrl "
    "control type funct func addr address round rounds id tid tuser tdest user"
)
_ENCRYPT = _set("enc encrypt encdec encryption")
_STATUS = _set("status err error alert fault flags count cnt debug dbg trace")
_FILLERS = _set("in out input output data bits s m axis n")
_FIRST = _set("load ld kld init we wr write")
_NARROW = 3

KEY = _set("key k kin krdy kvld kld sdi secret")


@dataclass(frozen=True)
class Channel:
    """A handshake. Data belongs to the one whose stem its name shares most of."""

    valid: Signal
    ready: Signal | None

    @property
    def stem(self) -> frozenset[str]:
        return frozenset(word for word in self.valid.words if not _VALID.fullmatch(word))


@dataclass
class Roles:
    clocks: list[Signal] = field(default_factory=list)
    resets: dict[Signal, int] = field(default_factory=dict)
    ties: dict[Signal, int] = field(default_factory=dict)
    """Inputs whose level is not in doubt."""
    modes: dict[Signal, tuple[int, ...]] = field(default_factory=dict)
    """Other settings, each with the levels to try."""
    random: list[Signal] = field(default_factory=list)
    seeds: list[Signal] = field(default_factory=list)
    seeding: Channel | None = None
    sends: list[Channel] = field(default_factory=list)
    receives: list[Channel] = field(default_factory=list)
    starts: list[Signal] = field(default_factory=list)
    enables: list[Signal] = field(default_factory=list)
    done: list[Signal] = field(default_factory=list)
    idle: dict[Signal, int] = field(default_factory=dict)
    """Outputs such as ready and busy, with the level that they have between operations."""
    inputs: list[Signal] = field(default_factory=list)
    outputs: list[Signal] = field(default_factory=list)

    @property
    def perhaps_random(self) -> list[Signal]:
        """Of the inputs, those with names such as z, which mean randomness only among shares."""
        return [s for s in self.inputs if _PERHAPS_RANDOM.fullmatch(s.words[0])]


def assign(signals: Iterable[Signal]) -> Roles:
    roles, signals = Roles(), list(signals)
    rest = [signal for signal in signals if not (signal.is_input and _fixture(signal, roles))]
    rest = _pair(rest, roles)
    for signal in rest:
        (_input if signal.is_input else _output)(signal, roles)
    # Among wider data, a few bits are a setting or a flag. Numbered bits may be shares.
    widest = max((signal.width for signal in roles.inputs), default=0)
    for data in (roles.inputs, roles.outputs):
        for signal in list(data):
            narrow = signal.width <= _NARROW and widest >= 8 and signal not in roles.perhaps_random
            alone = not signal.is_input and len(data) == 1
            shared = any(map(str.isdecimal, signal.words)) or share_parameters(signal.declared)
            if narrow and not alone and not shared:
                data.remove(signal)
                if signal.is_input:
                    roles.modes[signal] = _levels(signal, signal.off)
    if not roles.inputs and roles.seeds:  # The design is a generator, and its seed the secret.
        roles.inputs, roles.seeds = roles.seeds, []
        roles.sends += [roles.seeding] if roles.seeding else []
    elif not (roles.seeding and roles.seeds):
        roles.random += roles.seeds
        roles.ties |= {roles.seeding.valid: roles.seeding.valid.off} if roles.seeding else {}
        roles.seeds = []
    roles.starts.sort(key=lambda start: not start.has(_FIRST | KEY))
    roles.done.sort(key=lambda done: done.has(KEY))
    roles.clocks.sort(key=lambda clock: len(clock.words))
    return roles


def _matches(pattern: re.Pattern[str], signal: Signal) -> bool:
    return any(map(pattern.fullmatch, signal.words))


def _is_random(signal: Signal) -> bool:
    return _matches(_RANDOM, signal) and not signal.has(_OF_ROUNDS | _SEED)


def _reset_level(signal: Signal) -> int | None:
    for word in signal.words:
        if found := _RESET.fullmatch(word):
            low = any(found.groups()) or signal.has(("n", "b", "bar", "x"))
            return 0 if low else 1
    return None


def _fixture(signal: Signal, roles: Roles) -> bool:
    """Takes clocks, resets and what only a tester drives."""
    level = _reset_level(signal) if signal.width == 1 else None
    if signal.has(_TEST):
        roles.ties[signal] = signal.off if level is None else 1 - level
    elif signal.width == 1 and _matches(_CLOCK, signal) and not signal.has(_ENABLE | _MODE):
        roles.clocks.append(signal)
    elif level is not None:
        roles.resets[signal] = level
    else:
        return False
    return True


def _pair(signals: list[Signal], roles: Roles) -> list[Signal]:
    """Takes each valid with the ready that goes the other way, and returns the rest."""
    rest = list(signals)
    for valid in (s for s in signals if s.width == 1 and _matches(_VALID, s)):
        stem = Channel(valid, None).stem
        readies = (
            s
            for s in rest
            if s.width == 1 and s.is_input != valid.is_input and _matches(_READY, s)
            if {word for word in s.words if not _READY.fullmatch(word)} == stem
        )
        channel = Channel(valid, next(readies, None))
        rest = [signal for signal in rest if signal not in (valid, channel.ready)]
        if not valid.is_input:
            roles.receives.append(channel)
        elif valid.has(_SEED):
            roles.seeding = channel
        elif _is_random(valid):
            roles.ties[valid] = valid.on
        else:
            roles.sends.append(channel)
    roles.sends.sort(key=lambda channel: not channel.valid.has(KEY))
    roles.receives.sort(key=lambda channel: channel.valid.has(KEY))
    return rest


def _levels(signal: Signal, first: int) -> tuple[int, ...]:
    if signal.labels:
        known = [number for _, number in signal.labels]
        return tuple(dict.fromkeys([*[first] * (first in known), *known[:8]]))
    return tuple(dict.fromkeys([first, *range(min(1 << signal.width, 4))]))


def _input(signal: Signal, roles: Roles) -> None:
    flag = signal.width == 1
    if signal.has(_SEED):
        if not flag:
            roles.seeds.append(signal)
        elif roles.seeding is None:
            roles.seeding = Channel(signal, None)
        else:
            roles.ties[signal] = signal.off
    elif _is_random(signal):
        if flag and (signal.has(_DONE | _ENABLE) or _matches(_READY, signal)):
            roles.ties[signal] = signal.on
        else:
            roles.random.append(signal)
    elif signal.has(_IDLE) and (signal.width <= 4 or signal.has(("irq",))):
        roles.ties[signal] = signal.off
    elif flag and signal.has(_START):
        roles.starts.append(signal)
    elif flag and signal.has(_ENABLE) and set(signal.words) <= _ENABLE | _FILLERS:
        roles.enables.append(signal)
    elif signal.has(_ONES) or (flag and (_matches(_READY, signal) or signal.has(("ack",)))):
        roles.modes[signal] = (signal.on, signal.off)
    elif signal.has(_ENABLE) or (flag and signal.has(_ENCRYPT)):
        roles.modes[signal] = _levels(signal, signal.on)
    elif (
        (signal.words[-1] in _MODE and signal.width <= 32)
        or (flag and signal.has(_MODE))
        or signal.labels
    ):
        roles.modes[signal] = _levels(signal, signal.off)
    else:
        roles.inputs.append(signal)


def _output(signal: Signal, roles: Roles) -> None:
    if signal.width == 1 and (_is_random(signal) or signal.has(_SEED)):
        return
    if signal.width == 1 and signal.has(_DONE):
        roles.done.append(signal)
    elif signal.width == 1 and (_matches(_READY, signal) or signal.has(("idle",))):
        roles.idle[signal] = signal.on
    elif signal.width == 1 and signal.has(_BUSY):
        roles.idle[signal] = signal.off
    elif not (signal.labels or signal.has(_STATUS | _ONES | _TEST)):
        roles.outputs.append(signal)
