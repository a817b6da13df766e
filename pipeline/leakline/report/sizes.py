"""Amounts of disk space, for people."""

__all__ = ["size"]


def size(count: int) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 1 << 30 else f"{count / 2**20:,.1f} MiB"
