import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from service_support import DESIGN, Link, commit_files, git, tar_of, zip_of

from leakline.errors import InputError
from leakline.result import Result
from leakline_api import repositories
from leakline_api.settings import Settings
from leakline_api.submission import RepositorySubmission

NO_MANIFEST = tar_of({"README.md": b"Nothing here."})
HASH = "a" * 40


def test_a_posted_design_is_evaluated(evaluated):
    plain, masked = Result.model_validate(evaluated["result"]).variants.values()
    assert [plain.leakage[0].verdict, masked.leakage[0].verdict] == ["leak", "no-leak"]
    assert masked.metrics["speedup"] < 1
    assert masked.metrics["area_um2"] > plain.metrics["area_um2"] > 0
    assert {step["variant"] for step in evaluated["progress"]} >= {"plain", "masked"}
    assert {step["state"] for step in evaluated["progress"]} <= {"done", "cached"}
    assert (evaluated["branch"], evaluated["attempt"]) == ("main", 1)


def test_a_design_gets_every_cost_and_is_held_to_a_budget_on_one_view(api, evaluated):
    """The one run of the service that pays for the FPGA and for power."""
    manifest = DESIGN["leakline.yml"].replace(
        b"ppa: {skip_fpga: true, skip_power: true}",
        b"ppa: {views: {slow: {mhz: 100}, wild: {mhz: 50000}}}\n    budgets: {slack_ns@wild: 0}",
    )
    archive = tar_of(DESIGN | {"leakline.yml": manifest})
    run = api.wait(api.submit("costs", archive, variants="plain"))
    [objection] = run["comparison"]["objections"]
    assert (objection["kind"], objection["subject"]) == ("budget", "slack_ns@wild")
    values = api.history("costs")["runs"][0]["outcomes"]["plain"]["metrics"]
    assert values["power_mw@wild"] > values["power_mw@slow"] == values["power_mw"] > 0
    assert values["fpga_flip_flops"] == values["flip_flops"] == 8
    assert "is missed in wild" in api.get(f"{run['page']}/variant?name=plain").text


def test_the_history_has_the_figures_of_the_result(api, evaluated):
    (listed,) = api.history("key-add", commit="c0ffee1")["runs"]
    for name, variant in evaluated["result"]["variants"].items():
        outcome = listed["outcomes"][name]
        assert outcome["metrics"] == variant["metrics"]
        assert outcome["leakage"][0].items() <= variant["leakage"][0].items()


def test_a_zip_with_a_top_folder_a_manifest_path_and_one_variant(api, evaluated):
    archive = zip_of({f"design-main/hw/{name}": content for name, content in DESIGN.items()})
    response = api.post_archive("zipped", archive, manifest="hw/leakline.yml", variants="plain")
    assert response.status_code == 202
    assert response.headers["Location"] == f"/api/v1/runs/{response.json()['id']}"
    variants = api.wait(response.json())["result"]["variants"]
    assert list(variants) == ["plain"]
    assert variants["plain"]["metrics"] == evaluated["result"]["variants"]["plain"]["metrics"]


def test_a_repository_is_fetched_at_its_commit(api, evaluated, repositories):
    commit = commit_files(repositories / "design", DESIGN)
    body = {"repository": f"file://{repositories}/design", "commit": commit, "base": HASH}
    known = api.post("/api/v1/projects/fetched/runs", json=body).json()
    unknown = api.post("/api/v1/projects/fetched/runs", json=body | {"commit": HASH}).json()
    run = api.wait(known)
    assert (run["status"], run["commit"], run["base"]) == ("pass", commit, HASH)
    assert f"has no commit {HASH}" in api.wait(unknown)["error"]


def test_the_commit_comes_from_the_archive_unless_it_is_given(api, tmp_path):
    commit = commit_files(tmp_path / "design", {"README.md": b""})
    archive = git(tmp_path / "design", "archive", "HEAD")
    assert api.submit("commits", archive, commit="")["commit"] == commit
    assert api.submit("commits", archive, commit="v1.0")["commit"] == "v1.0"


def test_a_missing_manifest_is_an_error_that_names_the_others(api):
    run = api.wait(api.submit("errors", tar_of({"hw/aes/leakline.yml": b"", "README.md": b""})))
    assert (run["state"], run["status"], run["result"]) == ("error", None, None)
    assert run["error"] == (
        'The archive has no manifest at "leakline.yml".\n'
        'Set "manifest" to one of: hw/aes/leakline.yml.'
    )


def test_a_bad_manifest_is_an_error_with_its_line(api):
    manifest = DESIGN["leakline.yml"].replace(b"variants:", b"varaints:")
    run = api.wait(api.submit("errors", tar_of(DESIGN | {"leakline.yml": manifest})))
    assert run["state"] == "error"
    assert run["error"].startswith("leakline.yml:3")
    assert 'Did you mean "variants"?' in run["error"]


def test_a_broken_variant_keeps_the_others_and_names_no_folder_of_the_service(api, evaluated):
    manifest = DESIGN["leakline.yml"].replace(b"{data0: data.0", b"{dta0: data.0")
    run = api.wait(api.submit("errors", tar_of(DESIGN | {"leakline.yml": manifest})))
    assert (run["state"], run["status"]) == ("done", "error")
    assert [variant["status"] for variant in run["result"]["variants"].values()] == [
        "pass",
        "error",
    ]
    assert "unpacked-archives" not in json.dumps(run)


def test_a_manifest_may_not_leave_its_archive(api, tmp_path):
    (tmp_path / "key_add.v").write_bytes(DESIGN["key_add.v"])
    manifest = DESIGN["leakline.yml"].replace(b"key_add.v", bytes(tmp_path / "key_add.v"))
    run = api.wait(api.submit("errors", tar_of({"leakline.yml": manifest})))
    assert "error" in (run["state"], run["status"])


def test_simultaneous_submissions_all_end_and_are_paged(api):
    def submit(number):
        return api.submit("busy", NO_MANIFEST, branch=f"b&{number % 2}", commit=f"c{number}")

    with ThreadPoolExecutor(12) as pool:
        posted = list(pool.map(submit, range(12)))
    assert {api.wait(run)["attempt"] for run in posted} == {1}

    pages = [api.history("busy", branch="b&0", limit=4)]
    pages.append(api.get(pages[0]["next"]).json())
    assert pages[1]["next"] is None
    expected = sorted((run["id"] for run in posted[::2]), reverse=True)
    assert [run["id"] for page in pages for run in page["runs"]] == expected
    assert [run["id"] for run in api.history("busy", commit="c1")["runs"]] == [posted[1]["id"]]
    assert api.history("busy", commit="%" * 7)["runs"] == []


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic eDp5", b"Bearer \xff"])
def test_rest_needs_a_token(stranger, evaluated, header):
    stranger.headers.clear()
    for method, path in [
        ("GET", f"runs/{evaluated['id']}"),
        ("GET", "projects/key-add/runs"),
        ("GET", "projects/unknown/runs"),
        ("POST", "projects/key-add/runs"),
    ]:
        response = stranger.request(method, f"/api/v1/{path}", headers={"Authorization": header})
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_health_and_docs_need_no_token(stranger):
    assert stranger.get("/healthz").json() == {"ready": True, "database": True, "workers": 2}
    paths = stranger.get("/openapi.json").json()["paths"]
    assert {(method, path) for path in paths for method in paths[path]} >= {
        ("post", "/api/v1/projects/{project}/runs"),
        ("get", "/api/v1/projects/{project}/runs"),
        ("get", "/api/v1/runs/{id}"),
        ("get", "/healthz"),
    }


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("runs/0", 404),
        ("runs/-1", 404),
        (f"runs/{2**63}", 404),
        (f"runs/{'9' * 5000}", 422),
        ("runs/one", 422),
        ("runs/%00", 422),
        ("projects/unknown/runs", 404),
        ("projects/a%00b/runs", 422),
        ("projects/%ff/runs", 422),
        ("projects/key-add/runs?limit=0", 422),
        ("projects/key-add/runs?limit=201", 422),
        (f"projects/key-add/runs?before={2**63}", 422),
        ("projects/key-add/runs?branch=%00", 422),
        ("projects/key-add/runs?commit=%00", 422),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_address_is_refused(api, evaluated, path, status):
    response = api.get(f"/api/v1/{path}")
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)


@pytest.mark.parametrize(
    ("archive", "fields", "status", "detail"),
    [
        (b"", {}, 422, "the upload is not a sound"),
        (b"module m; endmodule", {}, 422, "the upload is not a sound"),
        (tar_of({"../\udc80": b""}), {}, 422, 'the archive is refused: "../?" is outside it'),
        (zip_of({"link": Link("..")}), {}, 422, 'the archive is refused: "link" links to ".."'),
        (bytes(5 << 20), {}, 413, "the request is larger than 4 MiB"),
        (NO_MANIFEST, {"manifest": "../x.yml"}, 422, "manifest: expected a path inside"),
        (NO_MANIFEST, {"branch": "a\0"}, 422, "branch: expected text without control characters"),
        (NO_MANIFEST, {"commit": "a" * 256}, 422, "commit: string should have at most 255"),
        (NO_MANIFEST, {"variant": "plain"}, 422, "variant: there is no such field"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_form_is_refused_and_makes_no_project(api, archive, fields, status, detail):
    response = api.post_archive("refused", archive, **fields)
    assert (response.status_code, response.json()["detail"][: len(detail)]) == (status, detail)
    assert api.get("/api/v1/projects/refused/runs").status_code == 404


FORM = "multipart/form-data; boundary=x"
JSON = "application/json"


@pytest.mark.parametrize(
    ("kind", "body", "status"),
    [
        ("text/plain", "", 415),
        ("multipart/form-data", "", 400),
        (FORM, "nonsense", 400),
        (FORM, '--x\r\nContent-Disposition: form-data; name="archive"\r\n\r\nx\r\n--x--', 422),
        (JSON, "{", 400),
        (JSON, b"\xff", 400),
        (JSON, "[" * 100_000, 400),
        (JSON, "[]", 422),
        (JSON, '{"repository": NaN, "commit": 1, "variants": [{}]}', 422),
        (JSON, '{"\\ud800": 1, "repository": "\\ud800", "commit": "\\ud800"}', 422),
        (JSON, json.dumps({"repository": "ftp://127.0.0.1/design", "commit": HASH}), 422),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_body_is_refused(api, kind, body, status):
    headers = {"Content-Type": kind}
    response = api.post("/api/v1/projects/refused/runs", content=body, headers=headers)
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)


def test_a_body_of_unstated_length_is_bounded(api):
    chunks = (b" " * 65536 for _ in range(20))
    headers = {"Content-Type": JSON}
    response = api.post("/api/v1/projects/refused/runs", content=chunks, headers=headers)
    assert response.status_code == 413


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("https://git.invalid/design", True),
        ("ssh://git@git.invalid/team/design", True),
        ("ssh://git@git.invalid/team", True),
        ("ssh://git@git.invalid/team-other/design", False),
        ("ssh://git@git.invalid/team/%2e%2e/design", False),
        ("http://git.invalid/design", False),
        ("file:///design", False),
        ("--upload-pack=program", False),
    ],
)
def test_which_repositories_are_allowed(address, allowed, tmp_path):
    settings = Settings(tmp_path, repositories=("ssh://git@git.invalid/team",))
    with contextlib.nullcontext() if allowed else pytest.raises(InputError, match="https address"):
        repositories.check(settings, None, address, by_administrator=True)


def test_a_repository_needs_a_full_hash_and_no_credentials():
    with pytest.raises(ValueError, match="expected a full commit hash"):
        RepositorySubmission(repository="https://git.invalid/design", commit="main")
    with pytest.raises(ValueError, match="may not hold credentials"):
        RepositorySubmission(repository="https://secret@git.invalid/design", commit=HASH)


@pytest.mark.parametrize("sweep", ["Order=1..3", {"Order": "1..3"}, {"Order": [1, "2..3"]}])
def test_a_range_is_stored_as_its_numbers(sweep):
    submission = RepositorySubmission(
        repository="https://a.example/b", commit="a" * 40, parameters=sweep
    )
    assert submission.parameters == {"Order": ["1", "2", "3"]}
