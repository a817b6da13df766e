"""The manual's examples that need a service, run against a real one as a team would in turn."""

import json
import os
import shutil

import pytest
from docs_support import SERVICE_PAGES, Shell, page
from service_support import DESIGN, Client, commit_files, git, new_database, serving, tar_of
from sqlalchemy import NullPool, create_engine, text

TOKEN = "the-token-of-the-manual"
# Without these, curl exits with 0 on a refusal, and would ask a proxy for loopback.
CURLRC = 'fail-with-body\nsilent\nshow-error\nnoproxy = "*"\n'


def address(url):
    return url.render_as_string(hide_password=False)


def rows(url, query):
    with create_engine(url, poolclass=NullPool).connect() as connection:
        return connection.execute(text(query)).all()


@pytest.fixture
def curl(tmp_path):
    if shutil.which("curl") is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("curl is not installed: apt-get install curl")
    (tmp_path / ".curlrc").write_text(CURLRC)
    return {"CURL_HOME": str(tmp_path)}


def test_the_examples_run(curl, tmp_path, stage_cache, postgres_url, database_url):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    commit = commit_files(origin, DESIGN)
    git(tmp_path, "clone", "--quiet", origin.as_uri(), clone)
    blocks = {
        name: [block for block in page(f"docs/{name}.md").blocks("sh") if block.needs_service]
        for name in SERVICE_PAGES
    }
    settings = {"LEAKLINE_TOKEN": TOKEN, "DATABASE_URL": address(database_url)}
    options = "--workers=1", f"--allow-repository={origin.as_uri()}"

    with (
        serving(tmp_path / "data", *options, LEAKLINE_CACHE=stage_cache, **settings) as service,
        Client(service.url, TOKEN) as api,
    ):
        shell = Shell(clone, LEAKLINE_URL=service.url, **settings, **curl)

        def answers(name):
            """What each block of the page prints, once the one before has been looked at."""
            return (shell.run(block) for block in blocks.pop(name))

        [made] = answers("access")
        assert '"role":"submit"' in made

        rest = answers("rest")
        for _ in "archive", "repository":
            run = api.wait(json.loads(next(rest)))
            assert (run["status"], run["commit"]) == ("pass", commit), run
        shell.variables["RUN"] = str(run["id"])
        [followed] = rest
        assert json.loads(followed)["state"] == "done"

        [submitted] = answers("submit")
        assert "✓ pass" in submitted

        fewer = DESIGN["leakline.yml"].replace(b"    vectors:\n      - {", b"    # {")
        weaker = api.wait(api.submit("aes", tar_of(DESIGN | {"leakline.yml": fewer}), base=commit))
        assert weaker["awaits_acceptance"], weaker
        shell.variables["RUN"] = str(weaker["id"])
        [_] = answers("gates")
        assert api.run(weaker)["status"] == "pass"

        api.wait(api.submit("aes", tar_of(DESIGN), commit=commit, branch="main"))
        [_] = answers("trends")
        assert commit in (clone / "history.csv").read_text()
        [query] = page("docs/service.md").blocks("sql")
        assert rows(database_url, query.text)[0][0] == commit

        upkeep = answers("upkeep")
        next(upkeep)
        assert api.get("/api/v1/projects/aes").status_code == 404

        # The project is made anew and has no run, so nothing is fetched from GitHub or posted.
        [connected] = answers("github")
        assert json.loads(connected)["webhook_secret"]
        next(upkeep)

    restored = new_database(postgres_url)
    shell.variables["DATABASE_URL"] = address(restored)
    [_] = upkeep
    assert rows(restored, "SELECT name FROM projects") == [("aes",)]
    assert blocks == {}
