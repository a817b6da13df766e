"""Jobs on workers that die, belong to another version, or serve several projects."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import LocalCluster
from fault_jobs import Bystander, KilledOnce, Killer, Note, Read, Surroundings

from leakline import Cluster, paths, stores, worker
from leakline.errors import ToolError
from leakline.slots import Slot, Slots
from leakline.stages.compile import Compile
from leakline.store import Tree
from leakline.tools import sandbox

WORKER = """\
import asyncio, os, sys, distributed, leakline.worker as ours
from leakline.store import Store
{change}
async def main():
    async with distributed.Worker(sys.argv[1], nthreads={threads}, host="127.0.0.1") as it:
        await it.finished()
asyncio.run(main())
"""


def scheduler(port=0):
    return LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=port, dashboard_address="127.0.0.1:0"
    )


@contextlib.contextmanager
def workers(address, folder, *changes, threads=1):
    """One at a time, each with its change and an empty cache, and the last again and again."""
    ended = threading.Event()

    def keep_one():
        for number in range(100):
            code = WORKER.format(change=changes[min(number, len(changes) - 1)], threads=threads)
            own = {"LEAKLINE_CACHE": str(folder / str(number)), "PYTHONPATH": ":".join(sys.path)}
            with subprocess.Popen(
                [sys.executable, "-c", code, address], env=os.environ | own
            ) as it:
                while it.poll() is None and not ended.wait(0.05):
                    pass
                it.kill()
            if ended.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_one)
        try:
            yield
        finally:
            ended.set()


def test_a_namespace_has_its_own_cache_and_shares_only_common_stages(cluster, cache):
    policy = sandbox.Policy(seconds=77)
    with (
        cluster.scoped(namespace="one", policy=policy) as one,
        cluster.scoped(namespace="two") as two,
        one.scoped() as inner,
    ):
        assert inner.run(Surroundings()) == (cache / "projects" / "one", policy)
        assert inner.scope.submit(sandbox.current).result() == policy
        assert two.run(Surroundings()) == (cache / "projects" / "two", sandbox.Policy())
        with ThreadPoolExecutor() as pool:
            ours, theirs = pool.map(lambda view: view.run(Note("own")), (one, two))
        assert inner.run(Note("own")) == ours != theirs
        assert not two.store.has(ours)
        assert not cluster.store.has(ours)
        shared = one.run(Note("shared", common=True))
        assert two.run(Note("shared", common=True)) == shared
        assert two.run(Read(shared)) == one.run(Read(shared))


def test_only_the_bench_and_verilators_library_are_common():
    assert Compile(None, ("verilated_vcd_c.cpp",), "-O2").common
    assert Compile(None, ("main.cpp",), "-O2").common
    assert not Compile(Tree("0" * 64), ("main.cpp",), "-O2").common
    assert not Compile(None, ("../../projects/one/verilated.cpp",), "-O2").common
    with pytest.raises(ValueError, match="expected a namespace"):
        paths.store_dir("../one")


def test_a_vanished_tree_is_noticed_and_built_again(cluster):
    faults = []
    with cluster.scoped(namespace="pruned", on_fault=faults.append) as view:
        tree = view.run(Note("it"))
        assert view.intact()
        shutil.rmtree(view.store.path(tree))
        with pytest.raises(ToolError, match="vanished"):
            view.run(Read(tree))
        assert view.run(Read(view.run(Note("it"))))
        assert (view.intact(), len(faults)) == (False, 1)


def test_a_program_that_was_killed_from_outside_runs_again(cluster, tmp_path):
    assert cluster.run(KilledOnce(tmp_path / "killed")) == "finished"


def test_a_job_outlives_deaths_in_both_transfers_and_the_scheduler(cache, tmp_path):
    dying = [f"Store.{step} = lambda *_: os._exit(1)" for step in ("pack", "unpack")]
    with scheduler() as first, Cluster.connect(address := first.scheduler_address) as cluster:
        with workers(address, tmp_path / "a", *dying, ""), cluster.scoped(namespace="far") as view:
            tree = view.run(Note("it"))
            own = view.store.add_files({"note": b"ours"})
            assert view.run(Read(own)) == b"ours"
            assert (tmp_path / "a" / "2" / "projects" / "far" / "trees" / own.digest).is_dir()
        first.close()
        with ThreadPoolExecutor() as pool, cluster.scoped(namespace="far") as view:
            reading = pool.submit(view.run, Read(tree))
            with scheduler(int(address.rpartition(":")[2])), workers(address, tmp_path / "b", ""):
                assert reading.result() == (view.store.path(tree) / "note").read_bytes()


def test_a_job_that_keeps_killing_workers_fails_alone(cache, tmp_path, monkeypatch):
    monkeypatch.setattr("leakline.cluster.MOST_DEATHS", 2)
    faults = []
    with (
        scheduler() as running,
        workers(running.scheduler_address, tmp_path, "", threads=2),
        Cluster.connect(running.scheduler_address) as cluster,
        ThreadPoolExecutor() as pool,
        cluster.scoped(on_fault=faults.append) as view,
    ):
        innocent = pool.submit(view.run, Bystander(tmp_path / "started"))
        with pytest.raises(ToolError, match="workers keep dying in Killer"):
            view.run(Killer(tmp_path / "started"))
        assert innocent.result() == "finished"
    assert faults == ["workers keep dying in Killer. Is memory short?"]


def test_a_worker_of_another_version_is_refused(cache, tmp_path):
    with (
        scheduler() as running,
        workers(running.scheduler_address, tmp_path, "ours._CODE = ('worker.py',)"),
        Cluster.connect(running.scheduler_address) as cluster,
    ):
        with pytest.raises(ToolError, match=r"the worker at \S+ is refused: it needs leakline"):
            cluster.run(Note("refused"))
        assert cluster.worker_count() == 0


def test_a_workers_version_covers_all_code_that_a_job_runs():
    package = Path(worker.__file__).parent
    covered = {file for pattern in worker._CODE for file in package.glob(pattern)}
    code = {file for file in package.rglob("*") if file.suffix in (".py", ".tcl", ".cpp", ".h")}
    assert code - covered == set()


def test_a_free_thread_goes_to_the_project_and_then_the_run_that_has_had_least():
    slots = Slots()
    slots.offer({"a": 1, "b": 1})
    held = [slots.ask(Slot(("big", "sweep"))) for _ in range(50)]
    sibling, stranger = slots.ask(Slot(("big", "short"))), slots.ask(Slot(("small", "only")))
    assert {slot.worker for slot in held[:2]} == {"a", "b"}
    slots.give_back(held[0])
    assert (stranger.worker, sibling.worker) == (held[0].worker, "")
    slots.give_back(held[1])
    assert (sibling.worker, held[2].worker) == (held[1].worker, "")
    slots.give_back(sibling)
    assert held[2].worker


def test_sweeping_removes_only_the_scratch_folders_that_nobody_uses(tmp_path):
    store = stores.LockingStore(tmp_path / "projects" / "one")
    with store.scratch() as used:
        (abandoned := used.with_name("tmpabcdefgh")).mkdir()
        stores.sweep(tmp_path)
        assert (used.exists(), abandoned.exists()) == (True, False)
