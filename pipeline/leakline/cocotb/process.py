"""Starts the host of a bench, in the sandbox."""

import contextlib
import importlib.metadata
import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leakline.cocotb.files import AT, MODULES
from leakline.cocotb.host.failures import FAILED
from leakline.errors import CheckError, InputError, LeaklineError, ToolError
from leakline.sim.program import Host
from leakline.sim.session import EXECUTABLE
from leakline.stages.sources import DATA, as_user_paths
from leakline.store import Store, Tree
from leakline.tools import confinement, runner

__all__ = ["VERSION", "CocotbHost", "require_cocotb"]

VERSION = "2.1.0"
"""The host uses parts of cocotb that are not public."""

_MAIN = Path(__file__).with_name("host") / "main.py"
_ORDERS = ".leakline-orders.json"
_ENVIRONMENT = {
    "COCOTB_TRUST_INERTIAL_WRITES": "1",
    "COCOTB_RANDOM_SEED": "0",
    "COCOTB_ANSI_OUTPUT": "0",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
}


def require_cocotb() -> None:
    try:
        found = f"cocotb {importlib.metadata.version('cocotb')}"
    except importlib.metadata.PackageNotFoundError:
        found = "none"
    if found != f"cocotb {VERSION}":
        raise ToolError(
            f"a cocotb bench needs cocotb {VERSION} beside leakline, and there is {found}.\n"
            f"Install it with: {sys.executable} -m pip install cocotb=={VERSION}"
        )


@dataclass(frozen=True)
class CocotbHost(Host):
    tree: Tree
    file: str
    orders: str
    """JSON for ``host/traces.py``."""

    @contextlib.contextmanager
    def start(
        self, store: Store, model: Path, folder: Path, pipes: Sequence[int]
    ) -> Iterator[runner.Process]:
        require_cocotb()
        shutil.copytree(store.path(self.tree), folder, dirs_exist_ok=True)
        if (model / DATA).is_dir():  # The bench's folder is the design's working folder too.
            modules = shutil.ignore_patterns(*MODULES)
            home = (folder / self.file).parent
            shutil.copytree(model / DATA, home, ignore=modules, dirs_exist_ok=True)
        (folder / _ORDERS).write_text(self.orders)
        # As -I, which would ignore PYTHONHASHSEED.
        command: list[str | Path] = [sys.executable, "-s", "-P", "-B", _MAIN, _ORDERS]
        command += [model / EXECUTABLE, *map(str, pipes)]
        reads = [_MAIN.parents[2], model, *confinement.python()]
        with runner.start(
            command, cwd=folder, env=_ENVIRONMENT, pass_fds=pipes, reads=reads
        ) as process:
            yield process

    def explain(self, finished: runner.Finished) -> LeaklineError | None:
        if finished.status != FAILED:
            return None
        try:
            words, is_input = json.loads(finished.log.splitlines()[-1])
            message = f"has a cocotb bench that {as_user_paths(words[:4000])}"
        except (ValueError, TypeError, LookupError, RecursionError):
            return None
        return InputError(message, AT) if is_input else CheckError(message, AT)
