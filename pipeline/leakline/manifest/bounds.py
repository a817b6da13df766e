"""The most of each thing that one variant may have."""

from collections.abc import Iterator, Mapping, Sequence

from leakline.errors import Key
from leakline.manifest.schema import CHECK_RUNS, LeakageTest, VariantSpec
from leakline.manifest.steps import Step

__all__ = ["MOST_TESTS", "MOST_VARIANTS", "excess", "fixed_values", "given_bytes"]

MOST_VARIANTS = 1000
MOST_TESTS = 256
"""Of one variant, which may have as many attacks."""

_Count = tuple[tuple[Key, ...], str, int, int]


def excess(spec: VariantSpec) -> tuple[tuple[Key, ...], str] | None:
    """The first key that has too much, and what to say of it."""
    for at, what, count, most in _counts(spec):
        if count > most:
            return at, f"has {count:,} {what}, and the limit is {most:,}."
    return None


def fixed_values(test: LeakageTest) -> int:
    """How many experiments the test has."""
    if isinstance(test.fixed, list):
        return len(test.fixed)
    return max((len(each) for each in test.fixed.values() if isinstance(each, list)), default=1)


def given_bytes(spec: VariantSpec) -> int:
    """Of the vectors and fixed values once read, as a ``0`` may stand for a million bits."""

    def size(names: Mapping[str, object]) -> int:
        return sum((spec.values[name].width + 7) // 8 for name in names if name in spec.values)

    total = sum(map(size, spec.vectors))
    for test in spec.leakage.values():
        total += fixed_values(test) * size(test.constant)
        if isinstance(test.fixed, list):
            total += sum(map(size, test.fixed))
        else:
            total += fixed_values(test) * size(test.fixed)
    return total + sum(size(a.fixed) + size(a.constant) for a in spec.attacks.values())


def _counts(spec: VariantSpec) -> Iterator[_Count]:
    drive = spec.drive
    bits = sum(value.width * value.shares for value in spec.values.values())
    ports = len(drive.clocks) + len(drive.reset) + len(drive.tie) + len(drive.random)
    waived = sum(
        (len(waiver.signal) + len(waiver.module)) * len(waiver.cycles or [0])
        for waiver in spec.waivers
    )
    yield ("values",), "values", len(spec.values), 1000
    yield ("values",), "bits of values in a trace", bits * (1 + drive.warmup), 1 << 26
    checked = bits * spec.check_runs
    yield ("check_runs",), "bits of values in the check's runs", checked, CHECK_RUNS << 26
    yield ("drive",), "ports under clock, reset, tie and random", ports, 2000
    yield ("drive", "buses"), "buses", len(drive.buses), 64
    addresses = drive.registers.addresses if drive.registers else {}
    yield ("drive", "registers", "addresses"), "named registers", len(addresses), 10_000
    steps = _unrolled(drive.setup) + _unrolled(drive.steps)
    yield ("drive",), "steps once every repeat is unrolled", steps, 1 << 20
    yield ("leakage",), "tests", len(spec.leakage), MOST_TESTS
    yield ("attacks",), "attacks", len(spec.attacks), MOST_TESTS
    yield ("waivers",), "waived patterns and ranges of cycles", waived, 10_000
    named = 0
    for name, test in spec.leakage.items():
        at = ("leakage", name)
        width = len(test.constant) + (len(test.fixed) if isinstance(test.fixed, dict) else 1)
        named += fixed_values(test) * width
        yield (*at, "fixed"), "fixed values in a test", fixed_values(test), 1000
        yield (*at, "hold"), "held ports in a test", len(test.hold), 1000
        yield (*at, "scope"), "scopes in a test", len(test.scope), 1000
        yield (*at, "exclude"), "excluded windows in a test", len(test.exclude), 256
    yield ("leakage",), "fixed and constant values in all", named, 100_000
    yield ("vectors",), "bytes of vectors and fixed values", given_bytes(spec), 16 << 20


def _unrolled(steps: Sequence[Step]) -> int:
    return sum(
        step.repeat * max(1, _unrolled(step.steps or ()))
        if step.repeat
        else max(1, sum(map(len, (step.write or step.fetch or {}).values())))
        + sum(map(_unrolled, step.together or ()))
        for step in steps
    )
