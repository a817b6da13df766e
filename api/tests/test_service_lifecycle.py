import contextlib
import os
import re
import signal
import socket
import subprocess
import sys

from service_support import (
    DESIGN,
    ENDLESS,
    LEAKLINE,
    Client,
    environment,
    free_port,
    is_alive,
    is_tracing,
    serving,
    tar_of,
    until,
)
from sqlalchemy import select

from leakline_api import example, queue, uploads
from leakline_api.settings import ArchiveLimits
from leakline_api.store import blobs
from leakline_api.store.models import Run


def refusal(*options, **variables):
    command = [*LEAKLINE, "serve", *options]
    ended = subprocess.run(command, env=environment(**variables), capture_output=True, text=True)
    assert "Traceback" not in ended.stderr
    return ended.returncode, ended.stderr


@contextlib.contextmanager
def worker(port, cache):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", f"tcp://127.0.0.1:{port}"]
    options = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
    with subprocess.Popen([*command, *options], env=environment(LEAKLINE_CACHE=cache)) as process:
        try:
            yield
        finally:
            process.kill()


def traced(run):
    return sum(step["done"] for step in run["progress"])


def test_first_start_ctrl_c_kill_and_restart(tmp_path, stage_cache):
    closed = tmp_path / ("long name " * 15)
    closed.mkdir(0o700)

    def start():
        return serving(closed / "data", "--workers=1", LEAKLINE_CACHE=stage_cache)

    with start() as service:
        link, token = re.search(r"Sign in: (\S+token=(\S+))", service.output).groups()
        with Client(service.url, None) as visitor:
            assert "what each commit does" in visitor.get(link, follow_redirects=True).text
        with Client(service.url, token) as api:
            long_run = api.submit("long", tar_of(ENDLESS), variants="masked")
            assert api.wait(long_run, is_tracing)["state"] == "running"
            assert api.wait(api.submit("short", tar_of(DESIGN)))["status"] == "pass"
            assert api.run(long_run)["state"] == "running"
        started = service.descendants()
        assert "postgres" in [process.name() for process in started if is_alive(process)]
        os.killpg(service.process.pid, signal.SIGINT)
        assert service.process.wait(120) == 0
        until(lambda: not any(map(is_alive, started)), "every process to end", 30)
        assert "Traceback" not in service.output

    with start() as service, Client(service.url, token) as api:
        assert token not in service.output
        assert api.wait(long_run, is_tracing)["attempt"] == 2
        started = service.descendants()
        service.process.kill()
        until(lambda: not any(map(is_alive, started)), "every process to end", 30)

    with start() as service, Client(service.url, token) as api:
        assert api.history("short")["runs"][0]["status"] == "pass"
    assert service.process.returncode == 0
    assert closed.stat().st_mode & 0o777 == 0o700


def test_a_run_waits_for_a_worker_elsewhere_outlives_it_and_its_page_follows(
    tmp_path, database_url, stage_cache, tab
):
    port = free_port()
    address = database_url.set(drivername="postgres").render_as_string(hide_password=False)
    variables = {"DATABASE_URL": address, "LEAKLINE_TOKEN": "t", "LEAKLINE_CACHE": stage_cache}
    with (
        serving(tmp_path / "data", f"--scheduler-listen=127.0.0.1:{port}", **variables) as service,
        Client(service.url, "t") as api,
    ):
        assert api.get("/healthz").status_code == 503
        run = api.submit("remote", tar_of(DESIGN))
        tab.goto(f"{service.url}/sign-in?token=t&next={run['page']}")
        tab.get_by_text("Waiting for a worker to connect").wait_for()
        with worker(port, tmp_path / "worker"):
            tab.get_by_text("Every check held").wait_for(timeout=300_000)
            tab.get_by_role("link", name="masked", exact=True).click()
            tab.locator(".ll-plot .main-svg").first.wait_for()
            assert api.get("/healthz").status_code == 200

            run = api.submit("remote", tar_of(ENDLESS), variants="masked")
            tab.goto(service.url + run["page"])
            first = tab.get_by_role("progressbar").get_attribute("value")
            tab.locator(f"progress:not([value='{first}'])").wait_for()

        until(lambda: api.get("/healthz").status_code == 503, "the worker to be missed")
        before = traced(api.run(run))
        with worker(port, tmp_path / "successor"):
            # One shard may have been on its way when the first worker died.
            resumed = api.wait(run, lambda now: traced(now) > before)
            resumed = api.wait(run, lambda now: traced(now) > traced(resumed))
        assert (resumed["state"], resumed["attempt"]) == ("running", 1)
    assert not (tmp_path / "data" / "postgres").exists()


def test_the_workers_inherit_no_secret(service, api):
    environments = [each.environ() for each in service.descendants() if is_alive(each)]
    assert any("LEAKLINE_CACHE" in variables for variables in environments)
    assert not any(api.token in variables.values() for variables in environments)


def test_a_taken_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, message = refusal(f"--port={taken.getsockname()[1]}", f"--data={tmp_path}")
    assert status == 2
    assert "Address already in use" in message


def test_a_data_folder_in_use_is_explained(service):
    data = next(option for option in service.process.args if option.startswith("--data="))
    status, message = refusal("--port=0", data)
    assert status == 2
    assert "another leakline serve is using" in message


def test_a_database_out_of_reach_is_explained(tmp_path):
    url = f"postgresql://me:secret@/runs?host={tmp_path}"
    status, message = refusal("--port=0", f"--data={tmp_path}", DATABASE_URL=url)
    assert status == 3
    assert "cannot use the database" in message
    assert "secret" not in message


def test_the_example_is_submitted_once(database, tmp_path):
    for _ in range(2):
        with database.begin() as session:
            example.submit_once(session)
    with database.begin() as session, uploads.workspace(tmp_path) as workspace:
        (run,) = session.scalars(select(Run))
        blobs.load(session, run.archive, workspace.file)
        assert (workspace.unpack(run.manifest, ArchiveLimits()).root / run.manifest).is_file()
        assert queue.take(session).run_id == run.id
        assert queue.take(session) is None


def test_registering_the_commands_imports_nothing_heavy():
    code = "import sys, leakline_api.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"fastapi", "sqlalchemy", "psycopg", "uvicorn"}.isdisjoint(loaded)
