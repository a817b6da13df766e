"""Compiles a block's ``setup`` and ``steps`` to the instructions of ``bench/block.h``."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from leakline.errors import InputError, suggest
from leakline.manifest.scalars import parse_integer
from leakline.manifest.schema import VariantSpec
from leakline.manifest.steps import Step
from leakline.meter import Meter
from leakline.sim import selectors
from leakline.sim.assembler import ACTION, SETTING, Assembler, At, Op
from leakline.sim.program import Program, table, words
from leakline.sim.registers.steps import RegisterSteps
from leakline.sim.values import Layout, Slot
from leakline.sim.wiring import Pin, Wiring

__all__ = ["WAIT_LIMIT", "compile_block"]

WAIT_LIMIT = 100_000
_MOST_WORK = 30_000_000
_TOO_MUCH = "has steps that move too many bits, or take too many actions, for one trace."


def compile_block(spec: VariantSpec, wiring: Wiring, meter: Meter | None = None) -> Program:
    drive = spec.drive
    for key in ("buses", "trap", "pc", "retire"):
        if getattr(drive, key):
            raise InputError(f"has {key} and no firmware.", ("drive", key))
    meter = Meter(_MOST_WORK, _TOO_MUCH, ("drive",), meter)
    compiler = _Compiler(spec, wiring, meter)
    compiler.thread(drive.setup, ("drive", "setup"), None)
    entry = len(compiler.code)
    compiler.marks.clear()
    compiler.thread(drive.steps, ("drive", "steps"), None)
    if not any(op in (Op.CYCLES, Op.WAIT) for op, *_ in compiler.code[entry:]):
        raise InputError(
            "has no step that takes a cycle, so nothing is observed.", ("drive", "steps")
        )
    inputs, outputs = (Layout(tuple(s.values())) for s in (compiler.inputs, compiler.outputs))
    driver = words(inputs.size, drive.warmup, entry) + table(compiler.code)
    return Program(
        bench=wiring.encode(),
        driver=driver,
        inputs=inputs,
        outputs=outputs,
        warmup=drive.warmup,
        waits=tuple(compiler.waits),
        marks=tuple(compiler.marks),
        partial=tuple(slot.name for slot in inputs.slots if not compiler.drives_all_shares(slot)),
        period=wiring.period,
    )


class _Compiler(Assembler):
    def __init__(self, spec: VariantSpec, wiring: Wiring, meter: Meter) -> None:
        super().__init__(spec.values, wiring, meter)
        self.limit = spec.drive.limit or WAIT_LIMIT
        self.marks: dict[str, int] = {}
        keys = spec.drive.registers
        if keys and spec.drive.clock is None:
            raise InputError("has registers, so drive needs a clock.", ("drive", "registers"))
        self._registers = RegisterSteps(keys, self) if keys else None
        self._bus_steps = 0

    def thread(self, steps: Sequence[Step], at: At, index: int | None) -> None:
        self._steps(steps, at, index)
        self.emit(Op.END)

    def _steps(self, steps: Sequence[Step], at: At, index: int | None) -> None:
        for position, step in enumerate(steps):
            self._step(step, (*at, position), index)

    def _step(self, step: Step, at: At, index: int | None) -> None:
        self.spend(1)
        if step.set is not None:
            for port, operand in step.set.items():
                self._set(port, operand, (*at, "set", port), index)
            self.emit(Op.CYCLES, count=1)
        elif step.cycles:
            self.emit(Op.CYCLES, count=step.cycles)
        elif step.wait is not None:
            self._wait_step(dict(step.wait), step.limit, (*at, "wait"), index)
        elif step.read is not None:
            for port, operand in step.read.items():
                here = (*at, "read", port)
                self.spend(len(port))
                if self._registers and not self.wiring.has(port) and self._registers.names(port):
                    raise InputError(f'reads "{port}", which is a register. Use fetch.', here)
                bits, _ = self.bits(operand, self.outputs, here, index)
                pin = self.wiring.pin(port, "reads", here, index, len(bits))
                self.move(Op.READ, pin, self._fitted(operand, bits, pin, here))
        elif step.send is not None:
            self._handshake(step.send, True, step.limit, (*at, "send"), index)
        elif step.receive is not None:
            self._handshake(step.receive, False, step.limit, (*at, "receive"), index)
        elif step.repeat is not None:
            self.spend(step.repeat)
            for turn in range(step.repeat):
                self._steps(step.steps or (), (*at, "steps"), turn)
        elif step.together is not None:
            self._together(step.together, (*at, "together"), index)
        elif step.mark is not None:
            self.emit(Op.MARK, operand=self.marks.setdefault(step.mark, len(self.marks)))
        elif step.write or step.fetch or step.poll:
            if self._registers is None:
                raise InputError("uses a register, and drive names no bus under registers.", at)
            self._bus_steps += 1
            self._registers.step(step, step.limit or self.limit, at, index)

    def _set(self, port: str, operand: str, at: At, index: int | None) -> None:
        named = selectors.name_in(operand) in self.values
        bits = self.bits(operand, self.inputs, at, index)[0] if named else [0]
        pin = self.wiring.input(port, "sets", at, index, len(bits))
        self.spend(len(port) + len(operand) + pin.width // 8 + self.wiring.taken // 2)
        if not named and self._is_constant(operand, pin, at, index):
            self.emit(Op.SET_CONSTANT, pin, self.wiring.constant(operand, pin, at, index))
        else:
            self.move(Op.SET_VALUE, pin, self._fitted(operand, bits, pin, at))

    def _is_constant(self, operand: str, pin: Pin, at: At, index: int | None) -> bool:
        """Or else it is of a value."""
        if (name := selectors.name_in(operand)) in self.values:
            return False
        if self.wiring.number(operand, pin, index) is not None:
            return True
        if labels := self.wiring.type_of(pin).label_values:
            hint = suggest(operand, [*labels, *self.values])
            where = f'values, nor a label of "{self.wiring.name_of(pin)}"'
            raise InputError(f'uses "{operand}", which is not in {where}.{hint}', at)
        selectors.parse(operand, index, at)
        raise InputError(f'uses "{name}", which is not in values.{suggest(name, self.values)}', at)

    def _wait_step(
        self, levels: dict[str, str], limit: int | None, at: At, index: int | None
    ) -> None:
        if "limit" in levels and not self.wiring.has("limit"):
            limit = parse_integer(text := levels.pop("limit"))
            if limit is None or not 0 < limit < 1 << 32:
                raise InputError(f'has the limit "{text}". Expected a number of cycles.', at)
        if len(levels) != 1:
            raise InputError(f"waits for {len(levels)} ports in one step. Expected one.", at)
        [(port, level)] = levels.items()
        self._wait(port, level, limit, (*at, port), index)

    def _wait(self, port: str, level: str, limit: int | None, at: At, index: int | None) -> None:
        pin, limit = self.wiring.pin(port, "waits for", at, index), limit or self.limit
        message = (
            f'waited {limit:,} cycles for "{port}" to be {level}, and it never was.\n'
            "If the design needs longer, give the step a higher limit."
        )
        self.spend(len(port) + len(level) + pin.width // 8)
        self.may_fail(message, at)
        self.emit(Op.WAIT, pin, self.wiring.constant(level, pin, at, index), limit)

    def _handshake(
        self,
        step: Mapping[str, list[str]],
        sending: bool,
        limit: int | None,
        at: At,
        index: int | None,
    ) -> None:
        """A word moves at each rising edge before which valid and ready are both high."""
        ours, theirs = ("valid", "ready") if sending else ("ready", "valid")
        control = {key: step[key][0] for key in (ours, theirs) if len(step.get(key, ())) == 1}
        data = {port: operands for port, operands in step.items() if port not in control}
        if "valid" not in control or not data:
            raise InputError('needs a "valid" port, and a port for the data.', at)
        # A word is some bits of a value, or a constant that is sent or expected.
        streams: dict[tuple[str, Pin], list[list[int] | str]] = {}
        for port, operands in data.items():
            self.spend(ACTION + len(port) + self.wiring.taken // 2)
            find = self.wiring.input if sending else self.wiring.pin
            pin = find(port, "sends to" if sending else "receives from", (*at, port), index)
            slots = self.inputs if sending else self.outputs
            stream = streams[port, pin] = []
            for text in operands:
                if self._is_constant(text, pin, (*at, port), index):
                    stream.append(text)
                else:
                    moved = [*self._words(text, pin, slots, (*at, port), index)]
                    width = len(moved) * pin.width
                    self.wiring.refuse_bit_for_element(port, pin, width, (*at, port), index)
                    stream += moved
        counts = sorted({len(stream) for stream in streams.values()})
        if len(counts) > 1:
            raise InputError(
                f"moves {counts[0]} words on one port and {counts[-1]} on another.", at
            )

        def raise_ours(level: str) -> None:
            if ours in control:
                self._set(control[ours], level, (*at, ours), index)
            self.emit(Op.CYCLES, count=1)

        def move(op: Op, turn: int) -> None:
            for (port, pin), stream in streams.items():
                if not isinstance(word := stream[turn], str):
                    self.move(op, pin, word)
                elif sending:
                    self._set(port, word, (*at, port), index)
                else:
                    message = f'expected {word} as word {turn} on "{port}", and received another.'
                    self.spend(len(message) + pin.width // 8)
                    self.may_fail(message, (*at, port))
                    self.emit(Op.WAIT, pin, self.wiring.constant(word, pin, (*at, port), index), 0)

        for turn in range(counts[0]):
            if sending:
                move(Op.SET_VALUE, turn)
            raise_ours("1")
            if theirs in control:
                self._wait(control[theirs], "1", limit, (*at, theirs), index)
            if not sending:
                move(Op.READ, turn)
        raise_ours("0")

    def _together(self, branches: Sequence[Sequence[Step]], at: At, index: int | None) -> None:
        """A jump over the branches, and then a fork to each."""
        start, bus_steps = self.emit(Op.JUMP), self._bus_steps
        entries = []
        earlier: set[tuple[int, Pin]] = set()
        for position, branch in enumerate(branches):
            entries.append(len(self.code))
            before = self._bus_steps
            self.thread(branch, (*at, position), index)
            if bus_steps < before < self._bus_steps:
                raise InputError("uses the register bus in two branches.", (*at, position))
            code = self.code[entries[-1] :]
            own = {(op, Pin(*rest[:3])) for op, *rest in code if op in SETTING}
            self.spend(len(code) + len(own) * len(earlier))
            # One would overwrite the other unseen, and a share would never reach the design.
            for (op, pin), (other_op, other) in itertools.product(own, earlier):
                if Op.SET_VALUE in (op, other_op) and pin.overlaps(other):
                    name = self.wiring.ports[pin.port].name
                    raise InputError(f'sets port "{name}" in two branches.', (*at, position))
            earlier |= own
        self.land(start)
        for entry in entries:
            self.emit(Op.FORK, operand=entry)
        self.emit(Op.JOIN)

    def _words(
        self, text: str, pin: Pin, slots: dict[str, Slot], at: At, index: int | None
    ) -> Iterator[list[int]]:
        bits, value = self.bits(text, slots, at, index)
        if len(bits) % pin.width:
            raise InputError(f'moves "{text}" of {len(bits)} bits in words of {pin.width}.', at)
        starts = range(0, len(bits), pin.width)
        for start in reversed(starts) if value.endian == "big" else starts:
            yield bits[start : start + pin.width]

    def _fitted(self, text: str, bits: list[int], pin: Pin, at: At) -> list[int]:
        if len(bits) != pin.width:
            raise InputError(
                f'connects "{text}" of {len(bits)} bits to {pin.width} bits of port '
                f'"{self.wiring.name_of(pin)}".\n'
                f"Resize the value, or take [{min(len(bits), pin.width) - 1}:0] of the wider.",
                at,
            )
        name, _, share = text.strip().partition(".")
        if share == "shares" and self.wiring.ports[pin.port].unpacked:
            value = self.values[name]
            offsets = self.wiring.type_of(pin).share_offsets(value.shares)
            if offsets and value.layout == "packed":
                return [bit for _, bit in sorted(zip(offsets, bits, strict=True))]
        return bits
