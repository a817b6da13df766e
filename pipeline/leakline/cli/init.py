"""``leakline init``"""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from leakline import paths, usage
from leakline.cli import sandbox_options
from leakline.cli.arguments import positive
from leakline.errors import InputError

if TYPE_CHECKING:
    from leakline.init.project import Request, Written

__all__ = ["register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "init",
        help="write a first manifest for a design",
        description="Read a design's ports, guess how it is driven, try the guesses on it, and "
        "write a commented manifest.",
    )
    parser.set_defaults(handler=_init)
    add = parser.add_argument

    def repeated(*flags: str, metavar: str, help: str, type: type = str) -> None:
        text = f"{help}; may be repeated"
        add(*flags, action="append", default=[], type=type, metavar=metavar, help=text)

    add("paths", nargs="*", type=Path, metavar="PATH", help="files or folders of RTL (default: .)")
    add("--core", metavar="NAME", help="a FuseSoC core, in place of files")
    add("--target", metavar="NAME", help="the core's target")
    repeated("--flag", metavar="NAME", help="a FuseSoC flag for the core")
    repeated("--mapping", metavar="CORE", help="a core whose mapping chooses virtual cores")
    add("--top", metavar="MODULE", help="the module to measure (default: the one obvious root)")
    repeated("-p", "--parameter", metavar="NAME=VALUE", help="a parameter of the top")
    repeated("-D", "--define", metavar="NAME[=VALUE]", help="a macro")
    repeated("-I", "--include", metavar="DIR", type=Path, help="another folder to search")
    repeated("--library", metavar="DIR", type=Path, help="a folder of cores that --core needs")
    add("--shares", type=positive, metavar="N", help="how many shares a value has; 1 for none")
    add(
        "-o",
        "--out",
        type=Path,
        default=Path("leakline.yml"),
        metavar="FILE",
        help="the manifest to write (default: %(default)s)",
    )
    add("--github", action="store_true", help="also write .github/workflows/leakline.yml")
    add("--action", metavar="OWNER/REPO@REF", help="where the workflow finds leakline's action")
    add("--no-trial", action="store_true", help="go by names alone, and compile no simulator")
    add("--no-schema", action="store_true", help="write no schema for editors")
    add("--force", action="store_true", help="replace files that exist")
    add("--workers", type=positive, metavar="N", help="worker processes (default: one a core)")
    sandbox_options.add_options(parser)


def _init(args: argparse.Namespace) -> int:
    from rich.console import Console

    from leakline.cluster import Cluster
    from leakline.init.project import initialise
    from leakline.report.display import ProgressDisplay

    request = _request(args)
    with (
        usage.hold(paths.cache_dir()),
        Cluster.local(args.workers) as cluster,
        cluster.scoped(policy=sandbox_options.policy(args)) as view,
        ProgressDisplay(Console(stderr=True)) as display,
    ):
        written = initialise(request, view, display)
    print(_summary(written, request))
    return 0


def _request(args: argparse.Namespace) -> Request:
    from leakline.init import workflow
    from leakline.init.project import Request

    if args.core and args.paths:
        raise InputError("give either files or --core, not both.")
    for option in "target", "library", "flag", "mapping":
        if getattr(args, option) and not args.core:
            raise InputError(f"--{option} goes with --core.")
    if args.action and not workflow.ACTION.fullmatch(args.action):
        raise InputError(f'--action: expected OWNER/REPO@REF, got "{args.action}".')
    return Request(
        paths=args.paths,
        core=args.core,
        target=args.target,
        top=args.top,
        parameters=dict(_setting("-p", text, None) for text in args.parameter),
        defines=dict(_setting("-D", text, "1") for text in args.define),
        include=args.include,
        libraries=args.library,
        shares=args.shares,
        out=args.out,
        action=args.action or (workflow.own_action() if args.github else None),
        schema=not args.no_schema,
        trial=not args.no_trial,
        force=args.force,
        flags=args.flag,
        mapping=args.mapping,
    )


def _setting(flag: str, text: str, default: str | None) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_][\w$]*", name) or not (value := value or default or ""):
        raise InputError(f'{flag}: expected NAME=VALUE, got "{text}".')
    return name, value


def _summary(written: Written, request: Request) -> str:
    from leakline.init import text, workflow

    finding, manifest = written.finding, written.files[0]
    guessed = finding.draft.guessed | {"reference": finding.draft.reference or "none"}
    lines = [f"Guessed for {written.top}:"]
    lines += [f"  {topic:10} {guess}" for topic, guess in guessed.items()]
    lines += ["", text.evidence(finding), *written.notes, "Confirm:"]
    lines += [f"  - {confirmation}." for confirmation in text.confirmations(finding)]
    if request.action == workflow.PLACEHOLDER:
        lines.append(f"  - where the action is: the workflow says {workflow.PLACEHOLDER}.")
    command = ["leakline", "run", *[str(manifest)] * (manifest != Path("leakline.yml"))]
    lines += ["", f"Wrote {', '.join(map(str, written.files))}."]
    if finding.doubt:
        lines.append(f"A pass could be false: {finding.doubt}. Settle the TODO in it, and then:")
    elif finding.fault and (finding.draft.reference or finding.draft.firmware):
        lines.append("Check its steps, and then:")
    else:
        lines.append("Next:")
    return "\n".join([*lines, f"  {shlex.join(command)}"])
