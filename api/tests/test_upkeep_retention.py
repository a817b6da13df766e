"""What retention removes and keeps, and deleting a project."""

import argparse
import dataclasses
import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from service_support import DESIGN, routes_alone, tar_of, until
from sqlalchemy import func, select, text, update

from leakline import Cluster, paths, pruning
from leakline.errors import InputError
from leakline.progress import Line
from leakline.result import Result, VariantResult
from leakline.store import Store
from leakline.tools.installation import fill_once, is_complete
from leakline_api import gates, queue
from leakline_api.execution import namespace
from leakline_api.settings import Settings
from leakline_api.store import blobs, logs, projects, runs, tokens
from leakline_api.store.models import Acceptance, ArchiveChunk, Base, BrowserSession, Run
from leakline_api.submission import ArchiveSubmission
from leakline_api.upkeep import deletion, options, retention
from leakline_api.upkeep.options import UpkeepSettings

AGE = UpkeepSettings.archives
RESULT = Result(
    project="p",
    seed=1,
    tools={},
    variants={"v": VariantResult(status="pass", metrics={"cycles": 3})},
)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAKLINE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path, upkeep=UpkeepSettings(free_bytes=0))


@pytest.fixture
def rest(database, tmp_path):
    with routes_alone(database, tmp_path) as client:
        yield client


def add(session, content, project="p", commit=None):
    return runs.add_archive(session, project, ArchiveSubmission(commit=commit), io.BytesIO(content))


def finish(database, days):
    """End the run that is first in the queue, so long ago."""
    with database.begin() as session:
        held = queue.take(session)
        logs.append(session, held.run_id, [(func.now(), Line("v", "build", "a secret"))] * 3)
        queue.finish(session, held, RESULT)
    gates.settle(database)
    with database.begin() as session:
        ended = update(Run).values(finished_at=func.now() - timedelta(days))
        session.execute(ended.where(Run.id == held.run_id, Run.state == "done"))
    return held.run_id


def ended(database, content, days, **fields):
    with database.begin() as session:
        add(session, content, **fields)
    return finish(database, days)


def archives(database):
    with database() as session:
        return set(session.scalars(select(ArchiveChunk.content)))


def rows(database, but=()):
    with database() as session:
        return {
            name: sorted(session.scalars(text(f"SELECT t::text FROM {name} t")))
            for name in Base.metadata.tables
            if name not in but
        }


def aged(path, days):
    os.utime(path, (then := time.time() - days * 86400, then))
    return path


def library(settings, project, days):
    return filled(settings.data / "repositories" / str(project) / f"git-{days:024x}", days)


def mirror(settings, project, days):
    return filled(settings.data / "repositories" / str(project) / f"{days:024x}", days)


def filled(folder, days):
    fill_once(folder, lambda empty: (empty / "HEAD").write_text("main"))
    return aged(folder, days)


def test_the_old_goes_and_every_outcome_stays(database, settings):
    oldest = ended(database, b"old", 181)
    ended(database, b"young", 89)
    ended(database, b"shared", 91)
    ended(database, b"shared", 1, project="other")
    ended(database, b"queued again", 91)
    with database.begin() as session:
        add(session, b"queued again", project="other")
        session.execute(update(Run).values(created_at=func.now() - timedelta(999)))
        blobs.save(session, io.BytesIO(b"of no run"))
        session.add(Acceptance(project_id=1, objection="o", run_id=oldest, by="b", reason="r"))
        tokens.set_first(session, "token")
        cookie, _ = (tokens.open_session(session, tokens.find(session, "token")) for _ in "ab")
        live = select(BrowserSession.digest).where(BrowserSession.digest == tokens._digest(cookie))
        expire = update(BrowserSession).values(expires_at=func.now() - timedelta(1))
        session.execute(expire.where(BrowserSession.digest.not_in(live)))
    unused, used = mirror(settings, 1, 31), mirror(settings, 1, 29)
    libraries = [library(settings, 1, days) for days in (31, 29)]
    pruned = ("archive_chunks", "log_lines", "browser_sessions")
    before = rows(database, pruned)

    done = retention.apply(database, settings)
    assert (done.archives, done.logs, done.sessions, done.mirrors, done.failed) == (2, 1, 1, 1, [])
    assert retention.last(settings) == done
    assert rows(database, pruned) == before
    assert archives(database) == {b"young", b"shared", b"queued again"}
    assert (is_complete(unused), is_complete(used)) == (False, True)
    assert list(map(is_complete, libraries)) == [False, True]
    with database() as session:
        assert [len(logs.read(session, run)) for run in (oldest, oldest + 1)] == [1, 3]
        assert tokens.find_by_session(session, cookie)
    again = retention.apply(database, settings)
    assert (again.archives, again.logs, again.sessions, again.mirrors) == (0, 0, 0, 0)


def test_forever_keeps_all_that_a_run_names(database, settings, capsys):
    options.add_options(parser := argparse.ArgumentParser())
    assert options.from_arguments(parser.parse_args([])) == UpkeepSettings()
    flags = [f"--keep-{name}=forever" for name in ("archives", "logs", "cache")]
    forever = options.from_arguments(parser.parse_args(flags))
    ended(database, b"old", 9999)
    old, before = mirror(settings, 1, 9999), rows(database)
    assert retention.apply(database, dataclasses.replace(settings, upkeep=forever)).failed == []
    assert (rows(database), is_complete(old)) == (before, True)
    with pytest.raises(SystemExit):
        parser.parse_args(["--keep-logs=1w"])
    assert 'days, not "1w"' in capsys.readouterr().err


def test_what_is_gone_says_so_and_submitting_again_works(database, settings, rest):
    design = tar_of(DESIGN)
    run = rest.submit("p", design, commit="c")
    finish(database, 200)
    before = rest.run(run)
    assert rest.submit("p", design, commit="c")["id"] == run["id"]
    retention.apply(database, settings)
    assert rest.run(run) == before
    for path in ("/api/v1/runs/1/log", "/runs/1/log.txt", "/runs/1"):
        shown = rest.get(path).text
        assert "This log was removed, as logs are kept for 180 days." in shown
        assert "a secret" not in shown
    refused = rest.post("/api/v1/runs/1/rerun")
    assert (refused.status_code, refused.json()["detail"]) == (
        409,
        "the archive of run 1 is no longer kept. Submit the design again.",
    )
    assert rest.submit("p", design, commit="c")["state"] == "queued"
    assert archives(database) == {design}


def resubmit(session):
    return add(session, b"old", project="other")


def rerun(session):
    return runs.rerun(session, session.get_one(Run, 1))


@pytest.mark.parametrize("use", [resubmit, rerun])
def test_an_archive_stays_for_a_run_that_is_being_added(database, use):
    ended(database, b"old", 91)
    with database.begin() as adding:
        use(adding)
        with database.begin() as session:
            assert len(chosen := blobs.unused(session, AGE)) == 1
            assert blobs.remove_unused(session, chosen, AGE) == 0
    with database.begin() as session:  # It chose before that run was committed.
        assert blobs.remove_unused(session, chosen, AGE) == 0
    assert archives(database) == {b"old"}


def blocked(database, pool, work):
    """The future of a transaction that has come to wait for another."""

    def transaction():
        with database.begin() as session:
            return work(session)

    def waits():
        with database() as session:
            return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    future = pool.submit(transaction)
    until(waits, "it to wait", 60)
    return future


def test_a_run_that_comes_during_the_removal_brings_its_archive_or_is_refused(database):
    ended(database, b"old", 91)
    with ThreadPoolExecutor() as pool:
        with database.begin() as session:
            assert blobs.remove_unused(session, blobs.unused(session, AGE), AGE) == 1
            refused = blocked(database, pool, rerun)
        with pytest.raises(InputError, match="no longer kept"):
            refused.result()
        with database.begin() as session:
            blobs.save(session, io.BytesIO(b"old"))
        with database.begin() as session:
            assert blobs.remove_unused(session, blobs.unused(session, AGE), AGE) == 1
            added = blocked(database, pool, resubmit)
        assert added.result().id == 2
    assert archives(database) == {b"old"}


def test_a_disk_without_room_costs_the_cache_and_one_failure_stops_no_other_part(
    database, settings, cache, monkeypatch
):
    store = Store(cache)
    aged(store.path(store.add_files({"a": b"a"})), 1)
    assert retention.apply(database, settings).cache_entries == 0
    ended(database, b"old", 91)
    monkeypatch.setattr(pruning, "prune_filled", lambda *arguments: 1 / 0)
    full = dataclasses.replace(settings, upkeep=UpkeepSettings(free_bytes=1 << 60))
    done = retention.apply(database, full)
    assert (done.cache_entries, done.archives, done.failed) == (1, 1, ["mirrors"])


def test_a_project_is_deleted_with_all_of_its_own_and_nothing_else(database, settings, rest):
    ended(database, b"shared", 1, project="kept")
    before = rows(database, ["markers", "tokens"])
    ended(database, b"shared", 1)
    ended(database, b"own", 1)
    with database.begin() as session:
        add(session, b"queued")
        folders = {
            project.name: [
                library(settings, project.id, 1),
                mirror(settings, project.id, 1),
                paths.store_dir(namespace(project)),
            ]
            for project in projects.listed(session, before=None, limit=2)
        }
    for *_, root in folders.values():
        Store(root).add_files({"a": b"a"})

    refused = rest.delete("/api/v1/projects/p")
    assert (refused.status_code, refused.json()["detail"][-19:]) == (409, "ctive runs first: 4")
    rest.post("/api/v1/runs/4/cancel").raise_for_status()
    assert rest.delete("/api/v1/projects/p").status_code == 204
    assert rows(database, ["markers", "tokens"]) == before
    assert [path.exists() for path in folders["p"] + folders["kept"]] == [False] * 3 + [True] * 3
    assert rest.delete("/api/v1/projects/p").status_code == 404

    Store(folders["p"][-1]).add_files({"late": b"from a job that was being cancelled"})
    retention.apply(database, settings)
    assert [path.exists() for path in folders["p"] + folders["kept"]] == [False] * 3 + [True] * 3


def test_a_worker_clears_a_deleted_project_from_its_own_disk(database, tmp_path, monkeypatch):
    with database.begin() as session:
        gone, kept = (projects.find_or_create(session, name) for name in ("gone", "kept"))
        stores = [Store(paths.store_dir(namespace(project))) for project in (gone, kept)]
        deletion.delete_project(session, gone)
    for store in stores:
        store.add_files({"a": b"a"})
    with Cluster.local(1) as cluster:
        cluster.start()
        monkeypatch.setenv("LEAKLINE_CACHE", str(tmp_path / "of-the-service"))
        deletion.clear_workers(database, cluster)
    assert [store.root.exists() for store in stores] == [False, True]


def test_a_submission_during_the_deletion_is_told(database):
    ended(database, b"old", 1)
    with ThreadPoolExecutor() as pool:
        with database.begin() as session:
            deletion.delete_project(session, projects.find(session, "p"))
            refused = blocked(database, pool, lambda session: add(session, b"new"))
        with pytest.raises(InputError, match='the project "p" has just been deleted'):
            refused.result()
    assert archives(database) == set()
