"""A result together with its gate."""

import io
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from leakline import disks
from leakline.comparison import Comparison
from leakline.errors import InputError, ToolError
from leakline.operations.arguments import Location, choose
from leakline.operations.curves import Curves
from leakline.result import LeakageResult, Result, VariantResult

if TYPE_CHECKING:
    from rich.console import Console

__all__ = ["Outcome", "UnwrittenError", "write_beside_waveforms"]

_WIDTH = 100


class _Printer(Protocol):
    stack: list[int]

    def text(self, text: str, /) -> None: ...


@dataclass(frozen=True, repr=False)
class Outcome:
    """What a command found. It is true if the command would exit with 0."""

    result: Result
    """As in result.json."""
    comparison: Comparison
    """As in comparison.json."""
    base: str | None = None
    """What the result was compared with, in words."""
    manifest: str = "leakline.yml"
    """Its path in the repository."""

    @property
    def exit_status(self) -> int:
        """0 every check held, 1 a check failed, 2 bad input, 3 a tool failed."""
        objected = self.comparison.has_base and self.comparison.status != "pass"
        return max(self.result.exit_status, int(objected))

    @property
    def passed(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        return self.passed

    def assert_passed(self) -> None:
        """Raises ``AssertionError`` with the findings, unless every check held."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self.passed:
            raise AssertionError(f"{self._headline()}\n\n{self}")

    def variant(self, name: str | None = None) -> VariantResult:
        """The name may be left out if there is only one."""
        return choose("variant", name, self.result.variants)

    def test(self, variant: str | None = None, name: str | None = None) -> LeakageResult:
        """A leakage test. Either name may be left out if there is only one."""
        found = self.variant(variant)
        if found.problems and not any(name in (None, test.name) for test in found.leakage):
            raise InputError(f"the test did not run: {found.problems[0].message}")
        return choose("test", name, {test.name: test for test in found.leakage})

    def curves(self, variant: str | None = None, test: str | None = None) -> Curves:
        """The t statistics of that test."""
        return Curves.of(self.test(variant, test))

    def write(self, folder: Location) -> None:
        """The result, the report and the other files of ``--out``."""
        _write(self, Path(folder))

    def show(self, console: "Console") -> None:
        from leakline.report.comparison import print_comparison
        from leakline.report.terminal import print_result

        print_result(self.result, console)
        if self.comparison.has_base:
            console.print()
            print_comparison(self.comparison, console)

    def __str__(self) -> str:
        """What the command prints."""
        from rich.console import Console

        text = io.StringIO()
        self.show(Console(file=text, width=_WIDTH, color_system=None, force_jupyter=False))
        return "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())

    def __repr__(self) -> str:
        return f"<Outcome of {self.result.project}, {self._headline()}>"

    def _repr_pretty_(self, printer: _Printer, cycle: bool) -> None:
        """For IPython and Jupyter. Inside a list or a dictionary it stays one line."""
        printer.text(repr(self) if printer.stack[1:] else str(self))

    def _headline(self) -> str:
        from leakline.report.headline import headline

        status = "pass" if self.passed else "fail" if self.exit_status == 1 else "error"
        return f"{status}: {headline(self.comparison)}"


class UnwrittenError(ToolError):
    """The files could not be written. What they were to hold is in ``outcome``."""

    def __init__(self, outcome: Outcome, error: OSError) -> None:
        super().__init__(str(disks.explain(error) or f"leakline: {error}"))
        self.outcome = outcome


def write_beside_waveforms(outcome: Outcome, folder: Path) -> None:
    """An earlier run's verdict must not stay there, but a junit.xml may be a simulator's."""
    from leakline.report.files import NAMES

    _write(outcome, folder, None if (folder / NAMES["sarif"]).exists() else ("result", "report"))


def _write(outcome: Outcome, folder: Path, kinds: Collection[str] | None = None) -> None:
    from leakline.report import files

    try:
        files.write(
            folder,
            outcome.result,
            outcome.comparison,
            base=outcome.base,
            manifest=outcome.manifest,
            kinds=kinds or files.NAMES,
        )
    except OSError as error:
        raise UnwrittenError(outcome, error) from error
