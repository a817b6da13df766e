"""The keys of a step of ``drive``."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from leakline.manifest.scalars import Assignment, Count, Name, Natural, Scalar, listed
from leakline.manifest.section import Section

__all__ = ["Step"]

_Operands = Annotated[
    list[Scalar], BeforeValidator(listed, json_schema_input_type=list[Scalar] | Scalar)
]
_Transfers = Annotated[dict[str, Annotated[_Operands, Field(min_length=1)]], Field(min_length=1)]
_OPTIONS = ("limit", "steps", "fifo", "mask")


class Step(Section):
    """One thing that the test bench does."""

    set: Assignment | None = None
    cycles: Natural | None = None
    wait: Assignment | None = None
    read: Assignment | None = None
    send: dict[str, _Operands] | None = None
    receive: dict[str, _Operands] | None = None
    write: _Transfers | None = None
    """Registers, each with the constants or values that go to it and those after it."""
    fetch: _Transfers | None = None
    """Registers, each with the values that are read from it and those after it."""
    poll: Assignment | None = None
    """A register that is read until it has a level."""
    repeat: Count | None = None
    together: "list[Annotated[list[Step], BeforeValidator(listed)]] | None" = None
    mark: Name | None = None
    limit: Count | None = None
    """The most cycles that the step may wait."""
    fifo: bool = False
    """Whether ``write`` or ``fetch`` stays at one address."""
    mask: Scalar | None = None
    """The bits that ``poll`` looks at."""
    steps: "list[Step] | None" = None
    """What ``repeat`` repeats."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        self.exactly_one(*(key for key in type(self).model_fields if key not in _OPTIONS))
        if (self.repeat is None) != (self.steps is None):
            raise ValueError("repeat and steps go together")
        on_bus = self.write or self.fetch or self.poll
        if self.limit and not (self.wait or self.send or self.receive or on_bus):
            raise ValueError("limit goes with wait, send or receive, or with write, fetch or poll")
        if self.fifo and not (self.write or self.fetch):
            raise ValueError("fifo goes with write or fetch")
        if self.mask is not None and self.poll is None:
            raise ValueError("mask goes with poll")
        if self.poll is not None and len(self.poll) != 1:
            raise ValueError("poll takes one register. Put mask and limit beside it, not inside")
        return self
