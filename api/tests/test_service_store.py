import io
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from alembic import command
from sqlalchemy import func, select, text, update

from leakline.errors import InputError, ToolError
from leakline.progress import Event
from leakline.result import LeakageResult, Result, VariantResult
from leakline_api import gates, queue
from leakline_api.store import blobs, results, runs, tokens
from leakline_api.store.database import alembic_config, connect, parse_url
from leakline_api.store.models import ArchiveChunk, BrowserSession, MetricRow, Run, VariantRow
from leakline_api.submission import ArchiveSubmission

LAPSED = timedelta(seconds=-1)

LEAK = LeakageResult(name="first-order", verdict="leak", traces=2048, max_t=41.2, threshold=5.9)
RESULT = Result(
    project="aes",
    seed=1,
    variants={
        "unmasked": VariantResult(status="fail", metrics={"cycles": 12}, leakage=[LEAK]),
        "dom": VariantResult(status="pass", metrics={"cycles": 56, "area_um2": 61234.5}),
    },
)


def add_run(database):
    with database.begin() as session:
        return runs.add_archive(
            session, "aes", ArchiveSubmission(), io.BytesIO(uuid.uuid4().bytes)
        ).id


def do(database, action, *arguments):
    with database.begin() as session:
        return action(session, *arguments)


def take_over(session, lease=queue.LEASE):
    queue.reclaim(session)
    return queue.take(session, lease=lease)


def stored(database, run_id):
    with database() as session:
        return session.get_one(Run, run_id)


def test_the_migrations_make_the_schema_of_the_models(database):
    with database.begin() as session:
        command.check(alembic_config(session.connection()))
        assert session.scalar(select(func.count(Run.id))) == 0


def test_a_database_of_a_later_version_is_refused(database, database_url):
    with database.begin() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ToolError, match="belongs to a later leakline"), connect(database_url):
        pass


@pytest.mark.parametrize("url", ["sqlite:///runs.db", "nonsense", "postgres://u:secret@h:port/d"])
def test_a_bad_database_url_is_explained_and_not_repeated(url):
    with pytest.raises(InputError, match="must look like postgresql://") as raised:
        parse_url(url)
    assert url not in str(raised.value)


def test_claims_go_oldest_first_and_pass_over_a_locked_run(database):
    first, second = add_run(database), add_run(database)
    with database.begin() as one, database.begin() as other, database.begin() as third:
        assert queue.take(one) == queue.Claim(first, 1)
        assert queue.take(other) == queue.Claim(second, 1)
        assert queue.take(third) is None


def test_each_of_many_simultaneous_runs_is_claimed_once(database):
    with ThreadPoolExecutor(8) as pool:
        added = list(pool.map(lambda _: add_run(database), range(24)))
        claims = list(pool.map(lambda _: do(database, queue.take), range(32)))
    assert sorted(claim.run_id for claim in claims if claim) == sorted(added)


def test_a_lapsed_lease_passes_the_run_on_and_fences_off_its_holder(database):
    run_id = add_run(database)
    lost = do(database, take_over, LAPSED)
    held = do(database, take_over)
    assert held == queue.Claim(run_id, 2)

    assert not do(database, queue.renew, lost, [])
    assert not do(database, queue.fail, lost, "late")
    assert not do(database, queue.finish, lost, RESULT)
    assert do(database, queue.finish, held, RESULT)
    assert not do(database, queue.finish, held, RESULT)
    with database() as session:
        assert session.scalar(select(func.count(VariantRow.id))) == 2


def test_a_renewed_lease_holds_and_stores_progress(database):
    run_id = add_run(database)
    held = do(database, take_over, LAPSED)
    assert do(database, queue.renew, held, [Event("dom", "model", "failed", message="a\0\udc80")])
    assert do(database, take_over) is None
    assert stored(database, run_id).progress[0]["message"] == "a\ufffd?"


def test_a_run_that_keeps_lapsing_is_given_up(database):
    run_id = add_run(database)
    for _ in range(queue.MOST_LAPSES):
        assert do(database, take_over, LAPSED)
    assert do(database, take_over) is None
    run = stored(database, run_id)
    assert (run.state, run.error) == ("error", "The service died 3 times during this run.")


def test_a_released_run_is_never_given_up(database):
    run_id = add_run(database)
    for _ in range(queue.MOST_LAPSES + 1):
        assert do(database, queue.release, do(database, queue.take))
    assert stored(database, run_id).state == "queued"


def test_a_result_is_stored_whole_in_its_order_and_as_rows(database):
    run_id = add_run(database)
    do(database, queue.finish, do(database, queue.take), RESULT)
    gates.settle(database)
    with database() as session:
        run = session.get_one(Run, run_id)
        assert (run.state, run.status) == ("done", "fail")
        assert results.result_of(run).model_dump_json() == RESULT.model_dump_json()
        assert (
            LeakageResult.model_validate(run.outcomes[0].leakage[0], from_attributes=True) == LEAK
        )
        trend = select(VariantRow.name, MetricRow.value).join(MetricRow)
        cycles = session.execute(trend.where(MetricRow.name == "cycles"))
        assert set(map(tuple, cycles)) == {("unmasked", 12), ("dom", 56)}


def test_a_large_archive_comes_back_whole_and_is_stored_once(database):
    content, copy = random.Random(1).randbytes(9 << 20), io.BytesIO()
    digests = {do(database, blobs.save, io.BytesIO(content)) for _ in range(2)}
    do(database, blobs.load, *digests, copy)
    assert copy.getvalue() == content
    with database() as session:
        assert session.scalar(select(func.count()).select_from(ArchiveChunk)) == 3


def test_the_first_token_is_made_once_and_no_secret_is_stored(database):
    secret = do(database, tokens.generate_first)
    assert do(database, tokens.generate_first) is None
    cookie = do(database, tokens.open_session, do(database, tokens.find, secret))
    with database() as session:
        dump = repr(session.execute(text("SELECT * FROM tokens, browser_sessions")).one())
    assert secret not in dump
    assert cookie not in dump


def test_a_session_ends_with_its_token(database):
    do(database, tokens.set_first, "old")
    cookie = do(database, tokens.open_session, do(database, tokens.find, "old"))
    do(database, tokens.set_first, "old")
    assert do(database, tokens.find_by_session, cookie)
    do(database, tokens.set_first, "new")
    assert do(database, tokens.find, "old") is None
    assert do(database, tokens.find_by_session, cookie) is None


def test_a_session_expires(database):
    do(database, tokens.set_first, "secret")
    cookie = do(database, tokens.open_session, do(database, tokens.find, "secret"))
    with database.begin() as session:
        session.execute(update(BrowserSession).values(expires_at=func.now() + LAPSED))
    assert do(database, tokens.find_by_session, cookie) is None
