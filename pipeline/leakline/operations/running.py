"""``leakline run``"""

import contextlib
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from leakline import comparison
from leakline.cluster import Cluster
from leakline.errors import InputError
from leakline.evaluation import DEFAULT_SEED, evaluate
from leakline.manifest.load import locate
from leakline.manifest.simulated import EngineName
from leakline.operations import arguments
from leakline.operations.arguments import Location, Names, Sweep, names
from leakline.operations.comparing import Earlier, described, result_of
from leakline.operations.log import LogFile
from leakline.operations.outcome import Outcome
from leakline.progress import Listener
from leakline.tools.sandbox import Policy

__all__ = ["run"]

_Part = Literal["ppa", "leakage"]


def run(
    manifest: Location = "leakline.yml",
    *,
    variants: Names = (),
    tests: Names = (),
    parameters: Sweep | None = None,
    skip: _Part | Iterable[_Part] = (),
    engine: EngineName | None = None,
    seed: int = DEFAULT_SEED,
    root: Location | None = None,
    base: Earlier | None = None,
    accept: Names = (),
    out: Location | None = None,
    progress: bool | Listener = False,
    workers: int | None = None,
    cluster: Cluster | None = None,
    policy: Policy | None = None,
    cancel: threading.Event | None = None,
) -> Outcome:
    """Evaluate a manifest, or the leakline.yml in a folder, as ``leakline run`` does.

    A leak, or a problem of one variant, is in the outcome. :class:`~leakline.errors.InputError` is
    raised if the arguments or the manifest as a whole are unusable. Files are written only with
    ``out``. Workers start if the cache lacks something and end with the call, unless a ``cluster``
    is given.
    """
    only, accepted, seed = names(variants), names(accept), arguments.whole("seed", seed)
    if accepted and base is None:
        raise InputError("--accept needs --base, the result that the objection is against")
    if out is not None:
        arguments.check_writable(Path(out))
    before = None if base is None else result_of(base)  # The run may overwrite it.
    top = None if root is None else Path(root)
    file, repository = locate(Path(manifest), top)
    with (
        arguments.working(cluster, workers) as running,
        arguments.listening(progress) as listener,
        contextlib.nullcontext() if out is None else LogFile(Path(out, "run.log")) as log,
    ):
        result = evaluate(
            manifest,
            running,
            variants=only,
            tests=names(tests),
            parameters=arguments.swept(parameters or {}),
            skip=names(skip),
            engine=engine,
            seed=seed,
            root=top,
            listener=listener,
            log=log,
            policy=policy,
            cancel=cancel,
        )
    outcome = Outcome(
        result,
        comparison.compare(result, before, accepted=accepted, only=only),
        None if base is None else described(base),
        file.relative_to(repository.root).as_posix(),
    )
    if out is not None:
        outcome.write(out)
    return outcome
