"""Bases, gates and repeats, on real repositories and Postgres, with results that are made up."""

import io
import itertools
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from service_support import git
from sqlalchemy import select

from leakline.errors import InputError
from leakline.result import (
    BudgetResult,
    LeakageResult,
    Problem,
    Result,
    VariantResult,
    WaiverResult,
)
from leakline_api import checkouts, gates, lineage, queue, wording
from leakline_api.execution import Execution
from leakline_api.settings import Settings
from leakline_api.store import projects, results, runs
from leakline_api.store.models import Run
from leakline_api.submission import ArchiveSubmission, RepositorySubmission


def result(tests=("first-order",), area=100, verdict="no-leak", **fields):
    leakage = [LeakageResult(name=name, verdict=verdict, traces=2000, **fields) for name in tests]
    definition = {"leakage": {name: {"fixed": {"data": "0"}, "traces": 2000} for name in tests}}
    variant = VariantResult(
        status="pass" if verdict == "no-leak" else "fail",
        metrics={"area_um2": area},
        leakage=leakage,
        budgets=[BudgetResult(metric="area_um2", limit="+2%", state="skipped", detail="")],
        definition=definition | {"budgets": {"area_um2": "+2%"}},
    )
    return Result(project="aes", seed=1, variants={"masked": variant})


SOUND, UNTESTED = result(), result(tests=())
BOTH = result(tests=("first-order", "second-order"))
BOTH.variants["masked"].definition["leakage"]["second-order"]["order"] = 2
UNBUILT = VariantResult(status="error", problems=[Problem(kind="input", message="Bad syntax.")])


class Team:
    """A repository, and the service's steps but for the evaluation."""

    def __init__(self, folder, database):
        self.folder, self.database = folder / "repository", database
        self.settings = Settings(data=folder / "data", repositories=(f"file://{folder}",))
        self.settings.scratch.mkdir(parents=True)
        self.outcomes, self.numbers = {}, itertools.count()
        self.folder.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        return git(self.folder, *arguments).decode().strip()

    def commit(self, outcome=SOUND, message="Change it"):
        (self.folder / f"file-{next(self.numbers)}").touch()
        self.git("add", ".")
        self.git("commit", f"--message={message}")
        return self.head(outcome)

    def head(self, outcome):
        self.outcomes[commit := self.git("rev-parse", "HEAD")] = outcome
        return commit

    def add(self, session, commit, branch="main", trigger="rest", **fields):
        asked = RepositorySubmission(
            repository=f"file://{self.folder}", commit=commit, branch=branch, **fields
        )
        run = runs.add_repository(session, "aes", asked, trigger)
        run.by_administrator = True
        return run.id

    def submit(self, commit, branch="main", **fields):
        with self.database.begin() as session:
            return self.add(session, commit, branch, **fields)

    def upload(self, commit, outcome=SOUND, **fields):
        self.outcomes[commit] = outcome
        asked = ArchiveSubmission(commit=commit, **fields)
        with self.database.begin() as session:
            return runs.add_archive(session, "aes", asked, io.BytesIO(commit.encode())).id

    def step(self):
        with self.database.begin() as session:
            if (held := queue.take(session)) is None:
                return False
            run = session.get_one(Run, held.run_id)
            former = lineage.former_head(session, run)
        traced, outcome = None, self.outcomes[run.commit]
        if run.repository:
            with checkouts.of_commit(run, self.settings, former) as (_, traced):
                pass
        with self.database.begin() as session:
            lineage.link(session, run.id, traced)
        with self.database.begin() as session:
            (queue.fail if isinstance(outcome, str) else queue.finish)(session, held, outcome)
        gates.settle(self.database)
        return True

    def finish(self, run_id):
        while self.step():
            pass
        return self.run(run_id)

    def push(self, commit, branch="main", **fields):
        return self.finish(self.submit(commit, branch, **fields))

    def run(self, run_id):
        with self.database() as session:
            run = session.get_one(Run, run_id)
            run.judged = results.comparison_of(run)
            return run

    def do(self, action, run_id, *arguments):
        with self.database.begin() as session:
            return action(session, session.get_one(Run, run_id), *arguments)

    def history(self):
        query = select(Run.commit).where(Run.current, Run.branch == "main")
        with self.database() as session:
            return list(session.scalars(query.order_by(Run.committed_at, Run.depth, Run.id)))


@pytest.fixture
def team(tmp_path, database):
    return Team(tmp_path, database)


def kinds(run):
    return [objection.kind for objection in run.judged.open]


def test_the_first_commit_has_no_base(team):
    run = team.push(team.commit(message="--Add <b>it</b>\n\nAt length."))
    assert (run.status, wording.base(run), run.judged.has_base) == ("pass", None, False)
    assert (run.title, run.author) == ("--Add <b>it</b>", "Test")


def test_on_the_default_branch_the_base_is_the_first_parent(team):
    first = team.push(team.commit())
    run = team.push(team.commit(result(area=103)))
    assert (wording.base(run), run.base_run_id) == (f"parent {first.commit[:8]}", first.id)
    assert (run.status, kinds(run)) == ("fail", ["budget"])


def test_a_branch_is_compared_with_its_merge_base_and_not_with_the_tip(team):
    fork = team.commit()
    team.git("switch", "--create", "topic")
    team.commit(result(area=150))
    topic = team.commit(result(area=150))
    team.git("switch", "main")
    team.push(team.commit(result(area=200)))
    run = team.push(topic, "topic")
    assert (run.base_commit, run.base_reason, kinds(run)) == (fork, "merge-base", ["budget"])


def test_a_base_without_a_run_is_evaluated_first_and_takes_its_place_in_the_history(team):
    commits = [team.commit(), team.commit(), team.commit(UNTESTED)]
    run_id = team.submit(commits[2])
    team.step()
    assert (team.run(run_id).state, team.run(run_id).status) == ("running", None)
    run = team.finish(run_id)
    assert (kinds(run), team.run(run.base_run_id).trigger) == (["weakened"], "base")
    assert team.history() == commits[1:]


def test_another_target_and_a_submitted_base(team):
    first, second = team.commit(), team.commit()
    team.git("switch", "--create", "release")
    release = team.commit()
    team.git("switch", "--create", "fix")
    fix = team.commit()
    assert team.push(fix, "fix").base_commit == second
    assert team.push(fix, "fix", target="release").base_commit == release
    run = team.push(fix, "fix", base=first[:10])
    assert (run.base_commit, run.base_reason) == (first, "submitted")
    with pytest.raises(InputError, match='has no branch "--all"'):
        team.push(fix, "fix", target="--all")


def test_a_default_branch_of_another_name_is_found(team):
    team.git("branch", "--move", "trunk")
    fork = team.commit()
    team.git("switch", "--create", "topic")
    team.commit()
    topic = team.commit()
    team.git("switch", "trunk")
    run = team.push(topic, "topic")
    assert (run.base_commit, run.project.default_branch) == (fork, "trunk")


def test_a_weakening_fails_every_later_commit_until_it_is_accepted(team):
    team.push(team.commit())
    deleting, later = team.push(team.commit(UNTESTED)), team.push(team.commit(UNTESTED))
    assert (deleting.status, later.status, later.awaits_acceptance) == ("fail", "fail", True)
    team.do(gates.accept, deleting.id, "administrator", "It moved")
    assert [team.run(run.id).status for run in (deleting, later)] == ["pass", "pass"]
    assert team.push(team.commit(UNTESTED)).judged.objections == []

    team.push(team.commit())
    assert kinds(team.push(team.commit(UNTESTED))) == ["weakened"]


@pytest.mark.parametrize("between", ["unsubmitted", "error", "cancelled"])
def test_a_weakening_does_not_hide_behind_commits_without_a_result(team, between):
    team.push(team.commit())
    for _ in range(3):
        commit = team.commit("The manifest is broken." if between == "error" else UNTESTED)
        if between != "unsubmitted":
            run_id = team.submit(commit)
            team.do(runs.cancel, run_id) if between == "cancelled" else team.finish(run_id)
    assert kinds(team.push(team.commit(UNTESTED))) == ["weakened"]


def test_a_budget_is_held_to_the_nearest_ancestor_that_has_a_result(team):
    first = team.push(team.commit())
    team.push(team.commit("The manifest is broken."))
    run = team.push(team.commit(result(area=150)))
    assert wording.base(run) == f"nearest evaluated ancestor {first.commit[:8]}"
    assert kinds(run) == ["budget"]
    assert "ended in an error" in run.judged.notes[0]


def test_what_was_accepted_on_a_branch_passes_when_it_is_merged(team):
    team.push(team.commit())
    team.git("switch", "--create", "topic")
    run = team.push(team.commit(UNTESTED), "topic")
    team.do(gates.accept, run.id, "administrator", "")
    team.git("switch", "main")
    team.push(team.commit())
    team.git("merge", "--no-edit", "topic")
    merged = team.push(team.head(UNTESTED))
    assert (merged.status, [o.accepted for o in merged.judged.objections]) == ("pass", [True])


def test_a_leak_cannot_be_accepted_and_an_old_one_fails_too(team):
    team.push(team.commit(result(verdict="leak")))
    run = team.push(team.commit(result(verdict="leak")))
    assert [(o.kind, o.new) for o in run.judged.objections] == [("leak", False)]
    with pytest.raises(InputError, match="has nothing that can be accepted"):
        team.do(gates.accept, run.id, "administrator", "")


def test_a_base_that_has_no_run_is_named_and_drops_no_test(team):
    team.finish(team.upload("v1", branch="main"))
    run = team.finish(team.upload("v3", UNTESTED, branch="main", base="v2"))
    assert (wording.base(run), run.base_run_id) == ("submitted base v2", None)
    assert kinds(run) == ["weakened"]
    assert "has no run" in run.judged.notes[0]


def test_a_base_is_of_the_same_configuration(team):
    team.finish(team.upload("v1", parameters=["Width=4"]))
    team.finish(team.upload("v1", manifest="other.yml"))
    team.finish(team.upload("v1", variants="masked"))
    assert team.finish(team.upload("v2", base="v1")).base_run_id is None
    assert team.finish(team.upload("v2", base="v1", parameters=["Width=4"])).base_run_id == 1
    assert team.finish(team.upload("v2", base="v1", variants="masked")).base_run_id == 3


def test_runs_that_name_each_other_as_base_both_end(team):
    pair = team.upload("v1", base="v2"), team.upload("v2", base="v1")
    assert [team.finish(run_id).state for run_id in pair] == ["done", "done"]


def test_a_repeated_submission_is_one_run_even_at_the_same_moment(team):
    commit = team.commit()
    with ThreadPoolExecutor(8) as pool:
        (run_id,) = set(pool.map(lambda _: team.submit(commit), range(16)))
    team.finish(run_id)
    assert team.submit(commit, target="main", pull_request=7) == run_id
    assert team.run(run_id).pull_request == 7
    assert team.submit(commit, variants="masked") != run_id


def test_a_repeat_is_run_if_its_verdict_may_have_changed(team):
    failed = team.finish(team.upload("broken", "The worker died."))
    assert team.upload("broken") != failed.id

    waiver = WaiverResult(where="q", reason="Known", expires="2020-01-01", state="leaks")
    waived = team.finish(team.upload("waived", result(waivers=[waiver])))
    assert team.upload("waived") != waived.id

    early = team.finish(team.upload("v2", base="v1"))
    assert team.upload("v2", base="v1") == early.id
    team.finish(team.upload("v1"))
    assert team.upload("v2", base="v1") != early.id


def test_a_repeat_is_run_if_the_name_of_its_base_may_have_moved(team):
    first = team.push(team.commit())
    team.git("switch", "--create", "topic")
    topic = team.commit()
    by_name, by_hash = (team.push(topic, "topic", base=b) for b in ("main", first.commit[:10]))
    team.git("switch", "main")
    team.push(team.commit(BOTH))
    assert (by_name.status, team.push(topic, "topic", base="main").status) == ("pass", "fail")
    assert team.submit(topic, "topic", base=first.commit[:10]) == by_hash.id

    team.finish(team.upload("stable"))
    early = team.finish(team.upload("v2", base="stable"))
    assert team.upload("v2", base="stable") == early.id
    team.finish(team.upload("stable", BOTH, branch="release"))
    assert (early.status, team.finish(team.upload("v2", base="stable")).status) == ("pass", "fail")


def test_a_fetch_does_not_undo_a_change_of_the_default_branch(team):
    run = team.run(team.submit(team.commit()))
    with checkouts.of_commit(run, team.settings) as (_, traced), team.database.begin() as session:
        projects.find(session, "aes").default_branch = "release"
    with team.database.begin() as session:
        assert lineage.link(session, run.id, traced).project.default_branch == "release"


def test_a_rerun_stands_for_its_commit_unless_it_is_cancelled(team):
    first = team.push(team.commit())
    again = team.do(runs.rerun, first.id)
    assert team.do(runs.rerun, first.id).id == again.id
    assert [team.run(run.id).current for run in (first, again)] == [False, True]
    team.do(runs.cancel, again.id)
    assert [team.run(run.id).current for run in (first, again)] == [True, False]
    assert not team.step()
    with pytest.raises(InputError, match="has ended already"):
        team.do(runs.cancel, first.id)


def test_a_budget_is_not_escaped_by_way_of_a_commit_that_does_not_build(team):
    team.push(team.commit())
    team.push(team.commit(SOUND.model_copy(update={"variants": {"masked": UNBUILT}})))
    assert kinds(team.push(team.commit(result(area=150)))) == ["budget"]


def test_a_forced_push_drops_no_test(team):
    team.push(team.commit())
    team.push(team.commit(BOTH))
    team.git("reset", "--hard", "HEAD~")
    run = team.push(team.commit())
    assert (run.base_reason, kinds(run)) == ("parent", ["weakened"])
    assert kinds(team.finish(team.do(runs.rerun, run.id).id)) == ["weakened"]
    assert kinds(team.push(team.commit())) == ["weakened"]
    team.do(gates.accept, run.id, "administrator", "")
    assert team.push(team.commit()).status == "pass"


@pytest.mark.parametrize("into", ["main", "topic"])
@pytest.mark.parametrize(("merged", "expected"), [(BOTH, []), (SOUND, ["weakened"])])
def test_a_merge_keeps_the_branchs_tests_whichever_parent_is_first(team, into, merged, expected):
    team.push(team.commit())
    team.git("switch", "--create", "topic")
    topic = team.commit()
    team.git("switch", "main")
    team.push(team.commit(BOTH))
    team.git("switch", into)
    team.git("merge", "--no-edit", "topic" if into == "main" else "main")
    team.git("switch", "--force-create", "main")
    with team.database.begin() as session:  # As one push.
        pushed = [team.add(session, commit) for commit in (topic, team.head(merged))]
    assert [kinds(team.finish(run_id)) for run_id in pushed] == [[], expected]


def test_an_old_commit_is_not_held_to_later_tests(team):
    team.push(team.commit())
    old = team.commit()
    team.commit()
    team.push(team.commit(BOTH))
    run = team.push(old)
    assert [run.status, team.finish(team.do(runs.rerun, run.id).id).status] == ["pass", "pass"]


def test_a_run_against_another_target_does_not_clear_a_weakening(team):
    team.push(team.commit())
    team.git("branch", "release")
    team.push(team.commit(BOTH))
    dropping = team.push(team.commit())
    assert team.push(dropping.commit, target="release").status == "pass"
    assert kinds(team.push(team.commit())) == ["weakened"]


def test_a_commit_is_not_its_own_base(team):
    team.push(team.commit())
    grown = team.push(team.commit(result(area=150)))
    assert kinds(team.push(grown.commit, base="main")) == ["budget"]


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_a_manifest_that_moves_keeps_its_tests(team, branch):
    with team.database.begin() as session:
        first = team.add(session, team.commit(), trigger="webhook")
    team.outcomes[team.finish(first).commit] = "The commit has no manifest there."
    with team.database.begin() as session:
        projects.find(session, "aes").manifest = "hw/leakline.yml"
    team.git("switch", "--force-create", branch)
    assert kinds(team.push(team.commit(UNTESTED), branch, manifest="hw/leakline.yml")) == [
        "weakened"
    ]
    assert team.push(team.head(UNTESTED), branch, manifest="another.yml").status == "pass"


@pytest.mark.parametrize("finished", [True, False])
def test_a_weaker_manifest_that_waited_in_the_base_drops_no_test(team, finished):
    def hook(commit, branch="main", **fields):
        with team.database.begin() as session:
            return team.add(session, commit, branch, trigger="webhook", **fields)

    team.finish(hook(team.commit()))
    hook(fork := team.commit(BOTH))
    with team.database.begin() as session:
        held, projects.find(session, "aes").manifest = queue.take(session), "new.yml"
    team.outcomes[fork] = SOUND  # At the new path.
    team.git("switch", "--create", "topic")
    weak, whole = (hook(team.commit(x), "topic", manifest="new.yml") for x in (SOUND, BOTH))
    if not finished:
        assert team.finish(weak).state == "running"
    with team.database.begin() as session:
        queue.finish(session, held, BOTH)
    gates.settle(team.database)
    assert (kinds(team.finish(weak)), kinds(team.finish(whole))) == (["weakened"], [])
    assert f"checks of leakline.yml in {fork[:8]}" in team.run(weak).judged.notes[0]

    team.do(gates.accept, weak, "administrator", "")
    team.git("switch", "main")
    team.finish(hook(team.commit(), manifest="new.yml"))
    team.git("switch", "--create", "later")
    later = team.finish(hook(team.commit(), "later", manifest="new.yml"))
    assert (later.status, later.judged.objections) == ("pass", [])


def test_a_submission_may_say_where_its_base_has_the_manifest(team):
    moved = {"manifest": "new.yml", "base_manifest": "leakline.yml"}
    team.finish(team.upload("v1", BOTH))
    assert team.finish(team.upload("v2", base="v1", manifest="new.yml")).status == "pass"
    run = team.finish(team.upload("v2", base="v1", **moved))
    assert (kinds(run), run.judged.notes) == (
        ["weakened"],
        ["The base's manifest is leakline.yml."],
    )
    assert kinds(team.finish(team.do(runs.rerun, run.id).id)) == ["weakened"]
    assert kinds(team.finish(team.upload("v3", base="v2", manifest="new.yml"))) == ["weakened"]

    team.commit(BOTH)
    run = team.push(team.commit(), **moved)
    assert (kinds(run), team.run(run.base_run_id).manifest) == (["weakened"], "leakline.yml")


def test_cancelling_ends_a_fetch_from_a_server_that_says_nothing(team):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/aes"
        asked = RepositorySubmission(repository=address, commit="a" * 40)
        with team.database.begin() as session:
            runs.add_repository(session, "aes", asked)
            held = queue.take(session)
        settings = Settings(team.settings.data, repositories=(address,))
        execution = Execution(held, team.database, None, settings)
        execution.start()
        silent.settimeout(30)
        with silent.accept()[0] as connection:
            connection.settimeout(30)
            assert connection.recv(1)
            execution.cancel.set()
            assert b"git-upload-pack" in connection.makefile("rb").read()  # Until git has gone.


def test_a_pass_against_another_target_does_not_stand_for_the_commit(team):
    team.commit(UNTESTED)
    team.git("branch", "release")
    team.push(team.commit())
    failed = team.push(team.commit(UNTESTED))
    passed = team.push(failed.commit, target="release")
    assert (failed.status, passed.status) == ("fail", "pass")
    assert (team.run(failed.id).current, passed.current) == (True, False)
