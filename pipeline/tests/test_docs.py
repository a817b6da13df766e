"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import argparse
import json
import re
import shlex
import shutil
import subprocess
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from docs_support import ROOT, SERVICE_PAGES, Block, Shell, missing_lines, page, pages

from leakline import manifest
from leakline.cli import make_parser

MANUAL = pages("docs")
EVERY_PAGE = pages("docs", "hw", "sw")
PARSER = make_parser()
TARGETS = re.search(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split()

# What the README asks of a newcomer that takes too long here, and the test that does it.
RUN_ELSEWHERE = {
    "make run": ("api/tests/test_installs.py", '"make", "run"'),
    "make test": ("api/tests/test_installs.py", '"make", "test"'),
    "make serve": ("api/tests/test_installs.py", "exec make serve"),
    "docker compose up": ("api/tests/containers_support.py", '"up"'),
}

# The sections of the schema whose keys are not in manifest.md.
KEY_PAGES = {
    "AnalysisView": "ppa",
    "Attack": "attacks",
    "Cocotb": "cocotb",
    "Ppa": "ppa",
    "Registers": "registers",
    "Retire": "performance",
    "Spike": "spike",
    "Vhdl": "vhdl",
}


def local_blocks(each):
    return [block for block in each.blocks("sh") if not block.needs_service]


def named(those):
    return pytest.mark.parametrize("each", those, ids=lambda each: each.name)


def subcommands(parser):
    actions = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    return actions[0].choices if actions else {}


def options(parser):
    return [action.option_strings for action in parser._actions if action.option_strings]


def calls(text, program):
    """The arguments of each call of the program in some lines of shell."""
    for line in text.replace("\\\n", " ").splitlines():
        if found := re.search(rf"(?:^|\.venv/bin/|-T \w+ ){program} (.*)", line.strip()):
            words = shlex.split(found[1], comments=True)
            ends = [index for index, word in enumerate(words) if word[:1] in ("<", ">", "|")]
            yield words[: min(ends, default=len(words))]


def unknown_words(arguments):
    """Subcommands and options that leakline lacks, in a command that may be incomplete."""
    parser, rest = PARSER, list(arguments)
    while rest and rest[0] in subcommands(parser):
        parser = subcommands(parser)[rest.pop(0)]
    if subcommands(parser) and rest and rest[0][0].islower():
        return rest[:1]
    known = {name for names in options(parser) for name in names}
    used = re.findall(r"(?<![^\s\[])--?[A-Za-z][\w-]*", " ".join(rest))
    return [name for name in used if name not in known]


def has_word(text, word):
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)


@pytest.fixture
def checkout(cache, tmp_path):
    """A copy with the same paths, so that the builds of other tests serve."""
    folder = tmp_path / "leakline"
    for name in "docs", "hw", "sw":
        shutil.copytree(ROOT / name, folder / name)
    (folder / ".git").mkdir()
    return folder


@named([each for each in MANUAL[1:] if local_blocks(each)])
def test_the_examples_of_a_page_run(each, checkout):
    shell = Shell(checkout)
    for block in local_blocks(each):
        shell.run(block)


def test_the_readme_leads_from_rtl_to_the_manifest_and_the_verdict_that_it_shows(cache, tmp_path):
    readme, folder = page("README.md"), tmp_path / "gadget"
    shutil.copytree(ROOT / "docs/examples/masked_and", folder / "rtl")
    shell = Shell(folder)
    for block in readme.blocks("sh"):
        shell.run(block)
    [shown] = readme.blocks("yaml")
    assert yaml.safe_load((folder / "leakline.yml").read_text()) == yaml.safe_load(shown.text)


def test_an_example_that_fails_or_prints_something_else_is_noticed(tmp_path):
    for text, shown in ("false | cat", ""), ("echo a", "b"), ("echo ✗ fail", "✗ fail"):
        with pytest.raises(AssertionError):
            Shell(tmp_path).run(Block("sh", text, "here", shown))
    assert missing_lines("b\na", "a\nb") == ["a"]
    assert unknown_words(["run", "[--sed", "N]", "-v", "x"]) == ["--sed"]
    assert unknown_words(["cache", "prun"]) == ["prun"]


def test_no_block_of_commands_escapes_the_tests():
    served = {f"docs/{name}.md" for name in SERVICE_PAGES}
    for each in EVERY_PAGE:
        for block in each.blocks():
            assert block.language not in ("bash", "shell"), block.place
            if block.language == "sh":
                assert each in MANUAL, block.place
                assert each.name in served or not block.needs_service, block.place
            elif not block.language:
                assert not re.match(r"\$ |(leakline|make|curl|docker) ", block.text), block.place


def test_other_tests_run_the_readme_s_slow_commands():
    lines = "".join(block.text for block in page("README.md").blocks("console")).splitlines()
    commands = {line.partition("#")[0].strip() for line in lines}
    assert commands - {"source .venv/bin/activate"} == RUN_ELSEWHERE.keys()
    for file, call in RUN_ELSEWHERE.values():
        assert call in (ROOT / file).read_text()


@named(EVERY_PAGE)
def test_the_commands_that_are_not_run_exist(each):
    blocks = each.blocks("console")
    for block in blocks:
        subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
        for arguments in calls(block.text, "leakline"):
            assert PARSER.parse_args(arguments).handler
    for text in [*each.spans, *(block.text for block in blocks)]:
        for arguments in calls(text, "leakline"):
            assert unknown_words(arguments) == [], text
        for arguments in calls(text, "make"):
            assert {word for word in arguments if "=" not in word} <= set(TARGETS), text


@named([each for each in EVERY_PAGE if each.blocks("yaml")])
def test_the_manifests_of_a_page_load(each, load):
    for block in each.blocks("yaml"):
        if "project" in yaml.safe_load(block.text):
            variants = load(block.text).variants.values()
            assert {type(variant) for variant in variants} == {manifest.Variant}, variants


@pytest.mark.parametrize("file", sorted(ROOT.glob("docs/examples/*/leakline.yml")), ids=str)
def test_the_example_manifests_load(file):
    variants = manifest.load(file, ROOT).variants.values()
    assert {type(variant) for variant in variants} == {manifest.Variant}, variants


@named(EVERY_PAGE)
def test_links_lead_to_a_file_and_a_heading(each):
    for link in each.links:
        parts = urlsplit(link)
        if parts.scheme:
            continue
        target = (each.path.parent / unquote(parts.path)).resolve() if parts.path else each.path
        assert target.exists(), link
        if parts.fragment:
            file = target / "README.md" if target.is_dir() else target
            anchors = page(file.relative_to(ROOT.resolve()).as_posix()).anchors
            assert unquote(parts.fragment) in anchors, link


def test_the_readme_links_every_page():
    linked = {urlsplit(link).path for link in page("README.md").links}
    assert {f"docs/{file.name}" for file in ROOT.glob("docs/*.md")} - linked == set()


def test_the_pages_that_sources_name_exist():
    folders = "pipeline/leakline", "pipeline/studies", "api/leakline_api", "docker", "hw", "sw"
    kinds = ".py", ".yml", ".html", ".inc", ".sv"
    files = [file for name in folders for file in (ROOT / name).rglob("*") if file.suffix in kinds]
    text = "".join(file.read_text() for file in [*files, ROOT / "Makefile"])
    names = set(re.findall(r"docs/[\w-]+\.md", text))
    assert names
    assert [name for name in names if not (ROOT / name).exists()] == []


def test_every_command_and_option_is_documented():
    listed, manual = page("docs/commands.md").code, "\n".join(each.code for each in MANUAL)
    for name, parser in subcommands(PARSER).items():
        assert has_word(listed, f"leakline {name}"), name
        for one in parser, *subcommands(parser).values():
            for names in options(one):
                text = listed if name == "run" else manual
                assert any(has_word(text, option) for option in names), (name, names)


def test_every_key_of_the_manifest_is_documented():
    schema = json.loads((ROOT / "docs/leakline.schema.json").read_text())
    for name, section in [("Manifest", schema), *schema["$defs"].items()]:
        code = page(f"docs/{KEY_PAGES.get(name, 'manifest')}.md").code
        keys = section.get("properties", {}).keys() - {"for_each"}
        assert [key for key in keys if not has_word(code, key)] == [], name


def test_the_architecture_has_every_package():
    spans = page("docs/architecture.md").spans
    for top in "pipeline/leakline", "api/leakline_api":
        packages = [f"{file.parent.name}/" for file in (ROOT / top).glob("*/__init__.py")]
        assert [name for name in packages if name not in spans] == []
