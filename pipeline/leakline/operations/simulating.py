"""A test's own traces: ``leakline export``."""

import contextlib
import dataclasses
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path

from leakline import paths, usage
from leakline.cluster import Cluster
from leakline.evaluation import DEFAULT_SEED
from leakline.manifest.simulated import EngineName
from leakline.operations.arguments import Location, whole, working
from leakline.operations.selection import Choice, select
from leakline.operations.trace_set import TraceSet
from leakline.progress import Listener
from leakline.sim.session import Run, Simulator
from leakline.sim.stimulus import Stimulus
from leakline.sim.values import Data, Layout
from leakline.store import Store
from leakline.waveforms.export import Exported

__all__ = ["simulate", "simulated"]


def simulate(
    manifest: Location = "leakline.yml",
    *,
    variant: str | None = None,
    test: str | None = None,
    traces: int = 10_000,
    fixed: int = 0,
    outputs: bool = True,
    engine: EngineName | None = None,
    seed: int = DEFAULT_SEED,
    root: Location | None = None,
    progress: bool | Listener = False,
    workers: int | None = None,
    cluster: Cluster | None = None,
) -> TraceSet:
    """The first traces of a leakage test, as ``leakline export`` writes them.

    ``test`` is by default the first, and a variant with none gets random inputs. ``fixed`` says
    which of the test's fixed values. ``outputs`` takes a second, unobserved run of each trace.
    """
    top = None if root is None else Path(root)
    choice = Choice(
        Path(manifest), variant, test, whole("fixed", fixed), whole("seed", seed), top, engine
    )
    count = whole("traces", traces, 1)
    return TraceSet.of(simulated(choice, count, outputs, progress, workers, cluster))


def simulated(
    choice: Choice,
    count: int,
    outputs: bool,
    progress: bool | Listener,
    workers: int | None = None,
    cluster: Cluster | None = None,
) -> Iterator[Exported]:
    """One trace at a time."""
    with usage.hold(paths.cache_dir()), contextlib.ExitStack() as stack:
        with working(cluster, workers) as builder:
            selected = select(choice, builder, progress)
        simulator, stimulus, traces = selected.simulator, selected.stimulus, range(count)
        program, runs = simulator.program, None
        if outputs and program.outputs.slots:
            runs = _unobserved(simulator, builder.store, stimulus, traces)
            stack.callback(runs.close)
        # A waiver excuses a leak in a verdict, and takes nothing out of the power.
        view = dataclasses.replace(selected.view, granularity="design", apart=())
        session = stack.enter_context(simulator.start(builder.store, view))
        for trace in session.record(stimulus, traces):
            yield Exported(
                trace.samples[:, 0],
                trace.group if stimulus.fixed else None,
                _as_bytes(trace.inputs, program.inputs),
                _as_bytes(next(runs).outputs, program.outputs) if runs else {},
            )


def _unobserved(
    simulator: Simulator, store: Store, stimulus: Stimulus, traces: range
) -> Generator[Run, None, None]:
    """In a block of its own, or the recording session would take this one's end for its own."""
    with simulator.start(store) as session:
        yield from session.run(stimulus, traces)


def _as_bytes(values: Mapping[str, Data], layout: Layout) -> dict[str, bytes]:
    slots = layout.by_name
    return {
        name: value if isinstance(value, bytes) else value.to_bytes(slots[name].share_bytes, "big")
        for name, value in values.items()
    }
