"""Arguments: the orders' file, the model, and the descriptors of the three pipes."""

import importlib
import sys
import types
from pathlib import Path


def main() -> None:
    # By its folder, as the sandbox hides the one that the package is in.
    package = sys.modules["leakline"] = types.ModuleType("leakline")
    package.__path__ = [str(Path(__file__).parents[2])]
    orders, model, *pipes = sys.argv[1:]
    importlib.import_module("leakline.cocotb.host.traces").serve(orders, model, *map(int, pipes))


if __name__ == "__main__":
    main()
