"""A compiler's errors, cut down to what the user needs."""

import re
from collections.abc import Iterable

from leakline.errors import InputError
from leakline.stages.sources import as_user_paths

__all__ = ["compile_error"]

_SHOWN = 3


def compile_error(headline: str, errors: Iterable[str]) -> InputError:
    """The first few distinct errors, each as ``file:line: what``."""
    distinct = list(dict.fromkeys(re.sub(r"(:\d+):\d+:", r"\1:", e, count=1) for e in errors))
    lines = [as_user_paths(error)[:300] for error in distinct[:_SHOWN]]
    if len(distinct) > _SHOWN:
        lines.append(f"and {len(distinct) - _SHOWN} more")
    return InputError("\n  ".join([f"{headline}:", *lines]))
