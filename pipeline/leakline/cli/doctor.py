"""``leakline doctor``"""

from __future__ import annotations

import argparse
import dataclasses
import json
import sys
from typing import TYPE_CHECKING

from leakline.errors import EXIT_STATUS, ToolError

if TYPE_CHECKING:
    from leakline.doctor import Finding

__all__ = ["register"]

_STYLES = {"ok": "green", "pending": "cyan", "warning": "yellow", "problem": "bold red"}


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "doctor",
        help="check the installation",
        description="Check the installation, and say what is missing and how to get it.",
        epilog="Exit status: 0 no problem, 3 a problem. Warnings and pending tools are none.",
    )
    parser.set_defaults(handler=_doctor)
    add = parser.add_argument
    add("--install", action="store_true", help="first install each missing or broken tool")
    add("--json", action="store_true", help="print the findings as JSON, and nothing else")


def _doctor(args: argparse.Namespace) -> int:
    from leakline import doctor

    failures = _install() if args.install else []
    findings = [*doctor.examine(), *failures]
    sound = all(finding.state != "problem" for finding in findings)
    if args.json:
        checks = [dataclasses.asdict(finding) for finding in findings]
        print(json.dumps({"ok": sound, "checks": checks}, indent=2))
    else:
        _print(findings)
    return 0 if sound else EXIT_STATUS["tool"]


def _install() -> list[Finding]:
    from rich.console import Console

    from leakline.doctor import Finding, tools
    from leakline.report.display import ProgressDisplay

    try:
        with ProgressDisplay(Console(stderr=True)) as display:
            tools.install(display)
    except (ToolError, OSError) as error:
        return [Finding.problem("--install", error)]
    return []


def _print(findings: list[Finding]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    encoding = sys.stdout.encoding or "utf-8"
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        lines = [*finding.detail.splitlines(), *finding.remedy.splitlines()]
        text = ("\n" + " " * (width + 11)).join(lines).encode(encoding, "replace").decode(encoding)
        state = (f"{finding.state:9}", _STYLES[finding.state])
        console.print(Text.assemble(state, f"{finding.name:{width}}  {text}"))
    states = [finding.state for finding in findings]
    if problems := states.count("problem"):
        print(f"\n{problems} {'problem needs' if problems == 1 else 'problems need'} mending.")
    elif "pending" in states:
        print('\nleakline is ready. "leakline doctor --install" fetches the pending tools now.')
    else:
        print("\nleakline is ready.")
