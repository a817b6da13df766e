"""Designs, archives and a running service, for the tests."""

import contextlib
import io
import os
import re
import signal
import socket
import subprocess
import sys
import tarfile
import time
import uuid
import zipfile
from pathlib import Path

import httpx
import psutil
from sqlalchemy import NullPool, create_engine, text

from leakline import Cluster
from leakline_api import web
from leakline_api.app import create_app
from leakline_api.dispatcher import Dispatcher
from leakline_api.limits import Quotas
from leakline_api.settings import Settings
from leakline_api.store import tokens

DESIGN = {path.name: path.read_bytes() for path in Path(__file__).with_name("key_add").iterdir()}

# Its masked variant goes on for hours.
ENDLESS = DESIGN | {
    "leakline.yml": DESIGN["leakline.yml"].replace(b"traces: 2000}", b"traces: 1000000000}")
}

# For ENDLESS, and for tests that try every route without a token.
ROOMY = ["--max-traces=1000000000", "--max-anonymous-rate=1000000"]

LEAKLINE = [sys.executable, "-c", "import sys, leakline.cli; sys.exit(leakline.cli.main())"]
SEEDED = [sys.executable, str(Path(__file__).with_name("seeded_caches.py"))]


class Link(str):
    """The target of a symbolic link, in the place of a file's content."""


def tar_of(files, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
            else:
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o120777 if isinstance(content, Link) else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def git(repository, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *arguments], cwd=repository, env=env)


def commit_files(repository, files):
    """Make a repository with one commit, and return its hash."""
    repository.mkdir(parents=True)
    for name, content in files.items():
        (repository / name).write_bytes(content)
    git(repository, "init", "--quiet", "--initial-branch=main")
    git(repository, "add", ".")
    git(repository, "commit", "--quiet", "--message=Add a design")
    return git(repository, "rev-parse", "HEAD").decode().strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def new_database(server_url):
    """The address of an empty database on that server."""
    name = f"test_{uuid.uuid4().hex}"
    engine = create_engine(server_url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
    return server_url.set(database=name)


def until(look, what, seconds=300):
    """The first true value that ``look`` returns. The limit only keeps a hang from lasting."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while not (seen := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.2)
    return seen


class Client(httpx.Client):
    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)
        self.url, self.token = url, token

    def post_archive(self, project, archive, **fields):
        files = {"archive": ("design", archive)}
        return self.post(f"/api/v1/projects/{project}/runs", files=files, data=fields)

    def submit(self, project, archive, **fields):
        response = self.post_archive(project, archive, **fields)
        assert response.status_code == 202, response.text
        return response.json()

    def run(self, run):
        return self.get(f"/api/v1/runs/{run['id']}").raise_for_status().json()

    def wait(self, run, condition=lambda run: False, seconds=300):
        """The run, once it has ended or meets the condition."""

        def look():
            now = self.run(run)
            return now if now["finished_at"] or condition(now) else None

        return until(look, f"run {run['id']}", seconds)

    def history(self, project, **query):
        return self.get(f"/api/v1/projects/{project}/runs", params=query).raise_for_status().json()


def is_tracing(run):
    return any(step["state"] == "running" and step["done"] for step in run["progress"])


class Service:
    """``leakline serve`` as a process."""

    def __init__(self, process, log):
        self.process, self._log = process, log
        self.url = until(self._announced, "the service to start")

    @property
    def output(self):
        return self._log.read_text()

    def _announced(self):
        assert self.process.poll() is None, self.output
        found = re.search(r"leakline is at (\S+)\n", self.output)
        return found and found[1]

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def environment(**variables):
    ours = ("DATABASE_URL", "LEAKLINE_TOKEN", "LEAKLINE_GITHUB_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {name: str(value) for name, value in variables.items()}


@contextlib.contextmanager
def serving(data, *options, **variables):
    """Each project's cache starts with what the others have, so that a design is built once."""
    log = data.with_suffix(".log")
    with log.open("w") as file:
        process = subprocess.Popen(
            [*SEEDED, "serve", "--port=0", f"--data={data}", *ROOMY, *options],
            env=environment(**variables),
            stdout=file,
            stderr=file,
            process_group=0,
        )
    try:
        yield Service(process, log)
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(120)
        finally:
            process.kill()
            print(log.read_text())


@contextlib.contextmanager
def routes_alone(database, folder, token="token", quotas=None):
    """A client of the routes. Runs stay queued, so no repository is fetched and nothing posted."""
    settings = Settings(data=folder, quotas=quotas or Quotas(anonymous_rate=1_000_000))
    settings.scratch.mkdir(exist_ok=True)
    with database.begin() as session:
        tokens.set_first(session, token)
    with Cluster.local(1) as unstarted, web.bind(("127.0.0.1", 0)) as listener:
        dispatcher = Dispatcher(database, unstarted, settings)
        dispatcher.workers = 1
        app = create_app(database, dispatcher, settings)
        with web.serving(app, listener), Client(web.url_of(listener), token) as client:
            yield client
