"""The types of signals and the indices of generate loops, which GHDL's netlist lacks.

They are read from the head of a GHW waveform, whose format is that of GHDL's ``grt-waves.adb``.
"""

import io
from dataclasses import dataclass, field, replace

from leakline.vhdl.dump import Name, identifier
from leakline.vhdl.shapes import Shape

__all__ = ["Scope", "read"]

_BOOLEAN, _ENUM, _I32, _I64, _REAL, _P32, _P64 = 22, 23, 25, 26, 27, 28, 29
_ARRAY, _RECORD, _SUBTYPE, _SUBARRAY, _OPEN_ARRAY, _SUBRECORD, _OPEN_RECORD = (
    *(31, 32, 34, 35),
    *(37, 38, 39),
)
_FOR, _INSTANCE, _PROCESS, _END, _SIGNALS = 5, 6, 13, 15, range(16, 22)


@dataclass
class Scope:
    """An instance, a block or a pass of a generate statement."""

    index: int | None = None
    signals: dict[str, Shape] = field(default_factory=dict)
    scopes: dict[str, list["Scope"]] = field(default_factory=dict)
    generated: set[str] = field(default_factory=set)
    """The labels inside it but not inside its instances, as in the source that GHDL read."""

    def follow(self, name: Name, is_variable: bool = False) -> tuple[str, "Scope | None"]:
        """A name's path, and its scope unless that is a process or inside a ``case generate``."""
        scope: Scope | None = self
        labels, passes = [], []
        for part in name[:-1]:
            if isinstance(part, str):
                labels.append(part.lower())
                passes = scope.scopes.get(labels[-1], []) if scope else []
                scope = passes[0] if passes else None
            elif len(passes) >= part > 0 and passes[part - 1].index is not None:
                scope, passes = passes[part - 1], []
                labels[-1] += f"[{scope.index}]"
            else:
                scope = None
                if labels and not is_variable:
                    labels[-1] += f"_pass{part}"
        return ".".join([*labels, str(name[-1]).lower()]), scope


@dataclass(frozen=True)
class _Type:
    kind: int
    base: "_Type | None" = None
    shape: Shape | None = None
    """None while it lacks bounds."""
    scalars: int = 1
    parts: tuple[tuple[str, "_Type"], ...] = ()
    """A record's fields, or an array's element."""
    dimensions: int = 0

    @property
    def root(self) -> "_Type":
        return self.base.root if self.base else self


def read(content: bytes) -> Scope:
    """The top entity's. Raises ValueError or IndexError if ``content`` is cut short."""
    return _Reader(content).top()


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._file = io.BytesIO(content)
        self._strings = [""]
        self._types: list[_Type] = []

    def top(self) -> Scope:
        self._expect(b"GHDLwave\n", 7)
        self._read_strings()
        self._expect(b"TYP\0", 4)
        for _ in range(self._word()):
            self._types.append(self._define(self._byte()))
        self._expect(b"\0WKT\0", 4)
        while self._byte():
            self._number()
        self._expect(b"HIE\0", 16)
        # Packages come first.
        return [*self._scope(Scope()).scopes.values()][-1][-1]

    def _read_strings(self) -> None:
        self._expect(b"STR\0", 4)
        count, _, text = self._word(), self._word(), bytearray()
        for _ in range(count):
            while (byte := self._byte()) & 0x7F >= 32:
                text.append(byte)
            self._strings.append(text.decode("latin-1"))
            shared, shift = byte & 31, 5  # So much of it starts the next.
            while byte >= 128:
                byte = self._byte()
                shared, shift = shared | (byte & 31) << shift, shift + 5
            del text[shared:]
        self._expect(b"EOS\0", 0)

    def _scope(self, scope: Scope) -> Scope:
        while (kind := self._byte()) not in (0, _END):
            label = self._strings[self._number()]
            name = identifier(label).lower()
            if kind in _SIGNALS:
                declared = self._type()
                scope.signals[name] = declared.shape or Shape(0)
                for _ in range(declared.scalars):
                    self._number()
            elif kind != _PROCESS:
                index = self._value(self._type().root.kind) if kind == _FOR else None
                inner = self._scope(Scope(index))
                scope.scopes.setdefault(name, []).append(inner)
                if kind != _INSTANCE:
                    scope.generated |= {label.lower(), *inner.generated}
        return scope

    def _define(self, kind: int) -> _Type:
        name = self._name()
        if kind in (_BOOLEAN, _ENUM):
            labels = [self._name() for _ in range(self._number())]
            is_bit = name in ("bit", "boolean", "std_ulogic")
            width = 1 if is_bit else (len(labels) - 1).bit_length()
            return _Type(kind, shape=Shape(width, is_bit=is_bit))
        if kind in (_I32, _I64, _REAL, _P32, _P64):
            for _ in range(self._number() if kind in (_P32, _P64) else 0):
                self._name(), self._number()
            return _Type(kind, shape=Shape(32 if kind in (_I32, _P32) else 64))
        if kind == _ARRAY:
            element, indices = self._type(), [self._type() for _ in range(self._number())]
            return _Type(kind, parts=(("", element),), dimensions=len(indices))
        if kind == _RECORD:
            fields = [(self._name(), self._type()) for _ in range(self._number())]
            return _record(_Type(kind), fields)
        base = self._type()
        if kind == _SUBTYPE:
            return _Type(kind, base, _scalar(base, *self._range()[:2]))
        if kind in (_SUBARRAY, _SUBRECORD):
            return self._bound(base)
        if kind in (_OPEN_ARRAY, _OPEN_RECORD):
            return replace(base, base=base)
        raise ValueError(f"unknown type {kind}")

    def _bound(self, base: _Type) -> _Type:
        """Reads the bounds that an array or a record lacks."""
        root = base.root
        ranges = [self._range() for _ in range(root.dimensions)]
        parts = [(name, part if part.shape else self._bound(part)) for name, part in root.parts]
        if root.kind == _RECORD:
            return _record(_Type(_SUBRECORD, base), parts)
        shape, scalars = parts[0][1].shape or Shape(0), parts[0][1].scalars
        for left, right, length in reversed(ranges):
            element = None if shape.is_bit else shape
            shape = Shape(shape.width * length, element=element, bounds=(left, right))
            scalars *= length
        return _Type(_SUBARRAY, base, shape, scalars)

    def _range(self) -> tuple[int, int, int]:
        """Left, right and length."""
        descends, kind = divmod(self._byte(), 128)
        left, right = self._value(kind), self._value(kind)
        return left, right, max(0, 1 + (left - right if descends else right - left))

    def _value(self, kind: int) -> int:
        if kind == _REAL:
            self._file.read(8)
            return 0
        return self._byte() if kind in (_BOOLEAN, _ENUM) else self._number(signed=True)

    def _type(self) -> _Type:
        return self._types[self._number() - 1]

    def _name(self) -> str:
        return identifier(self._strings[self._number()]).lower()

    def _number(self, signed: bool = False) -> int:
        number, shift, byte = 0, 0, 128
        while byte >= 128:
            byte = self._byte()
            number, shift = number | (byte & 127) << shift, shift + 7
        return number - (1 << shift) if signed and byte & 64 else number

    def _word(self) -> int:
        return int.from_bytes(self._file.read(4), "little")

    def _byte(self) -> int:
        return self._file.read(1)[0]

    def _expect(self, mark: bytes, skipped: int) -> None:
        if self._file.read(len(mark) + skipped)[: len(mark)] != mark:
            raise ValueError(f"expected {mark!r}")


def _scalar(base: _Type, left: int, right: int) -> Shape | None:
    shape = base.root.shape
    if base.root.kind == _REAL or (shape and shape.is_bit):
        return shape
    low, high = sorted((left, right))
    width = high.bit_length() if low >= 0 else 1 + max(max(high, 0), ~low).bit_length()
    return Shape(width, leftmost=left % (1 << width))


def _record(made: _Type, parts: list[tuple[str, _Type]]) -> _Type:
    fields = tuple((name, part.shape) for name, part in parts if part.shape)
    width = sum(shape.width for _, shape in fields)
    shape = Shape(width, fields) if len(fields) == len(parts) else None
    return replace(made, shape=shape, scalars=sum(p.scalars for _, p in parts), parts=tuple(parts))
