"""CI for RTL power side-channel assessment.

::

    leakline.run("leakline.yml").assert_passed()
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leakline.cluster import Cluster
    from leakline.errors import LeaklineError
    from leakline.evaluation import DEFAULT_SEED, evaluate
    from leakline.operations.comparing import compare, load
    from leakline.operations.curves import Curves
    from leakline.operations.outcome import Outcome
    from leakline.operations.running import run
    from leakline.operations.simulating import simulate
    from leakline.operations.trace_set import TraceSet
    from leakline.operations.waveforms import assess_waveforms, read_waveforms
    from leakline.result import Result
    from leakline.tools.sandbox import Policy

__all__ = [
    "DEFAULT_SEED",
    "Cluster",
    "Curves",
    "LeaklineError",
    "Outcome",
    "Policy",
    "Result",
    "TraceSet",
    "assess_waveforms",
    "compare",
    "evaluate",
    "load",
    "read_waveforms",
    "run",
    "simulate",
]

# Imported on first use, so that `leakline --help` and the toolchain's installer start at once.
_HOMES = {
    "DEFAULT_SEED": "evaluation",
    "Cluster": "cluster",
    "Curves": "operations.curves",
    "LeaklineError": "errors",
    "Outcome": "operations.outcome",
    "Policy": "tools.sandbox",
    "Result": "result",
    "TraceSet": "operations.trace_set",
    "assess_waveforms": "operations.waveforms",
    "compare": "operations.comparing",
    "evaluate": "evaluation",
    "load": "operations.comparing",
    "read_waveforms": "operations.waveforms",
    "run": "operations.running",
    "simulate": "operations.simulating",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'leakline' has no attribute {name!r}")
        return getattr(importlib.import_module(f"leakline.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        """For a notebook's completion."""
        return sorted({*globals(), *__all__})
