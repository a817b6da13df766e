"""Results that were made earlier: ``leakline compare``."""

import json
from pathlib import Path

from pydantic import ValidationError

from leakline import comparison
from leakline.comparison.spelling import stem
from leakline.errors import InputError, suggest
from leakline.operations.arguments import Location, Names, check_writable, names
from leakline.operations.outcome import Outcome
from leakline.patterns import unmatched
from leakline.result import FORMAT, Result

__all__ = ["Earlier", "compare", "described", "load", "result_of"]

Earlier = Outcome | Result | Location
"""A result, its result.json, or a folder that has one."""


def load(path: Location) -> Outcome:
    """A result.json, or the one in a folder, judged with no base."""
    result = _read(Path(path))
    return Outcome(result, comparison.compare(result))


def compare(
    head: Earlier,
    *,
    base: Earlier,
    accept: Names = (),
    variants: Names = (),
    out: Location | None = None,
) -> Outcome:
    """Gate ``head`` against ``base``, as ``leakline compare`` does.

    ``accept`` has the ids of objections that may pass. ``variants`` has the names or patterns that
    ``head`` was run for, if not all.
    """
    before, after, only = result_of(base), result_of(head), names(variants)
    known = set(map(stem, [*before.variants, *after.variants]))
    for name in unmatched(map(stem, only), known):
        raise InputError(f'neither result has the variant "{name}".{suggest(name, known)}')
    if out is not None:
        check_writable(Path(out))
        stored = None if isinstance(base, Outcome | Result) else _file(Path(base)).resolve()
        if Path(out, "result.json").resolve() == stored:
            raise InputError(f"--out {out}: this would overwrite BASE. Name another folder.")
    compared = comparison.compare(after, before, accepted=names(accept), only=only)
    manifest = head.manifest if isinstance(head, Outcome) else Outcome.manifest
    outcome = Outcome(after, compared, described(base), manifest)
    if out is not None:
        outcome.write(out)
    return outcome


def result_of(earlier: Earlier) -> Result:
    if isinstance(earlier, Outcome):
        return earlier.result
    return earlier if isinstance(earlier, Result) else _read(Path(earlier))


def described(earlier: Earlier) -> str:
    return "an earlier result" if isinstance(earlier, Outcome | Result) else str(Path(earlier))


def _read(path: Path) -> Result:
    file = _file(path)
    try:
        written = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: is not JSON: {error}") from None
    if not isinstance(written, dict) or "variants" not in written or "has_base" in written:
        raise InputError(f"{file}: is not a result. Expected the result.json of `leakline run`.")
    if written.get("format", FORMAT) != FORMAT:
        found = f"has format {written['format']!r}, and this version of leakline reads {FORMAT}"
        raise InputError(f"{file}: {found}.")
    try:
        result = Result.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{file}: is not a valid result: {where}: {first['msg']}") from None
    if not result.variants:
        raise InputError(f"{file}: has no variants.")
    return result


def _file(path: Path) -> Path:
    return path / "result.json" if path.is_dir() else path
