"""A library's modules under other names."""

import pytest

from leakline import libraries, manifest
from leakline.cli import main
from leakline.errors import InputError
from leakline.project import renaming
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.stages.resolve import Listed, Resolved
from leakline.store import Store

MANIFEST = """\
project: tests
libraries:
  plain: {{pypi: cpu, version: 1, sha256: 0, path: hdl}}
  cpu:
    pypi: cpu
    version: 1
    sha256: 0
    path: hdl
    rename: {rename}
variants:
  it: {{sources: ["cpu:rtl/alu.sv"], top: alu, drive: {{}}}}
"""
ALU = b"""\
`include "alu.svh" // alu \xe9\r
module alu (input alu_a, my_alu, alu$, b); /* alu,
  only_said */ wire \\alu , \\alu.q = 8'hab + 8'h ab + ab + $alu;
endmodule : alu
"""
HOST = "{rtl/alu.sv: {alu: host}}"


@pytest.fixture
def download(tmp_path, monkeypatch):
    top = tmp_path / "download"
    (top / "hdl/rtl").mkdir(parents=True)
    (top / "hdl/rtl/alu.sv").write_bytes(ALU)
    (top / "hdl/rtl/alu.sv").chmod(0o444)
    (top / "hdl/link.sv").symlink_to("rtl/alu.sv")
    (top / "beside.sv").write_bytes(ALU)
    (top / "hdl/out.sv").symlink_to("../beside.sv")
    monkeypatch.setattr(libraries, "fetch", lambda source, policy: top)
    return top / "hdl"


@pytest.fixture
def write(tmp_path, download):
    def written(rename):
        (tmp_path / "repo").mkdir(exist_ok=True)
        (tmp_path / "repo/leakline.yml").write_text(MANIFEST.format(rename=rename))
        return tmp_path / "repo"

    return written


def checkout(repo):
    loaded = manifest.load(repo, repo)
    return Checkout(loaded.variants["it"], loaded.repository, Store(repo.parent / "store"))


def test_only_whole_identifiers_change_and_all_at_once(write):
    files = checkout(write("{rtl/alu.sv: {alu: b, b: alu, ab: cd}}"))
    assert files.find("lib/cpu/rtl/alu.sv").read_bytes() == (
        b'`include "alu.svh" // alu \xe9\r\n'
        b"module b (input alu_a, my_alu, alu$, alu); /* alu,\n"
        b"  only_said */ wire \\b , \\alu.q = 8'hab + 8'h ab + cd + $alu;\n"
        b"endmodule : b\n"
    )


def test_the_download_stays_as_it_was_for_its_other_users(write, download):
    files = checkout(write(HOST))
    assert b"module host " in files.find("lib/cpu/link.sv").read_bytes()
    assert files.find("lib/plain/rtl/alu.sv").read_bytes() == ALU
    assert (download / "rtl/alu.sv").read_bytes() == ALU


def test_the_tree_that_stages_get_has_the_new_names(write, tmp_path):
    store = Store(tmp_path / "store")
    listed = Listed("lib/cpu/rtl/alu.sv", "systemVerilogSource", None)
    resolved = Resolved((listed,), store.add_files({}), "", (), (), ())

    def tree(rename):
        repo = write(rename)
        variant = manifest.load(repo, repo).variants["it"]
        return Gatherer(variant, checkout(repo), store, lambda _: resolved).design().sources.tree

    assert len({tree("{}"), tree(HOST), tree("{rtl/alu.sv: {alu: other}}")}) == 3
    assert b"module host " in (store.path(tree(HOST)) / listed.path).read_bytes()


def test_an_export_follows_the_manifest(write, download, tmp_path):
    for rename, name in (HOST, b"host"), ("{link.sv: {alu: other}}", b"other"), ("{}", b"alu"):
        assert main(["libraries", str(write(rename)), "--into", str(tmp_path / "out")]) == 0
        assert b"module %b " % name in (tmp_path / "out/cpu/rtl/alu.sv").read_bytes()
        assert (tmp_path / "out/plain/rtl/alu.sv").read_bytes() == ALU
    assert (download / "rtl/alu.sv").read_bytes() == ALU


@pytest.mark.parametrize(
    ("rename", "words"),
    [
        ("{rtl/alu.v: {alu: a}}", 'does not exist.\nDid you mean "alu.sv"?'),
        (f"{{{'x' * 300}/a.v: {{alu: a}}}}", "does not exist"),
        ("{rtl: {alu: a}}", "is a folder"),
        ("{../beside.sv: {alu: a}}", "is outside the library"),
        ("{out.sv: {alu: a}}", "is outside the library"),
        ("{rtl/alu.sv: {alu: a}, link.sv: {b: c}}", "has already named"),
        ("{rtl/alu.sv: {alu_b: a}}", 'has no identifier "alu_b" to rename.\nDid you mean "alu_a"?'),
        ("{rtl/alu.sv: {only_said: a}}", 'has no identifier "only_said"'),
        ("{rtl/alu.sv: {alu: 2nd}}", "expected a name such as key_in, got '2nd'"),
        ("{rtl/alu.sv: {a-b: c}}", "expected a name such as key_in, got 'a-b'"),
        ("{rtl/alu.sv: {alu: }}", "may not be empty"),
        (f"{{rtl/alu.sv: {{alu: {'a' * 400}}}}}", "MiB in all"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named_with_its_line(write, monkeypatch, rename, words):
    monkeypatch.setattr(renaming, "_MOST_BYTES", 1000)
    with pytest.raises(InputError, match=r"^leakline\.yml:9: ") as caught:
        checkout(write(rename))
    assert words in str(caught.value)
