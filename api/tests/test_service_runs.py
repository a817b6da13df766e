"""Sweeps, repeats, cancelling, logs and projects, over REST."""

import pytest
from service_support import DESIGN, ENDLESS, is_alive, is_tracing, tar_of, until, zip_of


def test_the_same_files_packed_again_are_not_run_twice(api, evaluated):
    same = {"commit": evaluated["commit"], "branch": "main"}
    wrapped = zip_of({f"key-add-main/{name}": content for name, content in DESIGN.items()})
    response = api.post_archive("key-add", wrapped, **same)
    assert (response.status_code, response.json()) == (202, api.run(evaluated))
    assert response.headers["Location"] == f"/api/v1/runs/{evaluated['id']}"


def test_a_pattern_chooses_among_repeated_variants(api, evaluated):
    repeated = b'  "copy-${of}": {for_each: {of: [plain, masked]}, extends: ["${of}"]}\n'
    archive = tar_of(DESIGN | {"leakline.yml": DESIGN["leakline.yml"] + repeated})
    run = api.wait(api.submit("repeated", archive, variants="copy-*"))
    assert {name: it["definition"] for name, it in run["result"]["variants"].items()} == {
        f"copy-{name}": it["definition"] for name, it in evaluated["result"]["variants"].items()
    }


def test_one_call_sweeps_a_variant(api, evaluated):
    sweep = {"variants": "masked", "parameters": "leakage.first-order.traces=1000,1500"}
    run = api.wait(api.submit("swept", tar_of(DESIGN), **sweep))
    assert (run["status"], run["parameters"]) == (
        "pass",
        {"leakage.first-order.traces": ["1000", "1500"]},
    )
    assert {name: v["leakage"][0]["traces"] for name, v in run["result"]["variants"].items()} == {
        "masked[leakage.first-order.traces=1000]": 1000,
        "masked[leakage.first-order.traces=1500]": 1500,
    }


@pytest.mark.parametrize(
    "parameters", ["Width", "=4", "Width=", "Width=2..1", f"W={','.join(map(str, range(300)))}"]
)
def test_a_bad_sweep_is_refused_at_once(api, parameters):
    response = api.post_archive("refused", tar_of(DESIGN), parameters=parameters)
    assert (response.status_code, response.json()["detail"][:11]) == (422, "parameters:")


def test_cancelling_stops_the_simulators_and_a_rerun_is_a_new_run(api, service, evaluated):
    def simulators():
        return [p for p in service.descendants() if is_alive(p) and p.name() == "simulator"]

    run = api.wait(api.submit("cancelled", tar_of(ENDLESS), variants="masked"), is_tracing)
    assert api.post(f"/api/v1/runs/{run['id']}/rerun").status_code == 409
    cancelled = api.post(f"/api/v1/runs/{run['id']}/cancel").json()
    assert (cancelled["state"], cancelled["status"]) == ("cancelled", None)
    until(lambda: not simulators(), "the simulators to end")

    again = api.post(f"/api/v1/runs/{run['id']}/rerun")
    assert again.headers["Location"] == f"/api/v1/runs/{again.json()['id']}"
    assert (again.status_code, again.json()["trigger"]) == (202, "rerun")
    api.post(f"{again.headers['Location']}/cancel").raise_for_status()
    assert api.run(run)["state"] == "cancelled"
    assert api.post(f"/api/v1/runs/{evaluated['id']}/cancel").status_code == 409


def test_the_log_has_what_a_tool_said_and_is_paged(api):
    broken = DESIGN | {"key_add.v": b"module plain_key_add; assign = <b>; endmodule"}
    run = api.wait(api.submit("logged", tar_of(broken), variants="plain"))
    path = f"/api/v1/runs/{run['id']}/log"
    lines = api.get(path).json()["lines"]
    assert [line["number"] for line in lines] == list(range(1, len(lines) + 1))
    assert any(line["step"] == "verilate" and "assign = <b>" in line["text"] for line in lines)
    assert api.get(path, params={"after": 1, "limit": 2}).json()["lines"] == lines[1:3]


def test_a_project_is_connected_and_keeps_what_is_left_out(api):
    path = "/api/v1/projects/connected"
    made = api.put(path, json={"repository": "https://github.com/acme/aes.git"}).json()
    assert (made["github"], made["default_branch"], made["forks"]) == ("acme/aes", "main", False)
    assert len(made["webhook_secret"]) == 32
    assert api.put(path, json={"manifest": "hw/a.yml"}).json() == made | {"manifest": "hw/a.yml"}
    assert api.put(path, json={"github": None}).json()["github"] is None
    assert api.put(path, json={"repository": "file:///elsewhere"}).status_code == 422
    assert api.put(path, json={"github": "acme/.."}).json() == {
        "detail": "github: expected owner/name"
    }


def test_projects_are_paged_without_their_secrets(api):
    for name in ("paged-1", "paged-2"):
        api.put(f"/api/v1/projects/{name}").raise_for_status()
    first = api.get("/api/v1/projects", params={"limit": 1}).json()
    listed = first["projects"] + api.get(first["next"]).json()["projects"]
    assert [project["name"] for project in listed] == ["paged-2", "paged-1"]
    assert "webhook_secret" not in listed[0]
