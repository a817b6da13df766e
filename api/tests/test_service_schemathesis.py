"""Requests made up from the OpenAPI document never meet a server error."""

import os
import subprocess
import sys

from service_support import DESIGN, routes_alone, tar_of
from sqlalchemy import update

from leakline.result import Result
from leakline_api import gates, queue
from leakline_api.store.models import Token

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "12")

# Most names and numbers that are made up stand for nothing, and get no further than a 404.
EXISTING = """
[dictionaries.projects]
values = ["key-add"]
[dictionaries.runs]
values = [1, 2, 3]
[parameters]
"path.project" = {dictionary = "projects", probability = 0.7}
"path.id" = {dictionary = "runs", probability = 0.7}
"""


def test_no_request_meets_a_server_error(database, evaluated, tmp_path):
    with routes_alone(database, tmp_path) as api:
        for commit in ("done", "running", "queued"):
            api.submit("key-add", tar_of(DESIGN), commit=commit, branch="main")
        with database.begin() as session:
            queue.finish(session, queue.take(session), Result.model_validate(evaluated["result"]))
            queue.take(session)
            session.execute(update(Token).values(id=731_904_266))  # Or it would revoke itself.
        gates.settle(database)

        (tmp_path / "schemathesis.toml").write_text(EXISTING)
        checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.url}/openapi.json"]
        command += ["--header=Authorization: Bearer token", f"--checks={checks}", "--seed=1"]
        command += [f"--max-examples={EXAMPLES}", "--phases=coverage,fuzzing", "--no-color"]
        finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(finished.stdout, finished.stderr)
        assert finished.returncode == 0
        assert api.get("/api/v1/tokens").status_code == 200
        operations = sum(map(len, api.get("/openapi.json").json()["paths"].values()))
        assert f"Tested: {operations}\n" in finished.stdout
