"""What a release stored opens whole. released/ has a database of each, and what REST said of it."""

import json
from pathlib import Path

import pytest
from service_support import DESIGN, routes_alone, tar_of
from sqlalchemy import create_engine

from leakline.result import Result
from leakline_api import gates, lineage, queue
from leakline_api.store.database import connect

DUMPS = sorted(Path(__file__).with_name("released").glob("*.sql"))


@pytest.fixture(params=DUMPS, ids=lambda dump: dump.stem)
def upgraded(request, database_url, tmp_path):
    engine = create_engine(database_url)
    with engine.begin() as connection:
        connection.connection.driver_connection.execute(request.param.read_text())
    engine.dispose()
    with connect(database_url) as database, routes_alone(database, tmp_path, "released") as api:
        yield api, database, json.loads(request.param.with_suffix(".json").read_text())


def holds(new, old):
    """Whether ``new`` is ``old``, but for keys that were added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_rest_says_what_it_said_and_the_pages_open(upgraded):
    api, _, runs = upgraded
    for run in runs:
        assert holds(api.run(run), run)
        assert api.get(run["page"]).status_code == 200
    for page in ("", "/trends", "/tradeoff", "/compare?a=1&b=2", "/export.csv"):
        assert "masked" in api.get(f"/projects/key-add{page}").raise_for_status().text


def test_an_old_run_serves_as_a_base(upgraded):
    api, database, (old, *_) = upgraded
    run = api.submit("key-add", tar_of(DESIGN), commit="new", base=old["commit"])
    masked = old["result"]["variants"]["masked"] | {"leakage": []}
    untested = old["result"] | {"variants": old["result"]["variants"] | {"masked": masked}}
    with database.begin() as session:
        held = queue.take(session)
        lineage.link(session, held.run_id, None)
        queue.finish(session, held, Result.model_validate(untested))
    gates.settle(database)
    run = api.run(run)
    assert (run["status"], run["base_run"]) == ("fail", 2)
    assert [objection["kind"] for objection in run["comparison"]["objections"]] == ["weakened"]
