"""What mapping needs to know of a library's cells."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from leakline.errors import InputError
from leakline.netlist.liberty import Group, Library, evaluate, variables

__all__ = ["CellType", "CellTypes", "library_fault"]

_BUFFER, _NAND = (1, 0b10), (2, 0b0111)
_COLUMNS = (0b1010, 0b1100)


@dataclass(frozen=True)
class CellType:
    name: str
    area: float
    """Infinite if the library gives none."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    storage: Literal["ff", "latch"] | None
    clocks: frozenset[str]
    """A flip-flop's clock pins, or a latch's enable."""
    resets: frozenset[str]
    """The asynchronous pins."""
    function: tuple[int, int] | None
    """The number of inputs and the truth table, for a usable gate of at most two inputs."""


class CellTypes:
    def __init__(self, file: Path) -> None:
        try:
            library = Library(file)
            self.by_name = {name: _describe(name, cell) for name, cell in library.cells.items()}
        except (ValueError, RecursionError) as error:
            raise library_fault(f"cannot be read: {error}") from None
        self.name = library.name
        if (buffer := self._smallest(_BUFFER)) is None:
            raise library_fault("has no buffer, which synthesis needs")
        self.buffer = buffer
        self.nand = self._smallest(_NAND)
        self.ties = [self._smallest((0, level)) for level in (0, 1)]

    def _smallest(self, function: tuple[int, int]) -> CellType | None:
        """Of equals the shortest name, which is seldom that of a special cell."""
        found = (cell for cell in self.by_name.values() if cell.function == function)
        return min(found, key=lambda cell: (cell.area, len(cell.name), cell.name), default=None)


def library_fault(why: str) -> InputError:
    return InputError(f"has a cell library that {why}.", ("liberty",))


def _describe(name: str, cell: Group) -> CellType:
    pins = {each: pin.attributes for pin in cell.all("pin") for each in pin.names}
    inputs, outputs = (
        tuple(each for each, pin in pins.items() if pin.get("direction") == direction)
        for direction in ("input", "output")
    )
    state = next(cell.all("ff", "latch"), None)

    def read_by(*keys: str) -> frozenset[str]:
        return frozenset(
            variables(" ".join(state.attributes.get(k, "") for k in keys)) if state else ()
        )

    function = None
    usable = cell.attributes.get("dont_use") != "true" and state is None
    if usable and len(outputs) == 1 and len(inputs) <= 2 and "three_state" not in pins[outputs[0]]:
        text = pins[outputs[0]].get("function", "")
        if text and set(variables(text)) == set(inputs):
            table = evaluate(text, dict(zip(inputs, _COLUMNS, strict=False)))
            function = len(inputs), table % (1 << (1 << len(inputs)))
    return CellType(
        name=name,
        area=float(cell.attributes.get("area", "inf")),
        inputs=inputs,
        outputs=outputs,
        storage=None if state is None else "ff" if state.kind == "ff" else "latch",
        clocks=read_by("clocked_on", "enable"),
        resets=read_by("clear", "preset"),
        function=function,
    )
