"""Power traces as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leakline.operations.arguments import Location
from leakline.waveforms.export import Exported, Exporter

__all__ = ["TraceSet"]

_Values = dict[str, NDArray[np.uint8]]


@dataclass(frozen=True, eq=False, repr=False)
class TraceSet:
    """Each array has a row for each trace."""

    traces: NDArray[np.int64]
    """A column for each cycle. Shorter traces are filled with zeros. Signed, so that a difference
    does not wrap."""
    lengths: NDArray[np.int64]
    """The samples that each trace has of its own."""
    groups: NDArray[np.uint8]
    """0 is fixed and 1 is random. Empty if the traces have no groups."""
    inputs: _Values
    """By name, unmasked, with a column for each byte. A number is big-endian."""
    outputs: _Values
    """Likewise."""

    @classmethod
    def of(cls, exported: Iterable[Exported]) -> Self:
        every = list(exported)
        lengths = np.array([len(trace.samples) for trace in every], np.int64)
        traces = np.zeros((len(every), lengths.max(initial=0)), np.int64)
        for row, trace in zip(traces, every, strict=True):
            row[: len(trace.samples)] = trace.samples
        return cls(
            traces=traces,
            lengths=lengths,
            groups=np.array([t.group for t in every if t.group is not None], np.uint8),
            inputs=_stacked([trace.inputs for trace in every]),
            outputs=_stacked([trace.outputs for trace in every]),
        )

    @property
    def fixed(self) -> NDArray[np.int64]:
        """The traces of the fixed group."""
        return self._of_group(0)

    @property
    def random(self) -> NDArray[np.int64]:
        """The traces of the random group."""
        return self._of_group(1)

    def save(self, path: Location) -> None:
        """As .npz or .trs, like ``leakline export``."""
        with Exporter(Path(path)) as exporter:
            for index, length in enumerate(self.lengths):
                inputs, outputs = (
                    {name: rows[index].tobytes() for name, rows in values.items()}
                    for values in (self.inputs, self.outputs)
                )
                group = int(self.groups[index]) if self.groups.size else None
                samples = self.traces[index, :length].astype(np.uint32)
                exporter.add(Exported(samples, group, inputs, outputs))

    def __len__(self) -> int:
        return len(self.traces)

    def __repr__(self) -> str:
        parts = [f"{len(self):,} × {self.traces.shape[1]:,} samples"]
        if self.groups.size:
            parts.append(f"{np.count_nonzero(self.groups == 0):,} in the fixed group")
        for title, values in (("inputs", self.inputs), ("outputs", self.outputs)):
            parts += [f"{title} {', '.join(values)}"] if values else []
        return f"<TraceSet of {'; '.join(parts)}>"

    def _of_group(self, group: int) -> NDArray[np.int64]:
        if not self.groups.size:
            raise ValueError("these traces have no groups, which take a leakage test or labels")
        return self.traces.compress(self.groups == group, axis=0)


def _stacked(rows: list[Mapping[str, bytes]]) -> _Values:
    joined = {name: bytearray().join(row[name] for row in rows) for name in next(iter(rows), ())}
    return {name: np.frombuffer(it, np.uint8).reshape(len(rows), -1) for name, it in joined.items()}
