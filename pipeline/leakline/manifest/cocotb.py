"""The keys of ``drive.cocotb``."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from leakline.manifest.scalars import Identifier, Name, Texts
from leakline.manifest.section import Section

__all__ = ["Cocotb", "CocotbKey"]


class Cocotb(Section):
    """A cocotb test bench that takes the place of ``setup`` and ``steps``."""

    function: str
    """``file.py:function``. It is async, and runs one operation."""
    setup: Identifier | None = None
    """An async function of the same file that runs first in each trace, unobserved."""
    period: Annotated[float, Field(ge=0.002, le=1e6)] = 10
    """Of the first clock, in nanoseconds, as the bench's timers see it."""
    timing: Literal["at-edge", "as-driven"] = "at-edge"
    """Whether a change of an input is assessed at the rising edge before it, or at its own time."""
    imports: Annotated[list[Name], Field(max_length=100)] = []
    """Libraries whose Python modules the bench may import."""
    files: Texts = []
    """Other files and folders that the bench reads."""

    @field_validator("function")
    @classmethod
    def _names_both(cls, text: str) -> str:
        file, _, function = text.rpartition(":")
        if not (file.endswith(".py") and function.isidentifier()):
            raise ValueError(f'expected file.py:function, got "{text}"')
        return text


def _section(value: object) -> object:
    return {"function": value} if isinstance(value, str) else value


CocotbKey = Annotated[Cocotb, BeforeValidator(_section, json_schema_input_type=Cocotb | str)]
