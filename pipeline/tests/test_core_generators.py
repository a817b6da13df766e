"""Cores as lowRISC writes them, and generators. They are resolved by FuseSoC, and not built."""

import pytest
import yaml

from leakline import manifest
from leakline.cli import main
from leakline.errors import InputError
from leakline.project import cores
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.stages.base import Workspace
from leakline.stages.resolve import Resolve, Resolved
from leakline.store import Store

# What primgen asks of FuseSoC: a list of all cores, and that generated cores' dependencies count.
PRIMGEN = """
import os, sys, yaml
from mako.template import Template
given = yaml.safe_load(open(sys.argv[1]))
name = given["parameters"]["prim_name"]
generic = given["cores"][f"lowrisc:prim_generic:{name}:0"]
text = open(os.path.join(generic["core_root"], generic["files"][0])).read()
template = Template(filename=os.path.join(os.path.dirname(__file__), "wrapper.tpl"))
open(f"prim_{name}.sv", "w").write(template.render(text=text))
rtl = {"files": [f"prim_{name}.sv"], "file_type": "systemVerilogSource"}
core = {"name": f"lowrisc:prim_abstract:{name}", "targets": {"default": {"filesets": ["rtl"]}}}
core["filesets"] = {"rtl": rtl | {"depend": [f"lowrisc:prim_generic:{name}"]}}
open("made.core", "w").write("CAPI=2:\\n" + yaml.safe_dump(core))
"""
TABLE = """
import os, sys, yaml
sys.path.append(os.path.join(os.path.dirname(__file__), "../../python"))
from words import PREFIX
given = yaml.safe_load(open(sys.argv[1]))
value = open(os.path.join(given["files_root"], "../settings.txt")).read()
open("table.sv", "w").write(PREFIX + value)
rtl = {"files": ["table.sv"], "file_type": "systemVerilogSource"}
core = {"name": given["vlnv"], "filesets": {"rtl": rtl}}
core["targets"] = {"default": {"filesets": ["rtl"]}}
open("made.core", "w").write("CAPI=2:\\n" + yaml.safe_dump(core))
"""


class Cores:
    def __init__(self, folder):
        self.root, self.store = folder / "repo", Store(folder / "store")
        self.results, self.ran, self.notes = {}, 0, []

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def core(self, folder, name, files=(), depend=(), calls=None, target=None, **keys):
        for file in files:
            self.write(f"{folder}/{file.split('(')[-1].rstrip(')')}", f"// {folder}")
        # With no files or dependencies, the keys are there and empty.
        rtl = {"files": [*files] or None, "depend": [*depend] or None}
        default = {"filesets": ["rtl"], "toplevel": "top", **(target or {})}
        if calls:
            default["generate"], keys["generate"] = ["it"], {"it": calls}
        core = {"name": name, "filesets": {"rtl": rtl | {"file_type": "systemVerilogSource"}}}
        text = yaml.safe_dump(core | {"targets": {"default": default}} | keys)
        self.write(f"{folder}/{name.replace(':', '_')}.core", f"CAPI=2:\n{text}")

    def generator(self, folder, name, script):
        self.write(f"{folder}/util/make.py", script)
        command = {"interpreter": "python3", "command": "util/make.py"}
        self.core(folder, name, generators={name.split(":")[2]: command})

    def _run(self, stage):
        if stage.key() not in self.results:
            self.ran += 1
            with self.store.scratch() as folder:
                self.results[stage.key()] = stage.run(Workspace(self.store, folder))
        return self.results[stage.key()]

    def resolve(self, libraries=None, **keys):
        """The design's files in order, by name, with their text."""
        variant = {"core": "acme:ip:top", "top": "top", "drive": {"steps": [{"cycles": 1}]}}
        described = {"project": "it", "libraries": libraries or {}}
        self.write("leakline.yml", yaml.safe_dump(described | {"variants": {"it": variant | keys}}))
        loaded, self.ran = manifest.load(self.root, self.root), 0
        checkout = Checkout(loaded.variants["it"], loaded.repository, self.store)
        gatherer = Gatherer(loaded.variants["it"], checkout, self.store, self._run)
        design = gatherer.design()
        sources, self.top, self.notes = design.sources, design.top, gatherer.notes
        paths = (self.store.path(sources.tree) / name for name in sources.hdl)
        return {path.name: path.read_text() for path in paths}


@pytest.fixture
def repo(tmp_path):
    return Cores(tmp_path)


@pytest.fixture
def table(repo):
    repo.generator("tools", "acme:tools:table", TABLE)
    repo.write("python/words.py", "PREFIX = '// '")
    repo.write("settings.txt", "masked")
    repo.core("top", "acme:ip:top", ["top.sv"], ["acme:tools:table"], {"generator": "table"})
    return repo


def test_primgen_gets_what_lowriscs_fork_gives_it(repo):
    repo.generator("prim", "lowrisc:prim:primgen", PRIMGEN)
    repo.write("prim/util/wrapper.tpl", "${text} wrapped")
    for name, depend in ("flop", ["acme:ip:pkg"]), ("sync", ["lowrisc:prim:flop"]):
        calls = {"generator": "primgen", "parameters": {"prim_name": name}}
        repo.core("prim", f"lowrisc:prim:{name}", [], ["lowrisc:prim:primgen"], calls)
        repo.core("generic", f"lowrisc:prim_generic:{name}", [f"generic_{name}.sv"], depend)
    repo.core("pkg", "acme:ip:pkg", ["pkg.sv"])
    repo.core("top", "acme:ip:top", ["top.sv"], ["lowrisc:prim:sync"])
    files = repo.resolve()
    order = ["pkg.sv", "generic_flop.sv", "prim_flop.sv", "generic_sync.sv", "prim_sync.sv"]
    assert list(files) == [*order, "top.sv"]
    assert (files["prim_flop.sv"], repo.notes) == ("// generic wrapped", [])

    repo.write("top/top.sv", "// Edited")
    assert (repo.resolve()["top.sv"], repo.ran) == ("// Edited", 0)
    repo.write("generic/generic_flop.sv", "// Other ports")
    assert (repo.resolve()["prim_flop.sv"], repo.ran) == ("// Other ports wrapped", 1)


def test_a_generator_may_read_the_whole_repository(table, tmp_path):
    (table.root / "elsewhere").symlink_to(tmp_path / "outside")
    (tmp_path / "outside").touch()
    assert table.resolve()["table.sv"] == "// masked"
    for name in "README.md", "out/result.json", "out/report.html", "out/junit.xml":
        table.write(name, "")
    assert (table.resolve()["table.sv"], table.ran) == ("// masked", 0)
    table.write("settings.txt", "plain")
    assert table.resolve()["table.sv"] == "// plain"


def test_a_wanted_path_cannot_place_a_file_outside_its_tree(repo):
    repo.write("a/b/c/d/e/.keep", "")
    repo.write("a/planted", "")
    (repo.root / "link").symlink_to("a/b/c/d/e")
    repo.write("leakline.yml", "{project: it, variants: {it: {core: c, top: t, drive: {}}}}")
    loaded, empty = manifest.load(repo.root, repo.root), repo.store.add_files({})
    checkout = Checkout(loaded.variants["it"], loaded.repository, repo.store)

    def run(stage):
        wanted = () if stage.shown else (("repo/link/../../../../planted", False),)
        return Resolved((), empty, "", (), (), wanted=wanted)

    cores.with_generators(Resolve(empty, checkout.roots, "c", None, ()), checkout, repo.store, run)
    assert not list(repo.store.root.rglob("planted"))


def test_a_generator_that_fails_is_quoted(table, monkeypatch):
    monkeypatch.setattr(cores, "_LARGEST_ROOT", 10)
    with pytest.raises(InputError) as raised:
        table.resolve()
    for words in "generator table failed for acme:ip:top", "No module named 'words'", "saw only":
        assert words in str(raised.value)


def test_a_generator_that_is_not_called_makes_no_edit_resolve_again(table):
    table.core("top", "acme:ip:top", ["top.sv"], ["acme:tools:table"])
    table.write("broken.core", "CAPI=2:\nname: *nowhere")
    table.resolve()
    for name in "top/top.sv", "tools/util/make.py":
        table.write(name, "// Edited")
    assert (table.resolve(), table.ran) == ({"top.sv": "// Edited"}, 0)


def test_the_provider_of_a_virtual_core_is_chosen_or_named(repo):
    for library in "prim_asic", "prim_generic", "prim_xilinx":
        flop = f"lowrisc:{library}:flop"
        repo.core(library, flop, ["flop.sv"], virtual=["lowrisc:prim:flop"])
        repo.core(library, f"lowrisc:{library}:all:0.1", mapping={"lowrisc:prim:flop": flop})
    for kind in "masked", "plain":
        repo.core(kind, f"acme:{kind}:sbox", ["sbox.sv"], virtual=["acme:any:sbox"])
    repo.core("top", "acme:ip:top", ["top.sv"], ["lowrisc:prim:flop", "acme:any:sbox"])
    files = repo.resolve()
    assert files["flop.sv"] == "// prim_generic"
    assert "lowrisc:prim_generic:* were used" in repo.notes[0]
    assert f"took acme:{files['sbox.sv'][3:]}:sbox for the virtual core" in repo.notes[1]

    depend = ["lowrisc:prim:flop", "acme:any:sbox", "acme:plain:sbox"]
    repo.core("top", "acme:ip:top", ["top.sv"], depend)
    files = repo.resolve(mapping="lowrisc:prim_xilinx:all")
    assert (files["flop.sv"], files["sbox.sv"], repo.notes) == ("// prim_xilinx", "// plain", [])


def test_flags_override_those_of_the_target(repo):
    files = ["top.sv", "ip ? (ip.sv)", "fpga ? (fpga.sv)", "fast ? (fast.sv)"]
    repo.core("top", "acme:ip:top", files, target={"flags": {"fpga": True, "fast": True}})
    assert list(repo.resolve(flags=["ip", "-fpga"])) == ["top.sv", "ip.sv", "fast.sv"]


def test_flags_that_are_not_set_are_named_when_files_are_missing(repo):
    repo.core(
        "top",
        "acme:ip:top",
        ["fpga ? (fpga.sv)"],
        ["acme:ip:pkg"],
        None,
        {"flags": {"fpga": False}},
    )
    files = ["ip ? (a.sv)", "ip? (b.sv)", "asic ? (c.sv)", "tool_vcs ? (d.sv)"]
    repo.core("pkg", "acme:ip:pkg", files, target={"toplevel": None})
    repo.core("spare", "acme:ip:spare", ["unused ? (f.sv)"])
    with pytest.raises(InputError, match=r"(?s)no Verilog.*not set: ip, asic\.\n.*flags: \[ip\]"):
        repo.resolve()


def test_the_top_is_that_of_the_default_target(repo):
    repo.core("top", "acme:ip:top", ["top.sv"], target={"toplevel": "chip"})
    repo.resolve(top=None)
    assert repo.top == "chip"
    repo.core("top", "acme:ip:top", ["top.sv"], target={"toplevel": None})
    with pytest.raises(InputError, match=r"needs top, .* as acme:ip:top names no toplevel"):
        repo.resolve(top=None)


def test_an_unknown_core_is_not_offered_leaklines_own(repo):
    with pytest.raises(InputError, match=r"libraries\.\nThey have no core file\.$"):
        repo.resolve()
    repo.core("uart", "other:serial:uart", ["uart.sv"])
    with pytest.raises(InputError, match=r"\nChoose from: other:serial:uart\.$"):
        repo.resolve()


def test_a_missing_dependency_is_named_with_the_core_that_needs_it(repo):
    repo.core("top", "acme:ip:top", ["top.sv"], ["acme:ip:bus"])
    repo.core("bus", "acme:ip:bus", depend=["acme:ip:fifos"])
    repo.core("fifo", "acme:ip:fifo")
    with pytest.raises(InputError, match=r'(?s)"acme:ip:fifos" for acme:ip:bus.*"acme:ip:fifo"'):
        repo.resolve()


def test_a_library_with_two_cores_of_one_name(repo):
    for folder in "earl", "english":
        repo.core(f".ip/{folder}", "acme:ip:top", ["top.sv"])
    assert repo.resolve({"ip": {"folder": ".ip"}}) == {"top.sv": "// .ip/earl"}
    assert "both in ip:earl/ and in ip:english/" in repo.notes[0]
    files = repo.resolve({"ip": {"folder": ".ip", "ignore": "earl/"}})
    assert (files, repo.notes) == ({"top.sv": "// .ip/english"}, [])
    assert main(["libraries", str(repo.root), "--into", str(out := repo.root.parent / "out")]) == 0
    assert list(out.rglob("FUSESOC_IGNORE")) == [out / "ip/earl/FUSESOC_IGNORE"]
    with pytest.raises(InputError, match=r'no folder "early" to ignore\.\nDid you mean "earl"'):
        repo.resolve({"ip": {"folder": ".ip", "ignore": "early"}})
