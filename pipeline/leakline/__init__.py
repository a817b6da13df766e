"""CI for RTL power side-channel assessment.

::

    with leakline.Cluster.local() as cluster:
        result = leakline.evaluate("leakline.yml", cluster)
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leakline.cluster import Cluster
    from leakline.errors import LeaklineError
    from leakline.evaluation import DEFAULT_SEED, evaluate
    from leakline.result import Result

__all__ = ["DEFAULT_SEED", "Cluster", "LeaklineError", "Result", "evaluate"]

# Imported on first use, so that `leakline --help` and the toolchain's installer start at once.
_HOMES = {
    "DEFAULT_SEED": "evaluation",
    "Cluster": "cluster",
    "LeaklineError": "errors",
    "Result": "result",
    "evaluate": "evaluation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'leakline' has no attribute {name!r}")
        return getattr(importlib.import_module(f"leakline.{_HOMES[name]}"), name)
