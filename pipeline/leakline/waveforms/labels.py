"""The file that says which group each trace is in.

A label that lands on the wrong trace hides a leak, so whatever is in doubt is an error.
"""

import codecs
import csv
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError, suggest
from leakline.waveforms.files import by_number
from leakline.waveforms.reading import Trace

__all__ = ["Labels"]

_WORDS = {"fixed": 0, "fix": 0, "f": 0, "random": 1, "rand": 1, "rnd": 1, "r": 1}
_TITLES = {"group", "groups", "label", "labels", "class", "set"}
_EXPECTED = "expected 0, 1, fixed or random"

_Row = tuple[int, list[str]]
"""A line's number and its cells."""


@dataclass(frozen=True)
class Labels:
    """Group 0 is fixed and group 1 is random."""

    path: Path | str
    """What messages call them."""
    in_order: Sequence[int] = ()
    by_file: dict[Path, int] | None = None
    """A file's label holds for every trace in it."""

    @classmethod
    def read(cls, path: Path, files: Sequence[Path], one_each: bool) -> "Labels":
        """``one_each`` says that each file is one trace, so the count is checked at once."""
        rows, column = _table(path)
        groups = [_label(path, line, cells[column]) for line, cells in rows]
        others = [other for other in range(len(rows[0][1])) if other != column]
        index = _index(files)
        for other in others:
            known = [_key(cells[other]) in index for _, cells in rows]
            if all(known) or (any(known) and not _counts(rows, other)):
                named = [(line, cells[other]) for line, cells in rows]
                return cls(path, by_file=_match(path, named, groups, files, index))
        if others and not _counts(rows, others[0]):
            line, name = rows[0][0], rows[0][1][others[0]]
            raise InputError(
                f"{path}:{line}: expected a waveform's name, or trace numbers that count up, "
                f'got "{name[:80]}".{suggest(name, (file.name for file in files))}'
            )
        return cls(path, groups)._checked(files, one_each)

    @classmethod
    def listed(cls, given: Iterable[object], files: Sequence[Path], one_each: bool) -> "Labels":
        """From a program. True and False are refused, as either could mean fixed."""
        groups = []
        for index, label in enumerate(given):
            if (group := _group(str(label))) is None:
                raise InputError(f"labels[{index}]: {_EXPECTED}, got {label!r}.")
            groups.append(group)
        return cls("the list", groups)._checked(files, one_each)

    def _checked(self, files: Sequence[Path], one_each: bool) -> "Labels":
        _require_plain_order(self.path, files)
        if one_each:
            self._require_count(len(files))
        return self

    def attach(self, traces: Iterable[Trace]) -> Iterator[tuple[int, Trace]]:
        """Each trace with its group. After the last, a count that differs is an error."""
        if self.by_file is not None:
            yield from ((self.by_file[trace.file], trace) for trace in traces)
            return
        count = 0
        for count, trace in enumerate(traces, 1):
            if count <= len(self.in_order):
                yield self.in_order[count - 1], trace
        self._require_count(count)

    def _require_count(self, traces: int) -> None:
        if traces != len(self.in_order):
            hint = " To cut one waveform into traces, give --trigger." if traces == 1 else ""
            raise InputError(
                f"{self.path}: the number of labels is {len(self.in_order):,}, "
                f"and the number of traces is {traces:,}.{hint}"
            )


def _table(path: Path) -> tuple[list[_Row], int]:
    """The rows below any titles, and the column of the labels."""
    rows = list(_rows(path))
    titles: list[str] = []
    if len(rows) > 1 and all(_group(cell) is None for cell in rows[0][1]):
        titles = [cell.lower() for cell in rows[0][1]]
        # One unknown word above bare labels is more likely a mistyped label than a title.
        if len(titles) > 1 or titles[0] in _TITLES:
            del rows[0]
    if not rows:
        raise InputError(f"{path} holds no labels.")
    if len(rows) == 1 and all(_group(cell) is not None for cell in rows[0][1]):
        return [(rows[0][0], [cell]) for cell in rows[0][1]], 0
    width = len(rows[0][1])
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"{path}:{line}: expected {width} columns, got {len(cells)}.")
    if titled := [column for column, title in enumerate(titles[:width]) if title in _TITLES]:
        return rows, titled[0]
    scores = [sum(_group(cells[c]) is not None for _, cells in rows) for c in range(width)]
    if width > 1 and scores.count(len(rows)) > 1:
        raise InputError(f'{path}: several columns could be the labels. Title one "group".')
    return rows, max(reversed(range(width)), key=scores.__getitem__)


def _rows(path: Path) -> Iterator[_Row]:
    try:
        content = path.read_bytes()
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a text file of labels.") from None
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            delimiter = next((mark for mark in ",;\t" if mark in line), " ")
            try:
                [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            except csv.Error as error:
                raise InputError(f"{path}:{number}: {error}.") from None
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield number, [cell.strip() for cell in cells]


def _group(cell: str) -> int | None:
    try:
        return {0.0: 0, 1.0: 1}.get(float(cell))  # numpy.savetxt writes 1.000000e+00.
    except ValueError:
        return _WORDS.get(cell.lower())


def _label(path: Path, line: int, cell: str) -> int:
    if (group := _group(cell)) is None:
        raise InputError(f'{path}:{line}: {_EXPECTED}, got "{cell[:80]}".')
    return group


def _counts(rows: list[_Row], column: int) -> bool:
    """Whether the column numbers the rows, from 0 or from 1."""
    numbers = [cells[column].lstrip("0") or "0" for _, cells in rows]
    return any(numbers == [str(n + first) for n in range(len(rows))] for first in (0, 1))


def _key(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _index(files: Sequence[Path]) -> dict[str, set[Path]]:
    """By every end of each file's path, with and without its extensions."""
    index = defaultdict(set)
    for file in files:
        stem = file.with_name(Path(file.name.removesuffix(".gz")).stem)
        for path in (file, file.absolute(), file.resolve(), stem.absolute()):
            for start in range(len(path.parts)):
                index[Path(*path.parts[start:]).as_posix()].add(file)
    return dict(index)


def _match(
    path: Path,
    named: list[tuple[int, str]],
    groups: list[int],
    files: Sequence[Path],
    index: dict[str, set[Path]],
) -> dict[Path, int]:
    by_file: dict[Path, int] = {}
    for (line, name), group in zip(named, groups, strict=True):
        found = index.get(_key(name), set())
        if not found:
            hint = suggest(name, (file.name for file in files))
            raise InputError(f'{path}:{line}: "{name}" is not among the waveforms.{hint}')
        if len(found) > 1:
            raise InputError(f'{path}:{line}: "{name}" could be {min(found)} or {max(found)}.')
        [file] = found
        if file in by_file:
            raise InputError(f"{path}:{line}: {file} has a label already.")
        by_file[file] = group
    if missing := [file for file in files if file not in by_file]:
        raise InputError(
            f"{path} has labels for {len(by_file):,} of {len(files):,} files, "
            f"and none for {missing[0]}."
        )
    return by_file


def _require_plain_order(path: Path | str, files: Sequence[Path]) -> None:
    """A shell's ``*`` puts t10 before t2, and a test bench writes its labels the other way."""
    if files == sorted(files, key=by_number):
        return
    # Some locales skip punctuation as they sort.
    for key in (str, lambda file: "".join(filter(str.isalnum, str(file).lower()))):
        if files == sorted(files, key=key):
            first, second = next(
                (a, b) for a, b in itertools.pairwise(files) if by_number(a) > by_number(b)
            )
            raise InputError(
                f"{first} comes before {second}, so the labels in {path} may not be in the order "
                "of the files.\nGive their folder, which is read in the order of the numbers, "
                "or put each file's name beside its label."
            )
