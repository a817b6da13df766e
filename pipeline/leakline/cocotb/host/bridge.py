"""The model's shared library. ``bridge/bridge.cpp`` is the other side."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

__all__ = ["Bridge", "Refusal", "Turn"]


class Turn(IntEnum):
    SETUP = 0
    OPERATION = 1
    END = 2


class Refusal(IntEnum):
    LIMIT = 0
    OUTPUT = 1
    CLOCK = 2
    TIED = 3
    RANDOM = 4
    FORCED = 5
    TWICE = 6
    MOVED = 7
    UNREPEATABLE = 8
    BESIDE_CLOCK = 9


_HOOKS = {
    "begin": CFUNCTYPE(None, c_void_p),
    "turn": CFUNCTYPE(None, c_uint32, c_void_p),
    "answer": CFUNCTYPE(None, c_void_p, c_uint64, c_uint32),
    "refuse": CFUNCTYPE(None, c_uint32, c_uint32, c_uint64),
}


class _Host(ctypes.Structure):
    _fields_ = list(_HOOKS.items())


class Bridge:
    """Python loads the simulator, and not the reverse as is usual, so no libpython is needed."""

    def __init__(self, model: str) -> None:
        library = self._library = ctypes.PyDLL(model, ctypes.RTLD_GLOBAL)
        library.leakline_progress.restype = c_uint64
        self.serve: Callable[[int], int] = library.leakline_serve
        self.returned: Callable[[], object] = library.leakline_return
        self.mark: Callable[[int, bool], object] = library.leakline_mark
        self.progress: Callable[[], int] = library.leakline_progress

    def open(self, requests: int, waveform: int, orders: Any, **hooks: Callable[..., None]) -> None:
        """Makes the model, and shows its ports to cocotb."""
        library = self._library
        self._host = _Host(**{name: kind(hooks[name]) for name, kind in _HOOKS.items()})
        library.leakline_open(requests, waveform, ctypes.byref(self._host), orders["top"].encode())
        for number, (name, read, ends) in enumerate(orders["ports"]):
            ranges = (ctypes.c_int32 * len(ends))(*ends)
            library.leakline_add_port(name.encode(), number, read, ranges, len(ends) // 2)
        for name, text in orders["parameters"].items():
            width = max(32, (value := int(text, 16)).bit_length() + 1)
            content = value.to_bytes(-(-width // 8), "little", signed=True)
            library.leakline_add_parameter(name.encode(), content, width)
        libraries = Path(sys.modules["cocotb"].__path__[0], "libs")
        vpi = ctypes.PyDLL(str(libraries / "libcocotbvpi_verilator.so"))
        vpi.cocotbvpi_entry_point()
