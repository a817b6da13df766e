"""Starts a local worker without running the caller's script again."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import ModuleSpec

from distributed import Nanny
from distributed.core import Status

__all__ = ["LocalNanny"]


class _MainModule:
    """A spawned process imports its parent's main module, unless that is named ``__main__``.

    Workers need nothing of it, and a script with no ``if __name__`` would run again in each.
    """

    def __init__(self) -> None:
        self._lock, self._starting = threading.Lock(), 0
        self._spec: ModuleSpec | None = None

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        main = sys.modules["__main__"]
        with self._lock:
            if not self._starting:
                self._spec = getattr(main, "__spec__", None)
                main.__spec__ = ModuleSpec("__main__", None)
            self._starting += 1
        try:
            yield
        finally:
            with self._lock:
                self._starting -= 1
                if not self._starting:
                    main.__spec__ = self._spec


_MAIN = _MainModule()


class LocalNanny(Nanny):
    async def instantiate(self) -> Status:
        """Dask also calls this to replace a worker that died."""
        with _MAIN.hidden():
            return await super().instantiate()
