"""Pruning a cache by age and size, beside work that uses it."""

import os
import subprocess
import sys
import threading
import time
from datetime import timedelta

import pytest

from leakline import cli, pruning, usage
from leakline.pruning import prune
from leakline.store import Store
from leakline.tools.installation import fill_once, is_complete

DAY = 86400
EVERYTHING = {"max_bytes": 0, "grace": timedelta(0)}


def age(path, days):
    os.utime(path, (then := time.time() - days * DAY, then))
    return path


def tree(store, days, text=None, size=100_000):
    made = store.add_files({"a/b": str(text or days).encode().ljust(size)})
    age(store.path(made), days)
    return made


def library(cache, days):
    folder = cache / "libraries" / f"git-{days:024x}"
    fill_once(folder, lambda empty: (empty / "a.v").write_text("module a; endmodule"))
    return age(folder, days)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.mark.parametrize("below", [".", "projects/7"])
def test_only_the_old_goes_and_a_use_makes_young(tmp_path, below):
    store = Store(tmp_path / below)
    old, young, used = tree(store, 31), tree(store, 29), tree(store, 40)
    for key in ("a" * 64, "b" * 64):
        store.remember(key, b"{}")
        age(store.root / "results" / key, 31)
    unused, wanted = library(store.root, 31), library(store.root, 32)
    assert store.has(used)
    assert store.recall("a" * 64)
    fill_once(wanted, lambda empty: pytest.fail("it is there"))

    assert prune(tmp_path).entries == 3
    assert [store.has(each) for each in (old, young, used)] == [False, True, True]
    assert (store.recall("a" * 64), store.recall("b" * 64)) == (b"{}", None)
    assert (is_complete(unused), is_complete(wanted)) == (False, True)
    assert (library(store.root, 31) / "a.v").is_file()


def test_precompiled_headers_go_with_their_stamp(tmp_path):
    folder = tmp_path / "headers" / ("a" * 64)
    fill_once(folder, lambda empty: (empty / "prelude.h.gch").touch())
    age(folder, 31)
    assert prune(tmp_path).entries == 1
    assert not folder.exists()
    assert not list(folder.parent.glob(".*.complete"))


def test_the_least_recently_used_of_any_project_goes_until_the_rest_fits(tmp_path):
    stores = [Store(tmp_path / "projects" / str(days % 2)) for days in range(1, 6)]
    trees = [tree(store, days) for days, store in enumerate(stores, 1)]
    each = pruning.disk_bytes(stores[0].path(trees[0]))
    assert each >= 100_000
    assert prune(tmp_path, max_bytes=3 * each) == pruning.Pruned(2, 2 * each, 3 * each)
    assert list(map(Store.has, stores, trees)) == [True, True, True, False, False]


def test_what_was_used_under_a_hold_stays_however_long_ago(store, tmp_path):
    before, during = tree(store, 3), tree(store, 1)
    with usage.hold(tmp_path), store.scratch() as scratch:
        age(next((tmp_path / ".holds").iterdir()), 2)
        age(scratch, 1)
        assert prune(tmp_path, **EVERYTHING).entries == 1
        assert scratch.is_dir()
        assert (store.path(before).exists(), store.path(during).exists()) == (False, True)
    assert prune(tmp_path, **EVERYTHING).entries == 1


def test_a_killed_job_holds_nothing_and_its_scratch_goes(store, tmp_path):
    job = (
        "import os, pathlib, sys; from leakline import store, usage\n"
        "cache = pathlib.Path(sys.argv[1])\n"
        "with usage.hold(cache), store.Store(cache).scratch() as folder:\n"
        "    (folder / 'shut').mkdir(); (folder / 'shut/file').touch()\n"
        "    (folder / 'link').symlink_to(cache / 'notes'); (folder / 'shut').chmod(0)\n"
        "    os.kill(os.getpid(), 9)"
    )
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine").touch()
    assert subprocess.run([sys.executable, "-c", job, tmp_path], check=False).returncode == -9
    assert prune(tmp_path, **EVERYTHING).entries == 0
    for left in (*tmp_path.glob("scratch/*"), *tmp_path.glob(".holds/*")):
        age(left, 1)
    assert prune(tmp_path).entries == 1
    assert [path.name for path in tmp_path.glob("*/*")] == ["mine"]


def test_what_leakline_did_not_make_stays(tmp_path):
    for kind in ("trees", "results", "libraries", "scratch"):
        (tmp_path / kind / "mine").mkdir(parents=True)
        age(tmp_path / kind / "mine", 100)
    assert prune(tmp_path, **EVERYTHING) == pruning.Pruned()
    assert prune(tmp_path / "absent") == pruning.Pruned()


def test_a_pruning_that_is_cut_short_leaves_no_half_tree(store, tmp_path, monkeypatch):
    def cut_short(path, **options):
        next(path.rglob("b")).unlink()
        raise KeyboardInterrupt

    old = tree(store, 31)
    with monkeypatch.context() as patch:
        patch.setattr(pruning.shutil, "rmtree", cut_short)
        with pytest.raises(KeyboardInterrupt):
            prune(tmp_path)
    assert not store.has(old)
    prune(tmp_path)
    assert not list(tmp_path.glob("*/*"))


def test_a_tree_that_was_found_is_whole_whenever_pruning_comes(store, tmp_path):
    for _ in range(10):
        trees = [tree(store, 31, text, size=1) for text in range(1, 21)]
        pruner = threading.Thread(target=prune, args=[tmp_path])
        pruner.start()
        found = [each for each in reversed(trees) if time.sleep(0.0005) or store.has(each)]
        pruner.join()
        assert found == [each for each in reversed(trees) if (store.path(each) / "a/b").is_file()]


def test_the_command_prunes_the_users_cache(store, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LEAKLINE_CACHE", str(tmp_path))
    trees = [tree(store, days) for days in (1, 3)]
    assert cli.main(["prune", "--days=2"]) == 0
    assert f"Removed 1 entry (0.1 MiB) from {tmp_path}, which keeps 0.1" in capsys.readouterr().out
    assert [store.path(each).exists() for each in trees] == [True, False]
    assert cli.main(["prune", "--size=0"]) == 0
    assert not store.has(trees[0])
    with pytest.raises(SystemExit):
        cli.main(["prune", "--days=-1"])
    assert 'expected 0 to 36500 days, not "-1"' in capsys.readouterr().err
