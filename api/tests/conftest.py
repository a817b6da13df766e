import os
import shutil

import pytest
from github_support import GITHUB_TOKEN, local_github
from playwright.sync_api import sync_playwright
from service_support import DESIGN, Client, new_database, serving, tar_of

from leakline_api import postgres
from leakline_api.store.database import connect

TOKEN = "the-token-of-the-tests"


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    with postgres.private_server(tmp_path_factory.mktemp("postgres")) as server:
        yield server.url


@pytest.fixture
def database_url(postgres_url):
    """Of an empty database."""
    return new_database(postgres_url)


@pytest.fixture
def database(database_url):
    with connect(database_url) as connected:
        yield connected


@pytest.fixture(scope="session")
def stage_cache(tmp_path_factory):
    """Shared by every service of the tests, so that the design is built once."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def repositories(tmp_path_factory):
    """The folder whose repositories the service may fetch."""
    return tmp_path_factory.mktemp("repositories")


@pytest.fixture(scope="session")
def github():
    """What the service takes for GitHub."""
    with local_github() as server:
        yield server


@pytest.fixture(scope="session")
def service(tmp_path_factory, stage_cache, repositories, github):
    with serving(
        tmp_path_factory.mktemp("service") / "data",
        "--workers=2",
        "--max-upload=4",
        f"--allow-repository=file://{repositories}",
        LEAKLINE_TOKEN=TOKEN,
        LEAKLINE_CACHE=stage_cache,
        LEAKLINE_GITHUB_API_URL=github.url,
        LEAKLINE_GITHUB_TOKEN=GITHUB_TOKEN,
    ) as running:
        yield running


@pytest.fixture(scope="session")
def api(service):
    with Client(service.url, TOKEN) as client:
        yield client


@pytest.fixture
def stranger(service):
    with Client(service.url, None) as client:
        yield client


@pytest.fixture(scope="session")
def evaluated(api):
    """A finished run of the design, in the project key-add."""
    run = api.wait(api.submit("key-add", tar_of(DESIGN), commit="c0ffee12" * 5, branch="main"))
    assert (run["state"], run["status"]) == ("done", "pass"), run
    return run


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium")
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


@pytest.fixture
def tab(chromium):
    """A page that must raise no script error and break no content security policy."""
    complaints = []

    def note(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    with chromium.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", complaints.append)
        page.on("console", note)
        yield page
    assert complaints == []
