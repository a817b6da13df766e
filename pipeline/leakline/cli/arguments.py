"""Types of command-line arguments."""

import argparse

__all__ = ["natural", "positive"]


def natural(text: str) -> int:
    """Up to what JSON's readers and Postgres hold exactly."""
    if not text.isdecimal() or int(text) >= 1 << 53:
        raise argparse.ArgumentTypeError(f'expected a whole number below 2^53, not "{text}"')
    return int(text)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f'expected a number above 0, not "{text}"')
    return int(text)
