"""leakline installed as its users install it, from what is committed. `make test-installs`."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import pytest
from containers_support import ROOT, docker
from service_support import until

pytestmark = pytest.mark.installs

REQUIRED = "python3 make g++ ca-certificates"
SECRETS = {
    "SSL_CERT_FILE": "/run/secrets/ca_bundle",
    "PIP_CONFIG_FILE": "/run/secrets/pip_config",
    "LEAKLINE_INDEX_ENV": "/run/secrets/index_env",
    "LEAKLINE_CARGO_CONFIG": "/.cargo/config.toml",
}
SIGN_IN = r"Sign in: (http\S+)"
SOME_TESTS = "pipeline/tests/test_native.py pipeline/tests/test_toolchain.py"

# In the container, where the service listens.
VISIT = """\
import sys, urllib.request as web
browser = web.build_opener(web.ProxyHandler({}), web.HTTPCookieProcessor())
print(browser.open(sys.argv[1]).read().decode())
"""


def timed(what, command, **options):
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, **options)
    print(f"{time.monotonic() - started:6.0f} s  {what}", flush=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]
    return done.stdout


def assert_the_example_passed(text):
    result = json.loads(text)
    statuses = {name: variant["status"] for name, variant in result["variants"].items()}
    assert statuses == {"bytewise": "pass", "zkne": "pass", "dom-and": "pass"}
    assert "leak" in {test["verdict"] for test in result["variants"]["zkne"]["leakage"]}


@pytest.fixture(scope="module")
def outside():
    """Postgres, which does not run as root, must be able to reach it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_evaluates_its_example_and_serves(source, outside):
    home = outside / f"from {source}"
    pip, leakline = [home / "bin" / "python", "-m", "pip", "--quiet"], home / "bin" / "leakline"
    subprocess.run([sys.executable, ROOT / "pipeline/setup/create_venv.py", home], check=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["LEAKLINE_CACHE"] = str(outside / "cache")  # The first fills it, and the second reads it.
    env.setdefault("CARGO_TARGET_DIR", str(outside / "target"))
    where = {"cwd": home, "env": env}
    if source == "wheel":
        subprocess.run(["git", "clone", "--quiet", ROOT, outside / "clone"], check=True)
        timed("pip wheel", [*pip, "wheel", "--no-deps", outside / "clone"], **where)
        subprocess.run(["rm", "-rf", outside / "clone"], check=True)
        [package] = home.glob("leakline-*-abi3-*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    timed(f"pip install, from {source}", [*pip, "install", package], **where)

    timed("leakline doctor", [leakline, "doctor"], **where)
    assert_the_example_passed(
        timed("leakline run --example", [leakline, "run", "--example", "--json"], **where)
    )
    assert "Plotly" in (home / "leakline-out" / "report.html").read_text()

    command = [leakline, "serve", "--port=0", "--workers=1", f"--data={outside / source}"]
    with serving(command, home / "serve.log", **where) as (service, link):
        with httpx.Client(base_url=link.partition("/sign-in")[0], trust_env=False) as browser:
            page = browser.get(link, follow_redirects=True).raise_for_status().text
            assets = re.findall(r'"(/assets/[^"]+)"', page)
            assert len(assets) >= 3
            for address in (*assets, "/docs", "/healthz", "/tokens"):
                browser.get(address).raise_for_status()
        service.terminate()
        assert service.wait(120) == 0


@contextlib.contextmanager
def serving(command, log, **options):
    started = time.monotonic()
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, **options) as service,
    ):

        def link():
            assert service.poll() is None, log.read_text()
            return re.search(SIGN_IN, log.read_text())

        try:
            found = until(link, "the sign-in link", 900)[1]
            print(f"{time.monotonic() - started:6.0f} s  until it serves", flush=True)
            yield service, found
        finally:
            service.kill()


@pytest.fixture(scope="module")
def as_user():
    """The command that runs another in a checkout, in a Debian with only what is required."""
    name = f"leakline-test-{uuid.uuid4().hex[:8]}"
    files = {ROOT / "docker" / "with-indexes": "/usr/local/bin/with-indexes"}
    files |= {os.environ[key]: target for key, target in SECRETS.items() if os.environ.get(key)}
    volumes = [f"--volume={file}:{target}:ro" for file, target in files.items()]
    image = os.environ.get("BASE_IMAGE") or "debian:bookworm-slim"
    docker("run", "--detach", "--init", f"--name={name}", *volumes, image, "sleep", "infinity")
    try:
        prepare = f"apt-get update && apt-get install -y --no-install-recommends {REQUIRED}"
        prepare += " && useradd --create-home me && install -d -o me /home/me/leakline"
        timed(
            f"apt-get install {REQUIRED}",
            ["docker", "exec", name, "with-indexes", "sh", "-c", prepare],
        )
        options = ["--interactive", "--user=me", "--workdir=/home/me/leakline"]
        command = ["docker", "exec", *options, name, "with-indexes"]
        archive = subprocess.check_output(["git", "archive", "HEAD"], cwd=ROOT)
        subprocess.run([*command, "tar", "-x"], input=archive, check=True)
        yield command
    finally:
        docker("rm", "--force", name)


def test_make_run_in_a_bare_debian(as_user):
    timed("make run", [*as_user, "make", "run"])
    assert_the_example_passed(timed("its result", [*as_user, "cat", "leakline-out/result.json"]))


def test_make_serve_in_a_bare_debian(as_user, tmp_path):
    command = [*as_user, "sh", "-c", "echo $$ >../pid; exec make serve"]
    with serving(command, tmp_path / "serve.log") as (service, link):
        assert "Projects" in timed("the first page", [*as_user, "python3", "-c", VISIT, link])
        subprocess.run([*as_user, "sh", "-c", "kill $(cat ../pid)"], check=True)
        service.wait(120)


def test_make_test_in_a_bare_debian(as_user):
    timed("make test, with two files of pytest's", [*as_user, "make", "test", f"ARGS={SOME_TESTS}"])
    timed("collecting all tests", [*as_user, ".venv/bin/pytest", "--collect-only", "--quiet"])
