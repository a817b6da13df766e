"""From what the user named to the files that ``leakline init`` writes."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leakline import outputs
from leakline.cluster import Cluster
from leakline.errors import InputError
from leakline.init import files, text, workflow
from leakline.init.bench import Bench
from leakline.init.draft import Draft
from leakline.init.processor import FIRMWARE
from leakline.init.rehearsal import Rehearsed
from leakline.init.search import Finding, search
from leakline.init.text import Subject, Verbatim
from leakline.manifest.editors import json_schema
from leakline.manifest.load import locate
from leakline.progress import Event, Listener, ignore

__all__ = ["Request", "Written", "initialise"]

_SCHEMA = ".leakline.schema.json"
_FIRMWARE = "leakline_main.c"
_WORKFLOW = Path(".github/workflows/leakline.yml")


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path] = ()
    core: str | None = None
    target: str | None = None
    top: str | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    defines: Mapping[str, str] = field(default_factory=dict)
    include: Sequence[Path] = ()
    libraries: Sequence[Path] = ()
    shares: int | None = None
    out: Path = Path("leakline.yml")
    action: str | None = None
    """What a workflow uses, if one is wanted."""
    schema: bool = True
    trial: bool = True
    force: bool = False
    flags: Sequence[str] = ()
    mapping: Sequence[str] = ()


@dataclass(frozen=True)
class Written:
    files: tuple[Path, ...]
    """The manifest first."""
    top: str
    finding: Finding
    notes: tuple[str, ...]


def initialise(request: Request, cluster: Cluster, listener: Listener = ignore) -> Written:
    """Nothing is written unless all can be."""
    out = request.out / "leakline.yml" if request.out.is_dir() else request.out
    if not out.parent.is_dir():
        raise InputError(f"{out}: there is no folder {out.parent}.")
    home, (_, repository) = out.parent.resolve(), locate(out)
    contents = {out: ""}
    if request.action:
        if not repository.confined:
            raise InputError(f"--github needs a git repository, and {home} is in none.")
        root = repository.root
        contents[Path(os.path.relpath(root / _WORKFLOW))] = workflow.workflow(
            (home / out.name).relative_to(root).as_posix(),
            request.action,
            workflow.default_branch(root),
            (root / ".gitmodules").is_file(),
        )
    _check_free(contents, request.force)

    chosen = None
    if request.core is None:
        chosen = files.choose(request.paths or [Path()], request.top, request.include)
    subject = _subject(request, chosen, home, repository.root)
    bench = Bench(subject, home / out.name, cluster, listener)
    interface = bench.interface(request.shares)
    tried = 0

    def try_(draft: Draft) -> Rehearsed:
        nonlocal tried
        bench.compile()
        tried += 1
        listener(Event(subject.variant, "trials", "running"))
        return bench.try_(draft)

    finding = search(interface, _FIRMWARE, try_ if request.trial else None)
    if tried:
        listener(Event(subject.variant, "trials", "done"))
    if request.shares and request.shares > 1 and not finding.draft.masked:
        raise InputError(f"--shares {request.shares}: no input of {interface.top} divides so.")
    if finding.draft.masked:
        _choose_engine(finding.draft, bench.why_no_gates() if request.trial else "it was not tried")
    contents[out] = text.manifest(subject, finding)
    if finding.draft.firmware:
        contents[out.with_name(_FIRMWARE)] = FIRMWARE
    _check_free(contents, request.force)
    if request.schema and (request.force or not os.path.lexists(out.with_name(_SCHEMA))):
        contents[out.with_name(_SCHEMA)] = json.dumps(json_schema(), indent=2) + "\n"
    outputs.replace_each(contents)
    notes = [*(chosen.notes if chosen else ()), *bench.build.notes, *bench.unreached()]
    return Written(tuple(contents), interface.top, finding, tuple(notes))


def _choose_engine(draft: Draft, why_no_gates: str | None) -> None:
    draft.on_netlist = why_no_gates is None
    if why_no_gates:
        draft.confirm.append(
            "that no shares meet inside an expression. Only engine: netlist would see that, "
            f"and is left out: {why_no_gates}"
        )


def _check_free(paths: Iterable[Path], force: bool) -> None:
    for path in paths:
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists. Replace it with --force, or write elsewhere with -o.")


def _name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", text, flags=re.ASCII).strip(".+-")[:100] or "design"


def _subject(request: Request, chosen: files.Chosen | None, home: Path, root: Path) -> Subject:
    def relative(paths: Iterable[Path]) -> list[str]:
        return [os.path.relpath(path, home) for path in paths]

    keys: dict[str, object]
    if chosen:
        top: str | None = chosen.top
        keys = {"sources": relative(chosen.sources), "include": relative(chosen.include)}
    else:
        top = request.top
        include = relative(folder.resolve() for folder in request.include)
        keys = {"core": request.core, "target": request.target, "include": include}
        keys |= {"flags": list(request.flags), "mapping": list(request.mapping)}
    parameters = {name: _parameter(value) for name, value in request.parameters.items()}
    keys |= {"top": top, "parameters": parameters, "defines": dict(request.defines)}
    folders = [folder.resolve() for folder in request.libraries]
    return Subject(
        project=_name(root.name),
        variant=_name(top or ("::" + str(request.core)).split(":")[2:][:3][-1]),
        keys={key: value for key, value in keys.items() if value},
        libraries={_name(each.name): {"folder": relative([each])[0]} for each in folders},
        schema=f"./{_SCHEMA}" if request.schema else None,
    )


def _parameter(value: str) -> object:
    """Quotes make a string, so a number must go without."""
    if re.fullmatch(r"-?\w[\w.]*|\d*'\w+", value) and value[0] != "'" and value.lower() != "null":
        return Verbatim(value)
    return Verbatim(json.dumps(value.removeprefix('"').removesuffix('"'), ensure_ascii=False))
