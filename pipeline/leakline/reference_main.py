"""The child process that calls a user's function: request.json in, reply.json out.

The reply is a reference's outputs in hex, or the shape of the bytes that an attack's function left
in table.bin, or else the end of a sentence about what went wrong. References never load NumPy.
"""

import inspect
import json
import operator
import runpy
import sys
import traceback
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

_Function = Callable[..., Any]

_TABLE = Path("table.bin").absolute()
_WIDEST_ROW = 64


class _MistakeError(Exception):
    pass


def _answer(request: dict[str, Any]) -> list[Any]:
    file, name = request["file"], request["function"]
    sys.path[:0] = [str(Path(file).parent), *request["imports"]]
    function = runpy.run_path(file).get(name)
    if not callable(function):
        raise _MistakeError(f'names the function "{name}", which {file} does not define.')
    tasks: dict[str, Callable[[_Function, dict[str, Any]], list[Any]]]
    tasks = {"reference": _reference, "hypotheses": _hypotheses, "classes": _classes}
    return tasks[request["task"]](function, request)


def _taken(function: _Function, offered: Collection[str]) -> list[str]:
    """Those of the offered arguments that the function has."""
    signature = inspect.signature(function)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    names = [name for name in offered if takes_any or name in signature.parameters]
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        raise _MistakeError(f"cannot be called with {', '.join(offered)}: {error}.") from None
    return names


def _reference(function: _Function, request: dict[str, Any]) -> list[dict[str, str]]:
    names, replies = _taken(function, request["cases"][0]), []
    for case in request["cases"]:
        inputs = {
            key: int(value[0], 16) if isinstance(value, list) else bytes.fromhex(value)
            for key, value in case.items()
            if key in names
        }
        replies.append(_encode(function(**inputs), request["outputs"]))
    return replies


def _hypotheses(function: _Function, request: dict[str, Any]) -> list[int]:
    import numpy as np

    names, arrays = _taken(function, [*request["values"], "part", "guess"]), _arrays(request)
    if "guess" not in names:
        raise _MistakeError('has no parameter "guess".')
    if request["parts"] > 1 and "part" not in names:
        raise _MistakeError(f'has no parameter "part", and the key has {request["parts"]} parts.')
    count, weigh = request["count"], request["weigh"]
    table = np.empty((request["parts"], request["guesses"], count), np.uint8)
    for part, guess in np.ndindex(table.shape[:2]):
        offered = {**arrays, "part": part, "guess": guess}
        returned = function(**{name: offered[name] for name in names})
        numbers = _integers(returned, count, 64 if weigh else 8)
        if numbers.shape[1] != 1:
            raise _MistakeError("returned rows. Expected one integer for each trace.")
        table[part, guess] = np.bitwise_count(numbers[:, 0]) if weigh else numbers[:, 0]
    _TABLE.write_bytes(table.tobytes())
    return list(table.shape)


def _classes(function: _Function, request: dict[str, Any]) -> list[int]:
    names, arrays = _taken(function, request["values"]), _arrays(request)
    table = _integers(function(**{name: arrays[name] for name in names}), request["count"], 8)
    _TABLE.write_bytes(table.T.astype("u1").tobytes())
    return list(table.T.shape)


def _arrays(request: dict[str, Any]) -> dict[str, Any]:
    """Read-only, as every call gets the same ones."""
    import numpy as np

    arrays = {}
    for name, (text, is_number) in request["values"].items():
        array: Any = np.frombuffer(bytes.fromhex(text), np.uint8).reshape(request["count"], -1)
        if is_number:
            padded = np.pad(array, ((0, 0), (8 - array.shape[1], 0)))
            array = padded.view(">u8").ravel().astype(np.uint64)
        array.flags.writeable = False
        arrays[name] = array
    return arrays


def _integers(returned: Any, count: int, bits: int) -> Any:
    """With a row for each trace."""
    import numpy as np

    array = np.asarray(returned)
    if array.dtype.kind not in "iub" or array.shape[:1] != (count,) or array.ndim > 2:
        raise _MistakeError(
            f"returned {array.dtype} of shape {array.shape}. "
            f"Expected integers, one or a row for each of {count} traces."
        )
    if not 1 <= array.size // count <= _WIDEST_ROW:
        raise _MistakeError(f"returned rows of {array.size // count}. Expected 1 to {_WIDEST_ROW}.")
    for extreme in (int(array.min()), int(array.max())):
        if not 0 <= extreme < 1 << bits:
            raise _MistakeError(f"returned {extreme}. Expected 0 to {(1 << bits) - 1}.")
    return array.reshape(count, -1)


def _encode(returned: Any, outputs: dict[str, tuple[int, bool]]) -> dict[str, str]:
    if not isinstance(returned, dict) and len(outputs) == 1:
        returned = dict.fromkeys(outputs, returned)
    if not isinstance(returned, dict) or returned.keys() != outputs.keys():
        raise _MistakeError(f"returned {returned!r:.80}. Expected a dict of {', '.join(outputs)}.")
    encoded = {}
    for name, value in returned.items():
        width, is_bytes = outputs[name]
        if is_bytes and isinstance(value, bytes | bytearray) and 8 * len(value) == width:
            encoded[name] = value.hex()
        elif not is_bytes and hasattr(value, "__index__") and 0 <= value < 1 << width:
            encoded[name] = hex(operator.index(value))
        else:
            expected = f"{width // 8} bytes" if is_bytes else f"an integer of {width} bits"
            raise _MistakeError(f'returned {value!r:.80} for "{name}". Expected {expected}.')
    return encoded


def main() -> None:
    folder = Path.cwd()
    reply: list[Any] | str
    try:
        reply = _answer(json.loads((folder / "request.json").read_text()))
    except _MistakeError as mistake:
        reply = str(mistake)
    except SyntaxError as error:
        reply = f"does not compile: {error.filename}:{error.lineno}: {error.msg}"
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if Path(f.filename).resolve().is_relative_to(folder)]
        theirs = [frame for frame in theirs if not frame.filename.startswith("<")]
        place = f" at {theirs[-1].filename}:{theirs[-1].lineno}" if theirs else ""
        reply = f"raised {type(error).__name__}{place}: {error!s:.300}"
    (folder / "reply.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main()
