"""The names of a sweep's points, made short enough for a terminal's tables."""

import re
from collections.abc import Iterable

from leakline.comparison.spelling import stem

__all__ = ["ShortNames"]

_OVERRIDE = re.compile(r'([^=,]+)=("[^"]*"|[^",]+)')
_LONGEST_KEYS = 16


class ShortNames:
    """Long keys are said once, so ``dh[Order+firmware.defines.ORDER=3]`` becomes ``dh[3]``."""

    def __init__(self, names: Iterable[str]) -> None:
        keys = max((list(_overrides(name)) for name in names), key=len, default=[])
        self._keys = keys if len(",".join(keys)) > _LONGEST_KEYS else []

    def __call__(self, name: str) -> str:
        overrides = _overrides(name)
        if not self._keys or list(overrides) != self._keys:
            return name
        return f"{stem(name)}[{','.join(overrides.values())}]"

    @property
    def legend(self) -> str:
        """Empty if no name is shortened."""
        return f"In brackets: {', '.join(self._keys)}" if self._keys else ""


def _overrides(name: str) -> dict[str, str]:
    return dict(_OVERRIDE.findall(name[len(stem(name)) + 1 : -1]))
