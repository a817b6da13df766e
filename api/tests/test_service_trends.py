import csv
import io
import re
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from service_support import Client
from trends_support import HOSTILE, TOKEN, History, dashboard, measured, variant

from leakline.metrics import METRICS
from leakline.result import T_LIMIT, Source
from leakline_api.app import create_app
from leakline_api.routes import export
from leakline_api.routes.rendering import render
from leakline_api.settings import Settings

SOUND = {"masked": variant(measured(), cycles=10, area_um2=100.0)}
LEAKY = {"masked": variant(measured(41.0), cycles=12, area_um2=90.0)}


@pytest.fixture(scope="module")
def site(postgres_url, tmp_path_factory):
    with dashboard(postgres_url, tmp_path_factory.mktemp("trends")) as running:
        yield running


@pytest.fixture
def client(site):
    return site[0]


@pytest.fixture
def anyone(client):
    with Client(client.url, None) as stranger:
        yield stranger


@pytest.fixture
def history(site):
    return History(site[1])


@pytest.fixture
def visit(tab, client, history):
    tab.context.set_extra_http_headers({"Authorization": f"Bearer {TOKEN}"})

    def go(page, **query):
        tab.goto(f"{client.url}{history.path}/{page}?{urlencode(query)}")
        return tab

    return go


def drawn(page, index=0):
    """A chart's element, with the traces and the layout that Plotly holds."""
    chart = page.locator("[data-chart]").nth(index)
    chart.scroll_into_view_if_needed()
    page.locator("[data-drawn=yes]").and_(chart).wait_for()
    return chart, *chart.evaluate("it => [it.data, it.layout]")


def words(response):
    main = response.text.partition("<main")[2].replace("<wbr>", "")
    return " ".join(re.sub(r"<[^>]*>", " ", main).split())


def rows(response):
    return list(csv.DictReader(io.StringIO(response.raise_for_status().text, newline="")))


@pytest.mark.parametrize("page", ["trends", "tradeoff", "compare", "export.csv", "export.json"])
def test_pages_need_sign_in_and_open_on_an_empty_project(client, anyone, history, page):
    assert anyone.get(f"{history.path}/{page}?key={history.key}").status_code == 303
    assert client.get(f"{history.path}/{page}").status_code == 200
    assert client.get(f"/projects/unknown/{page}").status_code == 404


def test_rest_takes_only_a_token_and_is_documented(client, anyone, history):
    anyone.get("/sign-in", params={"token": TOKEN})
    assert anyone.get(f"{history.path}/export.csv").status_code == 200
    documented = anyone.get("/openapi.json").json()["paths"]
    for name, kind in (("export.csv", "text/csv"), ("export.json", "json"), ("trends", "json")):
        assert anyone.get(f"/api/v1{history.path}/{name}").status_code == 401
        assert kind in client.get(f"/api/v1{history.path}/{name}").headers["Content-Type"]
        responses = documented[f"/api/v1/projects/{{project}}/{name}"]["get"]["responses"]
        assert [kind in each for each in responses["200"]["content"]] == [True]
        assert list(responses["404"]["content"]) == ["application/json"]


def test_paging_visits_each_commit_once_in_the_order_of_history(client, history):
    at = history.add(SOUND, branch="other").committed_at
    by_depth = {depth: history.add(SOUND, committed_at=at, depth=depth) for depth in (3, 1, 2)}
    ordered = [by_depth[depth].id for depth in (1, 2, 3)] + [history.add().id for _ in range(4)]
    history.add(LEAKY, current=False)

    def walk(path, way):
        while path:
            page = client.get(path).raise_for_status().json()
            yield [commit["run"] for commit in page["commits"]], page
            path = page[way]

    back = list(walk(f"/api/v1{history.path}/trends?limit=3", "older"))
    assert [runs for runs, _ in back] == [ordered[4:], ordered[1:4], ordered[:1]]
    assert [runs for runs, _ in walk(back[-1][1]["newer"], "newer")] == [ordered[1:4], ordered[4:]]


def test_a_project_without_its_default_branch_shows_every_commit(client, history):
    runs = [history.add(SOUND, branch=branch, commit=None).id for branch in (None, "dev")]
    trend = client.get(f"/api/v1{history.path}/trends").json()
    assert (trend["branch"], [commit["run"] for commit in trend["commits"]]) == (None, runs)
    assert f"Run {runs[0]}" in words(client.get(f"{history.path}/trends?view=table"))


def test_an_overlaid_commit_is_in_some_window(client, history):
    runs = [history.add(SOUND, branch=branch) for branch in ("dev", "main") * 3 + ("dev",)]
    path, seen = f"{history.path}/trends?overlay=dev&limit=2&view=table", ""
    for query in ("", f"&before={runs[3].id}"):
        seen += client.get(path + query).text
    assert all(run.commit[:8] in seen for run in runs)


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("trends?metric=area", 422, "expected one of all, leakage, cycles"),
        ("trends?limit=201", 422, "limit"),
        ("trends?variant=%00", 422, "control characters"),
        ("trends?before=1&after=1", 422, "not both"),
        ("tradeoff?x=power", 422, "x: expected one of cycles"),
        ("tradeoff?run=99999999999999999999999", 404, "no run, branch or commit"),
        ("compare?a=%25%25%25%25%25%25%25", 404, "no run, branch or commit"),
        ("compare?a=abcdef0", 422, "give more digits"),
        ("compare?a_variant=masked&b_variant=gone", 404, "has no variant"),
    ],
)
def test_bad_input_names_its_cause(client, history, query, status, cause):
    history.add(SOUND, commit="abcdef01")
    history.add(SOUND, commit="abcdef02")
    response = client.get(f"{history.path}/{query}")
    assert (response.status_code, cause in words(response).lower()) == (status, True)


def test_a_run_of_another_project_is_out_of_reach(client, site, history):
    history.add(SOUND)
    foreign = History(site[1]).add(LEAKY)
    for query in ("trends?before=", "tradeoff?run=", "compare?a=", "compare?b="):
        assert client.get(f"{history.path}/{query}{foreign.id}").status_code == 404


def test_an_export_holds_every_run_across_batches(client, history, monkeypatch):
    monkeypatch.setattr(export, "_BATCH", 2)
    two = {"plain": variant(measured(T_LIMIT, expect="leak"), measured(name="second")), **SOUND}
    runs = [history.add(SOUND), history.add(), history.add(LEAKY, branch="dev", current=False)]
    runs += [history.add({"bare": variant(cycles=1)}), history.add(two)]

    def exported(**query):
        return client.get(f"{history.path}/export.json", params=query).json()["runs"]

    assert [run["run"] for run in exported()] == [run.id for run in runs]
    assert exported()[2]["variants"]["masked"]["metrics"] == {"cycles": 12, "area_um2": 90}
    assert [run["status"] for run in exported(branch="dev")] == ["fail"]
    assert [list(run["variants"]) for run in exported(variant="plain")] == [["plain"]]
    assert exported(branch="none") == []

    table = rows(client.get(f"/api/v1{history.path}/export.csv"))
    assert set(METRICS) < set(table[0])
    assert [(r["state"], r["variant"], r["cycles"], r["test"], r["max_t"]) for r in table] == [
        ("done", "masked", "10", "first-order", "3.0"),
        ("error", "", "", "", ""),
        ("done", "masked", "12", "first-order", "41.0"),
        ("done", "bare", "1", "", ""),
        ("done", "plain", "", "first-order", "1000000.0"),
        ("done", "plain", "", "second", "3.0"),
        ("done", "masked", "10", "first-order", "3.0"),
    ]


@pytest.mark.parametrize(
    "text", [HOSTILE, "+1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r=1", "\uff1d1"]
)
def test_a_formula_stays_text_in_csv_and_a_negative_number_a_number(client, history, text):
    outcome = variant(measured(name=text), area_overhead_pct=-2.5)
    history.add({text: outcome}, branch=text, commit=text, title=text, author=text)
    (row,) = rows(client.get(f"{history.path}/export.csv"))
    cells = {row[name] for name in ("variant", "test", "branch", "commit", "title", "author")}
    assert (cells, row["area_overhead_pct"]) == ({f"'{text}"}, "-2.5")


def badge(anyone, history, **query):
    response = anyone.get(f"{history.path}/badge.svg", params={"key": history.key, **query})
    assert response.raise_for_status().headers["Content-Type"] == "image/svg+xml"
    assert "no-cache" in response.headers["Cache-Control"]
    return ElementTree.fromstring(response.text).get("aria-label").removeprefix("leakline: ")


@pytest.mark.parametrize(
    ("latest", "said"),
    [
        ({"outcomes": LEAKY}, "failing"),
        ({"state": "error"}, "error"),
        ({"state": "queued"}, "queued"),
        ({"state": "running"}, "running"),
        ({"state": "cancelled"}, "cancelled"),
        ({"outcomes": LEAKY, "variants": ["masked"], "current": False}, "failing"),
        ({"outcomes": LEAKY, "parameters": {"Masked": ["0"]}, "current": False}, "passing"),
        ({"outcomes": LEAKY, "branch": "dev"}, "passing"),
    ],
)
def test_the_badge_tells_of_the_latest_commit(anyone, history, latest, said):
    assert badge(anyone, history) == "no runs"
    history.add(SOUND)
    assert badge(anyone, history) == "passing"
    history.add(**latest)
    assert badge(anyone, history) == said


def test_no_other_pass_hides_a_failure_from_the_badge(anyone, history):
    failed = history.add(LEAKY, branch="dev")
    at = failed.committed_at
    history.add(SOUND, branch="dev", committed_at=at - timedelta(days=1))
    history.add(SOUND, branch="dev", variants=["masked"], current=False)
    history.add(SOUND, branch="dev", commit=failed.commit, committed_at=at, manifest="other.yml")
    assert badge(anyone, history, branch="dev") == "failing"
    history.add(SOUND, branch="dev")
    assert badge(anyone, history, branch="dev") == "passing"


def test_a_wrong_key_and_an_unknown_project_look_alike(anyone, site, history):
    history.add(SOUND)
    keys = ("", "wrong", "é", "%00", history.key[:-1], History(site[1]).key)
    paths = [f"{history.path}/badge.svg?key={key}" for key in keys]
    paths += [f"/projects/{name}/badge.svg?key={'0' * 32}" for name in ("unknown", "%00")]
    answers = {
        (each.status_code, each.text, *(h for h in each.headers.items() if h[0] != "date"))
        for each in map(anyone.get, paths)
    }
    ((status, image, *_),) = answers
    assert (status, "not found" in image) == (404, True)


def test_two_runs_are_found_by_id_commit_or_branch(client, history):
    old, new = history.add(SOUND, branch="dev"), history.add(LEAKY)
    for a, b in ((old.id, new.id), (old.commit[:7].upper(), new.commit), ("dev", "main")):
        page = words(client.get(f"{history.path}/compare", params={"a": a, "b": b}))
        assert "Cycles 10 12 +20.00%, worse Area 100.0 µm² 90.0 µm² -10.00%, better" in page
        assert re.search("A ✓ no leakage detected .* B ▲ leak .* sbox.sv:88 88 t &lt;= a", page)


def test_a_comparison_names_the_gate_and_what_a_probe_sees(client, history):
    source = Source(signal="top.q", gate="top.q.$3", cycle=1, t=41, sees=["top.a0", "top.a1"])
    old = history.add(SOUND)
    new = history.add({"masked": variant(measured(41.0, sources=[source]))})
    page = words(client.get(f"{history.path}/compare", params={"a": old.id, "b": new.id}))
    assert "in gate $3 of top.q A probe there sees top.a0, top.a1." in page


def test_an_older_result_is_not_shown_as_the_latest(client, history):
    history.add(SOUND)
    history.add(SOUND)
    broken = history.add(state="error")
    for query in ("tradeoff", "tradeoff?run=main", "compare", "compare?b=main"):
        page = words(client.get(f"{history.path}/{query}"))
        assert f"{broken.commit[:8]} , has no result (error)" in page
    page = words(client.get(f"{history.path}/compare?b={broken.id}"))
    assert f"Run {broken.id} has no result, as it ended in an error" in page


def test_a_comparison_shows_weaker_checks_and_the_verdict_of_the_gate(client, history):
    def with_traces(traces):
        definition = {"leakage": {"first-order": {"traces": traces, "expect": "no-leak"}}}
        return {"masked": variant(measured(), definition=definition), "same": variant(cycles=1)}

    strong = with_traces(2000) | {"gone": variant(measured())}
    history.add(strong)
    history.add(with_traces(100), base=strong)
    page = words(client.get(f"{history.path}/compare"))
    assert "B checks less than A" in page
    assert "masked ✓ pass ✗ fail" in page
    assert "leakage.first-order.traces 2000 100" in page
    assert "gone ✓ pass – absent Only in A" in page
    assert "in A and B: 1 variant same" in page


def test_each_point_of_a_sweep_shows_the_weakening_that_they_share(client, history):
    points = ("masked[Width=4]", "masked[Width=8]")
    tested = history.add(dict.fromkeys(points, variant(measured(), cycles=12)))
    untested = history.add(dict.fromkeys(points, variant(cycles=12)))
    for point in points:
        query = {"a": tested.id, "b": untested.id, "b_variant": point}
        assert "B checks less than A" in words(client.get(f"{history.path}/compare", params=query))


def test_a_superseded_run_leads_to_the_later_run_of_its_own_manifest(client, history):
    old = history.add(LEAKY, current=False)
    history.add(LEAKY, commit=old.commit, manifest="other.yml")
    later = history.add(LEAKY, commit=old.commit)
    assert f"stands for this commit: run {later.id} " in words(client.get(f"/runs/{old.id}"))


def test_a_refusal_is_a_sentence_with_one_full_stop():
    for detail in ("it is too large", "it is too large."):
        page = render("failure.html", 413, title="Too large", detail=detail)
        assert b"<p>It is too large.</p>" in page.body


def test_trends_leave_gaps_mark_leaks_and_lead_to_runs(visit, history):
    infinite = {"masked": variant(measured(T_LIMIT), area_um2=90.0)}
    runs = [history.add(each, title=HOSTILE) for each in (SOUND, None, LEAKY, infinite)]
    same = {"commit": runs[2].commit, "committed_at": runs[2].committed_at}
    history.add({"other": variant(cycles=1)}, manifest="other.yml", **same)
    history.add(SOUND, branch=HOSTILE)
    page = visit("trends", overlay=HOSTILE, variant="masked")

    _, (main, overlay), _ = drawn(page, 1)
    assert (main["x"], main["y"]) == ([0, 1, 2, 3], [10, None, 12, None])
    assert (overlay["x"], overlay["y"]) == ([4], [10])
    assert main["line"]["dash"] != overlay["line"]["dash"]

    chart, (threshold, main, _), layout = drawn(page)
    assert main["marker"]["symbol"] == ["circle", "circle", "triangle-up", "triangle-up"]
    ticks = dict(zip(layout["yaxis"]["ticktext"], layout["yaxis"]["tickvals"], strict=True))
    assert (
        main["y"][0] < threshold["y"][0] < ticks["10"] < main["y"][2] < main["y"][3] == ticks["∞"]
    )

    point = chart.locator(".point").nth(1)
    point.hover(force=True)
    tip = chart.locator(".hovertext").text_content()
    assert all(part in tip for part in (runs[2].commit[:8], HOSTILE[:30], "|t| 41.0 > 5.9"))
    with page.expect_request(f"**/runs/{runs[2].id}"):
        point.click(force=True)


def test_a_tap_names_the_commit_and_offers_its_run(chromium, client, history):
    run = history.add(LEAKY)
    signed_in = {"Authorization": f"Bearer {TOKEN}"}
    with chromium.new_context(has_touch=True, extra_http_headers=signed_in) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{client.url}{history.path}/trends?metric=leakage")
        drawn(page)[0].locator(".point").tap(force=True)
        link = page.get_by_role("link", name=f"Open {run.commit[:8]}: leak")
        assert link.get_attribute("href") == f"/runs/{run.id}"


def test_the_fronts_set_leaking_designs_apart(visit, history):
    control = measured(80.0, name="control", expect="leak", randomness="off")
    designs = {
        "plain": variant(measured(90.0, expect="leak"), cycles=10, area_um2=10.0, speedup=1),
        "broken": variant(measured(), measured(40.0, name="b"), cycles=20, area_um2=20.0),
        "untested": variant(cycles=25, area_um2=25.0),
        HOSTILE[:30]: variant(measured(), control, cycles=30, area_um2=50.0, speedup=0.3),
        "small": variant(measured(), cycles=50, area_um2=30.0, speedup=0.2),
        "beaten": variant(measured(), cycles=60, area_um2=50.0, speedup=0.1),
        "unsized": variant(measured(), cycles=5),
    }
    sweep = history.add(designs, current=False, parameters={"Width": ["1", "2"]})
    history.add(SOUND)
    page = visit("tradeoff", run=sweep.id)
    chart, (overall, protected, points), _ = drawn(page)
    assert (overall["x"], protected["x"]) == ([10], [30, 50])
    shapes = ["triangle-up-open", "triangle-up", "circle-open", "circle", "circle", "circle"]
    assert points["marker"]["symbol"] == shapes
    assert set(chart.locator(".annotation-text").all_text_contents()) == set(designs) - {"unsized"}
    assert re.search(r"unsized.*No figure for area", page.inner_text("#lacking"), re.DOTALL)

    _, (_, protected, _), _ = drawn(visit("tradeoff", run=sweep.id, x="speedup"))
    assert protected["x"] == [0.2, 0.3]


def test_hostile_names_stay_text_and_fit_a_phone(visit, tab, history):
    long = HOSTILE + "w" * 120
    for t in (3.0, 41.0):
        outcome = variant(
            measured(t, name=long), definition={long: long * int(t)}, cycles=t, cells=1
        )
        history.add({long: outcome, **SOUND}, title=long, commit=f"{t}{long}", branch=long)
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.emulate_media(color_scheme="dark")
    for name, query, plots in (
        ("trends", {}, "[data-drawn=yes]"),
        ("trends", {"view": "table"}, "table"),
        ("tradeoff", {"y": "cells"}, "[data-drawn=yes]"),
        ("compare", {}, "[data-state=drawn]"),
        ("compare", {"a_variant": "masked", "b_variant": long}, "[data-state=drawn]"),
    ):
        page = visit(name, **query)
        page.locator("[data-chart], [data-plot], table").first.scroll_into_view_if_needed()
        page.locator(plots).first.wait_for(state="attached")
        assert HOSTILE in page.inner_text("main")
        assert page.locator("main img, main script, a[href='/x']").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, (name, query)


def test_the_benchmark_can_ask_for_every_route(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    from dashboard_requests import requests

    app = create_app(None, None, Settings(tmp_path))
    routes = {request.route for request in requests(app, 100, "key")}
    assert {"/", "/runs/{id}", "/projects/{project}/trends"} < routes

    app.get("/new/{thing}")(lambda thing: thing)
    with pytest.raises(LookupError, match="needs a value for thing"):
        list(requests(app, 100, "key"))
