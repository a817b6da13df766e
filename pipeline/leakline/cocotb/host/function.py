"""A function of the user's bench."""

import inspect
from collections.abc import Callable, Collection, Coroutine, Mapping
from types import ModuleType
from typing import Any

from leakline.cocotb.host.failures import MistakeError
from leakline.errors import suggest

__all__ = ["Function"]


class Function:
    """It gets ``dut`` first, and then whichever of the offered names its parameters have."""

    def __init__(self, module: ModuleType, name: str, offered: Collection[str]) -> None:
        self.name, function = name, getattr(module, name, None)
        if function is None:
            known = [n for n, item in vars(module).items() if inspect.iscoroutinefunction(item)]
            raise MistakeError(f'has no function "{name}".{suggest(name, known)}')
        if not inspect.iscoroutinefunction(function):
            raise MistakeError(
                f'has a "{name}" that is no plain async function.\n'
                "Write it with async def, and without @cocotb.test()."
            )
        self._function: Callable[..., Coroutine[Any, Any, Any]] = function
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters or parameters[0].name in offered:
            raise MistakeError(f'must take dut as the first parameter of "{name}".')
        self.takes = [each.name for each in parameters[1:] if each.name in offered]
        for each in parameters[1:]:
            if each.name not in offered and each.default is each.empty:
                raise MistakeError(
                    f'takes "{each}" in "{name}", which is not in values.'
                    + suggest(each.name, offered)
                )

    def call(self, dut: object, arguments: Mapping[str, object]) -> Coroutine[Any, Any, Any]:
        return self._function(dut, **arguments)
