"""Results from Spike in the exports and on the dashboard's pages."""

import csv
import io

import pytest
from test_report_costs import words
from trends_support import History, dashboard, variant

from leakline.performance.results import FunctionCount, PerformanceResult, Region


def counted(instructions):
    functions = [
        FunctionCount(name="keccak<x>", instructions=0.75 * instructions, share=0.75),
    ]
    window = Region(name="window", calls=1, instructions=instructions, functions=functions)
    region = window.model_copy(update={"name": "sign", "instruction_speedup": 2.5})
    made = variant(definition={"spike": {}}, instructions=instructions, speedup=3, code_bytes=9)
    performance = PerformanceResult(window=window, regions=[region], runs=2)
    return made.model_copy(update={"performance": performance, "baseline": "plain"})


@pytest.fixture(scope="module")
def pages(postgres_url, tmp_path_factory):
    """One variant moves from RTL to Spike in the second commit, whose run is ``RUN``."""
    timed = variant(definition={"top": "cpu"}, cycles=100, speedup=2, code_bytes=8)
    with dashboard(postgres_url, tmp_path_factory.mktemp("spike")) as (client, store):
        history, first = History(store), {"rtl": timed, "moved": timed, "it": counted(8000)}
        history.add(first)
        run = history.add(first | {"moved": counted(8000), "it": counted(4000)}, base=first)

        def read(path):
            address = path.replace("RUN", f"/runs/{run.id}").replace("~", history.path)
            response = client.get(address)
            assert response.status_code == 200, response.text
            return response.text

        yield read


@pytest.mark.parametrize(
    ("path", "phrases"),
    [
        ("RUN", ["3.00× in instructions", "4,000", "Spike counts instructions, not cycles"]),
        (
            "RUN/variant?name=it",
            [
                "Speedup in instructions 3.00×",
                "Instructions 4,000 \N{MINUS SIGN}50.0%",
                "Instructions by function in sign",
                "keccak<x> 3,000 75.0% (others) 1,000 25.0%",
                "sign 1 4,000 100.0% 2.50×",
                "on Spike in one run, not cycles",
                "Leakage, area, timing and power were not assessed",
            ],
        ),
        ("~", ["instructions \N{MINUS SIGN}50.0%"]),
        (
            "~/trends",
            ["Instructions", "In cycles for some commits, and in instructions for others"],
        ),
        ("~/compare?b_variant=moved", ["Speedup in cycles, then in instructions"]),
        ("~/tradeoff?x=speedup&y=code_bytes", ["The firmware ran on Spike"]),
    ],
)
def test_pages_say_what_is_counted(pages, path, phrases):
    text = words(pages(path))
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_exports_say_what_a_speedup_is_in(pages):
    *_, rtl, moved, _ = csv.DictReader(io.StringIO(pages("~/export.csv")))
    assert (rtl["speedup_in"], moved["speedup_in"], moved["cycles"]) == (
        "cycles",
        "instructions",
        "",
    )
    assert '"speedup_in":"instructions"' in pages("~/export.json")
