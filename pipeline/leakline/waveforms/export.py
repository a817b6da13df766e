"""Traces for other tools: NumPy's .npz and Riscure's .trs.

Both formats need the number and the length of the traces first, so traces wait in a temporary file
and memory does not grow with their number.
"""

import itertools
import pickle
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leakline.errors import InputError

__all__ = ["Exported", "Exporter"]

_TRS_BATCH = 256
_TRS_DATA_BYTES = 0xFFFF


@dataclass(frozen=True)
class Exported:
    """Every trace of a file has a group or none has, and all have values of the same sizes."""

    samples: NDArray[np.uint32]
    group: int | None = None
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    outputs: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, bytes]:
        """By their names in a file."""
        sides = (("input", self.inputs), ("output", self.outputs))
        return {f"{side}_{name}": value for side, named in sides for name, value in named.items()}


class Exporter:
    """Takes traces with :meth:`add`. The file appears, whole, when the block ends without error."""

    def __init__(self, path: Path) -> None:
        writers = {".npz": self._write_npz, ".trs": self._write_trs}
        if path.suffix.lower() not in writers:
            raise InputError(f"{path}: expected a name that ends in .npz or .trs.")
        if path.is_dir():
            raise InputError(f"{path} is a folder.")
        self.path, self.count = path, 0
        self._write = writers[path.suffix.lower()]
        self._lengths: set[int] = set()

    @property
    def warnings(self) -> list[str]:
        if len(self._lengths) < 2:
            return []
        return [
            f"{self.path}: the traces have {min(self._lengths):,} to {max(self._lengths):,} "
            "samples. The shorter ones are filled with zeros, and each one's length is stored."
        ]

    def __enter__(self) -> Self:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._folder = tempfile.TemporaryDirectory(prefix=".leakline-", dir=self.path.parent)
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}.") from None
        self._spool = Path(self._folder.name, "spool").open("w+b")
        return self

    def add(self, trace: Exported) -> None:
        values = dict(trace.inputs), dict(trace.outputs)
        pickle.dump((trace.samples.tobytes(), trace.group, *values), self._spool)
        self._lengths.add(len(trace.samples))
        self.count += 1

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        with self._folder, self._spool:
            if kind is None:
                if not self.count:
                    raise InputError(f"There is no trace to write to {self.path}.")
                unfinished = Path(self._folder.name, "traces")
                self._write(unfinished)
                unfinished.replace(self.path)

    def _traces(self) -> Iterator[Exported]:
        self._spool.seek(0)
        for _ in range(self.count):
            samples, *rest = pickle.load(self._spool)
            yield Exported(np.frombuffer(samples, np.uint32), *rest)

    def _padded(self, trace: Exported) -> bytes:
        return trace.samples.tobytes().ljust(4 * max(self._lengths), b"\0")

    def _write_npz(self, path: Path) -> None:
        first = next(self._traces())
        with zipfile.ZipFile(path, "w") as archive:

            def array(name: str, dtype: str, row: tuple[int, ...], rows: Iterable[bytes]) -> None:
                shape = (self.count, *row)
                header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    member.writelines(rows)

            array("traces", "u4", (max(self._lengths),), map(self._padded, self._traces()))
            array(
                "lengths", "u4", (), (np.uint32(len(t.samples)).tobytes() for t in self._traces())
            )
            if first.group is not None:
                array("groups", "u1", (), (bytes([t.group or 0]) for t in self._traces()))
            for name, value in first.values.items():
                array(name, "u1", (len(value),), (t.values[name] for t in self._traces()))

    def _write_trs(self, path: Path) -> None:
        import trsfile
        from trsfile.parametermap import TraceParameterMap
        from trsfile.traceparameter import ByteArrayParameter, IntegerArrayParameter

        def convert(trace: Exported) -> trsfile.Trace:
            parameters = TraceParameterMap()
            for name, value in trace.values.items():
                parameters[name] = ByteArrayParameter(value)
            if trace.group is not None:
                parameters["group"] = ByteArrayParameter([trace.group])
            parameters["length"] = IntegerArrayParameter([len(trace.samples)])
            samples = np.frombuffer(self._padded(trace), np.int32)
            return trsfile.Trace(trsfile.SampleCoding.INT, samples, parameters, title="")

        if (size := len(convert(next(self._traces())).parameters.serialize())) > _TRS_DATA_BYTES:
            raise InputError(
                f"{self.path}: .trs holds {_TRS_DATA_BYTES:,} bytes of data with a trace, "
                f"and these have {size:,}. Use .npz."
            )
        headers = {trsfile.Header.LABEL_X: "cycle", trsfile.Header.LABEL_Y: "bits"}
        traces = map(convert, self._traces())
        with trsfile.trs_open(str(path), "w", engine="TrsEngine", headers=headers) as trace_set:
            while batch := list(itertools.islice(traces, _TRS_BATCH)):
                trace_set.extend(batch)
