"""The dashboard in Chromium, on a service without workers whose runs the tests write themselves."""

import itertools
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from service_support import DESIGN, Client, free_port, new_database, serving, tar_of

from leakline.comparison import compare, next_standard
from leakline.progress import Line
from leakline.result import Result
from leakline_api.routes import changes
from leakline_api.store import history, logs, projects, results
from leakline_api.store.database import connect
from leakline_api.store.models import Announcement, Run

HOSTILE = "\"'><img src=x onerror=alert(1)></textarea></script>{{7*7}}/../?#&" + "W" * 120
GUILTY = "q0 <= data0 ^ data1;"
START = datetime(2024, 1, 1, tzinfo=UTC)


def variant(leak=False, area=100.0, tested=True, words=None):
    source = {"signal": words or "top.q0", "cycle": 1, "t": 40, "line": 14}
    source |= {"file": words or "rtl/key add.v", "text": words or GUILTY}
    name = words or "first-order"
    test = {"name": name, "verdict": "no-leak", "traces": 2000, "max_t": 1.0, "threshold": 5.0}
    if leak:
        test |= {"verdict": "leak", "max_t": 40.0, "sources": [source]}
    test["t_trace"] = {"design": [0.5, test["max_t"]], "strongest": [0.5, test["max_t"]]}
    return {
        "status": "fail" if leak else "pass",
        "metrics": {"cycles": 3, "area_um2": area},
        "leakage": [test] if tested else [],
    }


def result(**variants):
    return Result.model_validate({"project": "p", "seed": 1, "variants": variants})


class Stage:
    def __init__(self, api, database):
        self.api, self.database, self._numbers = api, database, itertools.count(1)

    def project(self, name, **settings):
        with self.database.begin() as session:
            project = projects.find_or_create(session, name)
            for key, value in settings.items():
                setattr(project, key, value)

    def run(self, project, head=None, base=None, **columns):
        """A finished run with the result ``head``, or else one that another service is running."""
        number = next(self._numbers)
        given = {
            "repository": "https://git.invalid/design",
            "commit": f"{number:04x}" * 10,
            "branch": "main",
            "manifest": "leakline.yml",
            "variants": [],
            "committed_at": START + timedelta(minutes=number),
            "state": "running",
            "lease_expires_at": datetime.now(UTC) + timedelta(days=1),
        }
        if head is not None:
            before = base and results.result_of(base)
            comparison = compare(head, before)
            given |= {"state": "done", "lease_expires_at": None, "status": comparison.status}
            given |= {"result": results.document(head), "comparison": results.document(comparison)}
            given["summary"] = comparison.open[0].message if comparison.open else "Held"
            given["awaits_acceptance"] = any(objection.id for objection in comparison.open)
            if before:
                given["standard"] = results.document(next_standard(None, before))
                given |= {"base_run_id": base.id, "base_commit": base.commit}
                given["base_reason"] = "parent"
        with self.database.begin() as session:
            run = Run(project=projects.find_or_create(session, project), **given | columns)
            session.add(run)
        return run

    def log(self, run, texts, words="masked"):
        with self.database.begin() as session:
            logs.append(session, run.id, [(START, Line(words, words, text)) for text in texts])

    def change(self, run, **columns):
        with self.database.begin() as session:
            stored = session.get(Run, run.id)
            for key, value in columns.items():
                setattr(stored, key, value)

    def visit(self, tab, path):
        tab.goto(f"{self.api.url}/sign-in?token=t&next={path}")


@pytest.fixture(scope="module")
def stage(postgres_url, tmp_path_factory):
    url = new_database(postgres_url)
    with (
        connect(url) as database,
        serving(
            tmp_path_factory.mktemp("dashboard") / "data",
            f"--scheduler-listen=127.0.0.1:{free_port()}",
            "--max-upload=1",
            DATABASE_URL=url.set(drivername="postgres").render_as_string(hide_password=False),
            LEAKLINE_TOKEN="t",
        ) as service,
        Client(service.url, "t") as api,
    ):
        yield Stage(api, database)


@pytest.fixture
def plain_tab(chromium):
    with chromium.new_context(java_script_enabled=False) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()


def notes(head, base):
    cells = changes.cells(compare(head, base))
    return {name: [note.text for note in cell.notes] for name, cell in cells.items()}


def test_a_cell_says_what_changed():
    sound, leaking = variant(), variant(leak=True)
    base = result(same=sound, broken=sound, old=leaking, mended=leaking, grown=sound, gone=sound)
    head = result(
        same=sound, broken=leaking, old=leaking, mended=sound, grown=variant(area=102.1), new=sound
    )
    assert notes(head, base) == {
        "same": [],
        "broken": ["new leak"],
        "old": ["leak"],
        "mended": ["mended"],
        "grown": ["area +2.1%"],
        "new": ["added"],
        "gone": ["removed"],
    }


def test_every_point_of_a_sweep_says_why_it_fails():
    points = ("a[Width=4]", "a[Width=8]")
    base = result(**dict.fromkeys(points, variant()))
    head = result(**dict.fromkeys(points, variant() | {"metrics": {"cycles": 3}}))
    assert [each.status for each in compare(head, base).variants.values()] == ["fail", "fail"]
    assert notes(head, base) == {point: ["metric missing"] for point in points}


def test_deleting_the_test_of_a_leak_does_not_mend_it():
    head, base = result(a=variant(tested=False)), result(a=variant(leak=True))
    assert notes(head, base) == {"a": ["weaker check"]}
    assert changes.cells(compare(head))["a"].standing.text == "leakage not assessed"


def test_a_broken_commit_leads_to_its_guilty_line(stage, tab):
    stage.project("story", github="acme/story")
    sound = stage.run("story", result(masked=variant()), title="Mask it")
    broken = stage.run("story", result(masked=variant(leak=True, area=90)), sound, title="Shrink")
    stage.run("story", result(masked=variant()), broken, title="Mend it")
    stage.visit(tab, "/projects/story")
    assert [cell.split() for cell in tab.locator(".matrix td").all_inner_texts()] == [
        ["✓", "pass", "mended", "area", "+11.1%"],
        ["✗", "fail", "new", "leak", "area", "\N{MINUS SIGN}10.0%"],
        ["✓", "pass", "no", "leakage", "detected"],
    ]

    tab.get_by_role("link", name="Shrink").click()
    assert GUILTY in tab.locator("#verdict").inner_text()
    assert tab.get_by_role("link", name="on GitHub").get_attribute("href") == (
        f"https://github.com/acme/story/blob/{broken.commit}/rtl/key%20add.v#L14"
    )
    tab.get_by_role("link", name=f"parent {sound.commit[:8]}").click()
    tab.get_by_text("There is no base commit to compare with").wait_for()


def test_paging_shows_each_commit_once_in_the_order_of_history(stage):
    # One time for all, as after a rebase, and submitted in another order.
    depths = [(7 * n) % 45 for n in range(45)]
    made = {d: stage.run("long", committed_at=START, depth=d, branch=f"b{d % 2}") for d in depths}
    hidden = stage.run("long", current=False, branch="main")

    def listed(path):
        page = stage.api.get(path).raise_for_status().text
        older = re.search(r'href="([^"]+)" rel="next"', page)
        found = [int(number) for number in re.findall(r'id="run-(\d+)"', page)]
        return found + (listed(older[1].replace("&amp;", "&")) if older else [])

    assert listed("/projects/long") == [made[depth].id for depth in range(44, -1, -1)]
    assert listed("/projects/long?branch=b0") == [made[depth].id for depth in range(44, -1, -2)]
    assert listed(f"/projects/long?commit={made[3].commit[:7]}") == [made[3].id]
    assert listed("/projects/long/runs") == [hidden.id, *(made[d].id for d in reversed(depths))]
    with stage.database() as session:
        assert history.branches(session, hidden.project) == ["main", "b0", "b1"]


def test_a_live_run_keeps_the_readers_place_and_ends_in_its_verdict(stage, tab):
    step = {"variant": "a", "step": "t", "state": "running", "done": 1, "total": 9, "message": ""}
    run = stage.run("live", progress=[step])
    stage.log(run, [f"line {n}" for n in range(1, 101)])
    stage.visit(tab, f"/runs/{run.id}")
    log = tab.get_by_role("region", name="Log")
    log.get_by_text("line 20", exact=True).select_text()
    place = log.evaluate("box => box.scrollTop")

    stage.log(run, [f"line {n}" for n in range(101, 451)])
    stage.change(run, progress=[step | {"done": 5}])
    tab.locator("progress[value='5']").wait_for()
    done = stage.run("elsewhere", result(a=variant()))
    stage.change(run, state="done", status="pass", result=done.result, comparison=done.comparison)
    tab.get_by_role("heading", name="Passed").wait_for()
    tab.locator("#live:not([data-live])").wait_for()

    assert log.locator("samp").all_inner_texts() == [f"line {n}" for n in range(1, 451)]
    assert tab.evaluate("getSelection().toString()") == "line 20"
    assert log.evaluate("box => box.scrollTop") == place
    assert len(stage.api.get(f"/runs/{run.id}/log.txt").text.splitlines()) == 450


def test_a_weaker_check_is_accepted_one_by_one_with_a_reason(stage, plain_tab):
    tab, untested = plain_tab, variant(tested=False)
    base = stage.run("weak", result(a=variant(), b=variant()))
    run = stage.run("weak", result(a=untested, b=untested), base)
    refused = stage.api.post(f"/runs/{run.id}/accept", data={"reason": "Nothing is ticked"})
    assert refused.status_code == 422
    assert 'value="Nothing is ticked"' in refused.text

    stage.visit(tab, f"/runs/{run.id}")
    tab.get_by_role("checkbox").last.uncheck()
    for reason, verdict in ((HOSTILE, "Failed: 1 weakened check"), ("Moved", "Passed")):
        tab.get_by_label("Reason for accepting").fill(reason)
        tab.keyboard.press("Enter")
        tab.get_by_role("heading", name=verdict).wait_for()
        assert reason in tab.locator("#verdict").inner_text()
    assert tab.get_by_text("Accepted by administrator").count() == 2


def test_a_project_is_made_and_a_run_submitted_cancelled_and_repeated(stage, plain_tab):
    tab = plain_tab
    stage.visit(tab, "/new")
    tab.get_by_label("Name", exact=True).fill("forms")
    tab.get_by_label("Repository").fill(HOSTILE)
    tab.get_by_role("button", name="Create project").click()
    assert "Expected an https address" in tab.locator("#repository-hint").inner_text()
    assert tab.get_by_label("Repository").input_value() == HOSTILE
    tab.get_by_label("Repository").fill("https://git.invalid/forms")
    tab.get_by_role("button", name="Create project").click()
    assert tab.get_by_label("Payload URL").input_value().endswith("/api/v1/projects/forms/github")

    tab.get_by_label("Default branch").fill("trunk")
    tab.get_by_role("button", name="Save").click()
    with stage.database() as session:
        project = projects.find(session, "forms")
    assert (project.repository, project.default_branch) == ("https://git.invalid/forms", "trunk")
    assert project.badge_key in tab.get_by_label("Markdown").input_value()

    tab.get_by_role("link", name="Submit").click()
    tab.get_by_label("Upload an archive").check()
    tab.get_by_label("Parameters").fill(HOSTILE)
    tab.get_by_label("Variants").fill("masked")
    tab.get_by_role("button", name="Start the run").click()
    assert tab.locator("[aria-invalid]").evaluate_all("all => all.map(it => it.id)") == [
        "archive",
        "parameters",
    ]
    assert tab.get_by_label("Parameters").input_value() == HOSTILE
    tab.get_by_label("Parameters").fill("A=1,2\nB=3")
    archive = {"name": "a.tgz", "mimeType": "application/gzip", "buffer": tar_of(DESIGN)}
    tab.get_by_label("Archive", exact=True).set_input_files(archive)
    tab.get_by_role("button", name="Start the run").click()
    first = tab.url
    with stage.database() as session:
        run = session.get(Run, int(first.rpartition("/")[2]))
    assert (run.variants, run.parameters) == (["masked"], {"A": ["1", "2"], "B": ["3"]})

    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("heading", name="Cancelled").wait_for()
    tab.get_by_role("button", name="Rerun").click()
    tab.get_by_text("Waiting for a worker").wait_for()
    assert tab.url != first


def test_a_refused_form_says_why(stage):
    run = stage.run("refusals", result(a=variant()))
    submit = "/projects/refusals/submit"
    for path, given, status, why in [
        ("/new", {"data": {"name": "refusals"}}, 422, "a project of this name already"),
        ("/new", {"data": {"name": "a/b\0"}}, 422, "Expected up to 100 letters"),
        (submit, {"data": {"source": "repository", "commit": "1"}}, 422, "a full commit hash"),
        (submit, {"files": {"archive": b"plain text"}}, 422, "zip"),
        (submit, {"files": {"archive": bytes(3 << 20)}}, 413, "larger than"),
        ("/projects/none/settings", {"data": {"manifest": "a"}}, 404, "no project"),
        (f"/runs/{run.id}/cancel", {}, 409, "has ended already"),
    ]:
        response = stage.api.post(path, **given)
        assert (response.status_code, why in response.text) == (status, True), why


def test_signing_in_after_pressing_a_button_leads_back_to_the_run(stage):
    with Client(stage.api.url, None) as stranger:
        sign_in = stranger.post("/runs/7/cancel").headers["Location"]
        assert stranger.get(f"{sign_in}&token=t").headers["Location"] == "/runs/7"


def test_no_form_can_be_sent_from_another_site(stage, tab):
    run = stage.run("guarded")
    paths = ["/new", "/sign-in", "/sign-out", "/projects/guarded/settings"]
    paths += ["/projects/guarded/submit"]
    paths += [f"/runs/{run.id}/{action}" for action in ("cancel", "rerun", "accept")]
    for path, origin in itertools.product(paths, ("null", "http://other.invalid")):
        assert stage.api.post(path, headers={"Origin": origin}).status_code == 403, path
    assert stage.api.post("/new", headers={"Origin": stage.api.url}).status_code == 422

    # To another port of the same host, the cookie's SameSite is no barrier.
    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            action = f"{stage.api.url}/runs/{run.id}/cancel"
            self.wfile.write(f'<form method="post" action="{action}"><button>Go'.encode())

    stage.visit(tab, "/")
    with HTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        tab.goto(f"http://127.0.0.1:{server.server_port}")
        tab.get_by_role("button").click()
        tab.get_by_text("sent from another site").wait_for()
        server.shutdown()
    assert stage.api.run({"id": run.id})["state"] == "running"


@pytest.mark.parametrize("count", [2, 20])
def test_hostile_text_stays_text_and_every_page_fits_a_phone(stage, tab, count):
    name = f"hostile{count}".ljust(100, "w")
    stage.project(name, repository=HOSTILE, default_branch=HOSTILE, manifest=HOSTILE)
    said = dict.fromkeys(("title", "author", "branch", "commit", "manifest", "repository"), HOSTILE)
    others = {f"v{n}": variant() for n in range(count - 1)}
    base = stage.run(name, result(**others, **{HOSTILE: variant(words=HOSTILE)}), **said)
    head = result(**others, **{HOSTILE: variant(leak=True, words=HOSTILE)})
    step = {"variant": HOSTILE, "step": HOSTILE, "state": "failed", "total": 0, "message": HOSTILE}
    runs = [
        stage.run(name, state="error", error=HOSTILE, lease_expires_at=None, **said),
        stage.run(name, progress=[step], variants=[HOSTILE], parameters={"A": [HOSTILE]}, **said),
        stage.run(name, head, base, **said),
    ]
    stage.log(runs[1], [HOSTILE], HOSTILE)
    with stage.database.begin() as session:
        session.add(Announcement(run_id=runs[0].id, error=HOSTILE))

    def check():
        assert "onerror=alert(1)></textarea>" in tab.locator("body").text_content(), tab.url
        assert tab.locator("[onerror]").count() == 0, tab.url
        assert tab.evaluate("document.documentElement.scrollWidth") == 375, tab.url

    tab.set_viewport_size({"width": 375, "height": 740})
    pages = [f"/projects/{name}{page}" for page in ("", "/runs", "/submit", "/settings")]
    for path in ("/", *pages, *(f"/runs/{run.id}" for run in runs)):
        stage.visit(tab, path)
        check()
    tab.get_by_role("link", name="in full").click()
    tab.locator(".ll-plot[data-state=drawn]").first.wait_for()
    check()
    assert "Posting to GitHub failed" in stage.api.get(f"/runs/{runs[0].id}").text
