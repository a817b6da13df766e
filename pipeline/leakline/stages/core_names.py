"""A manifest's paths inside a core file, where FuseSoC reads each as an expression.

It would split one at a space, expand a ``$``, and refuse an accent or a parenthesis.
"""

import re

__all__ = ["escaped", "unescaped"]


def escaped(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9_./+-]", lambda found: f"={ord(found[0]):x}=", path)


def unescaped(path: str) -> str:
    return re.sub(r"=([0-9a-f]{1,6})=", lambda found: chr(int(found[1], 16)), path)
