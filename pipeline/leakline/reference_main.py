"""The child process that calls a user's reference: request.json in, reply.json out.

The reply is a list of outputs in hex, or else the end of a sentence about what went wrong.
"""

import inspect
import json
import operator
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any


class _MistakeError(Exception):
    pass


def _answer(request: dict[str, Any]) -> list[dict[str, str]]:
    file, name = request["file"], request["function"]
    sys.path.insert(0, str(Path(file).parent))
    function = runpy.run_path(file).get(name)
    if not callable(function):
        raise _MistakeError(f'names the function "{name}", which {file} does not define.')
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    replies = []
    for case in request["cases"]:
        inputs = {
            key: int(value[0], 16) if isinstance(value, list) else bytes.fromhex(value)
            for key, value in case.items()
            if takes_any or key in parameters
        }
        try:
            inspect.signature(function).bind(**inputs)
        except TypeError as error:
            raise _MistakeError(f"cannot be called with {', '.join(case)}: {error}.") from None
        replies.append(_encode(function(**inputs), request["outputs"]))
    return replies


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
    reply: list[dict[str, str]] | str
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
