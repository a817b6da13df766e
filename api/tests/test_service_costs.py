"""Area, timing and power in the database, the exports and the dashboard's pages."""

import csv
import io
import json
import re

import pytest
from cost_support import SIZES, VIEWS, costed, extended
from test_report_costs import BOXED, MISSED, hostile, words
from trends_support import History, dashboard

from leakline.metrics import LONGEST_PART, METRICS

GROWN = SIZES | {"u_cpu.u_alu": 330, "u_cpu.u_alu.u_aes": 50}


@pytest.fixture(scope="module")
def site(postgres_url, tmp_path_factory):
    with dashboard(postgres_url, tmp_path_factory.mktemp("costs")) as running:
        yield running


@pytest.fixture(scope="module")
def pages(site):
    """Reads a page of a project whose second commit grew its ALU. ``RUN`` is that commit's."""
    client, history = site[0], History(site[1])
    history.add(extended().variants)
    run = history.add(extended(sizes=GROWN).variants, base=extended().variants)

    def read(path):
        response = client.get(path.replace("RUN", f"/runs/{run.id}").replace("~", history.path))
        assert response.status_code == 200, response.text
        return response.text

    return read


def test_a_variants_page_has_its_costs_and_the_modules_that_moved(pages):
    assert "misses a clock" in pages("RUN")
    page = pages("RUN/variant?name=it")
    tiles = re.search(r'<dl class="tiles">.*?</dl>', page, re.S)[0]
    assert len(re.findall("<dt>", tiles)) == 6
    for phrase in (
        MISSED,
        BOXED,
        "u_cpu.u_alu 330.0 +30.0 +10.0%",
        "Power (slow) 2.730 mW 2.808 mW",
    ):
        assert phrase in words(page)
    assert "Plot: Area treemap" in page


def test_a_comparison_names_the_modules_that_moved(pages):
    assert "Most in u_cpu.u_alu" in words(pages("~/compare"))
    assert "Static power" not in pages("~/compare")
    alone = words(pages("~/compare?b_variant=it"))
    assert "Power (slow) 2.730 mW 2.808 mW +2.86%, worse" in alone
    assert "u_cpu.u_alu 330.0 +30.0 +10.0%" in alone
    assert "u_cpu.u_alu.u_aes 50.0 +50.0 new" in words(
        pages("~/compare?a_variant=plain&b_variant=it")
    )


def test_trends_start_with_a_few_metrics_and_lead_to_each_of_the_others(pages):
    def titles(query):
        return re.findall("<h2>(.*?)</h2>", pages(f"~/trends?{query}"))

    assert titles("") == ["Cycles", "Speedup", "Area", "Area overhead", "Critical path", "Energy"]
    assert "Static power" in titles("metric=all")
    assert "metric=power_mw%40slow" in pages("~/trends")
    assert titles("metric=cycles@key_schedule") == ["Cycles (key_schedule)"]
    assert "2.808 mW" in pages("~/trends?metric=power_mw@slow&view=table")


def test_the_trade_off_takes_a_view_or_any_module_for_an_axis(pages):
    page = pages("~/tradeoff?x=power_mw@slow&y=area_um2@u_cpu.u_alu")
    assert "Area (u_cpu.u_alu) against power (slow)" in page
    assert "2.808 mW 380.0 µm²" in words(page)
    assert "against LUTs" in pages("~/tradeoff?x=luts")


def test_csv_columns_keep_their_places_and_the_new_ones_follow(pages):
    reader = csv.DictReader(io.StringIO(pages("~/export.csv")))
    assert ",".join(reader.fieldnames).startswith(
        "run,commit,branch,committed_at,title,author,current,state,status,variant,variant_status,"
        "cycles,speedup,code_bytes,area_um2,area_overhead_pct,cells,flip_flops,critical_path_ns,"
        "test,verdict,expect,waived,timing_leak,traces,max_t,threshold,other_metrics,instructions,"
        "time_us,data_bytes,area_ge,luts,fpga_flip_flops,slack_ns,max_mhz,power_mw,internal_mw,"
        "switching_mw,static_mw,energy_nj,energy_ratio,speedup_in"
    )
    assert METRICS.keys() <= set(reader.fieldnames)
    *_, last = reader
    assert (last["luts"], last["power_mw"], last["test"]) == ("310", "1.188", "")
    assert json.loads(last["other_metrics"])["slack_ns@slow"] == -1


def test_the_longest_name_is_stored_and_has_a_trend(site):
    client, history = site[0], History(site[1])
    module = "".join(chr(0x20000 + 97 * n) for n in range(LONGEST_PART))
    name = f"flip_flops@{module}"
    history.add(costed({"budgets": {name: 9}}, sizes={"": 1, module: 100}).variants)
    [commit] = client.get(f"/api/v1{history.path}/trends").json()["commits"]
    assert commit["variants"]["it"]["metrics"][name] == 2
    assert "Unchanged" in client.get(f"{history.path}/trends", params={"metric": name}).text


def test_the_names_of_a_design_stay_text_on_every_page(site):
    client, history = site[0], History(site[1])
    base = costed({"ppa": {"views": VIEWS}}, region="<b>").variants
    history.add(base)
    run = history.add(hostile().variants, base=base)
    tabs = ("compare", "compare?b_variant=it", "trends", "tradeoff?x=cycles@<b>")
    for path in (f"/runs/{run.id}/variant?name=it", *(f"{history.path}/{tab}" for tab in tabs)):
        page = client.get(path).text
        assert "&lt;b&gt;" in page, path
        assert "<b>" not in page
