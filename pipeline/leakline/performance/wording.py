"""What is said of regions, alike on RTL and on Spike."""

from collections.abc import Sequence

from leakline.errors import CheckError, some

__all__ = ["BEGUN_TWICE", "LEFT_OPEN", "NOT_BEGUN", "empty", "never", "unbalanced", "unsure"]

BEGUN_TWICE = 'begins "{}" before {}, while it is open'
NOT_BEGUN = 'ends "{}" before {}, while it is not open'
LEFT_OPEN = 'begins "{}" before {}, and leaves it open'


def unbalanced(how: str, region: str, place: str) -> CheckError:
    """``how`` is one of the three above."""
    return CheckError(
        f"has firmware that {how.format(region, place)}.\n"
        "Put leakline_begin and leakline_end in the same block, outside any recursion.",
        ("firmware",),
    )


def never(regions: Sequence[str], runs: int) -> str:
    return f"Never entered in {runs} runs, and so without figures: {_quoted(regions)}."


def empty(labels: Sequence[str]) -> str:
    """Each is a region's name in quotes, or the window."""
    return (
        f"No instruction retires in {some(labels)}. "
        "The compiler may have moved the work past a marker."
    )


def unsure(regions: Sequence[str], exact: str) -> str:
    return (
        f"The calls of {_quoted(regions)} may be too many, as a jump lands where it both "
        f"begins and ends. Its {exact} are exact."
    )


def _quoted(names: Sequence[str]) -> str:
    return some([f'"{name}"' for name in names])
