"""The manual's pages, and a shell that runs their examples. See docs/architecture.md."""

import functools
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]

# Their examples need a service, and api/tests/test_docs_service.py runs them.
SERVICE_PAGES = ["access", "rest", "submit", "gates", "trends", "github", "upkeep"]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    place: str
    shown: str
    """The output that the page gives for it."""

    @property
    def needs_service(self):
        return "LEAKLINE_URL" in self.text or "DATABASE_URL" in self.text


class Page:
    def __init__(self, path):
        self.path, self.name = path, path.relative_to(ROOT).as_posix()
        self._tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
        inline = [child for token in self._tokens for child in token.children or ()]
        self.spans = [token.content for token in inline if token.type == "code_inline"]
        self.links = [
            token.attrs["href" if token.type == "link_open" else "src"]
            for token in inline
            if token.type in ("link_open", "image")
        ]

    def blocks(self, *languages):
        """Those in any of the languages, or else all."""
        return [
            Block(
                token.info,
                token.content,
                f"{self.name}:{token.map[0] + 1}",
                after.content if after and after.type == "fence" and not after.info else "",
            )
            for token, after in zip(self._tokens, [*self._tokens[1:], None], strict=True)
            if token.type == "fence" and (token.info in languages or not languages)
        ]

    @property
    def code(self):
        return "\n".join([*self.spans, *(block.text for block in self.blocks())])

    @property
    def anchors(self):
        """As GitHub makes them."""
        found = []
        for token, title in zip(self._tokens, self._tokens[1:], strict=False):
            if token.type == "heading_open":
                text = "".join(child.content for child in title.children)
                found.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
        return {
            name + (f"-{repeats}" if (repeats := found[:index].count(name)) else "")
            for index, name in enumerate(found)
        }


@functools.cache
def page(name):
    return Page(ROOT / name)


def pages(*folders):
    """The README, and every page below the folders."""
    files = sorted(file for folder in folders for file in (ROOT / folder).rglob("*.md"))
    return [page("README.md"), *(page(file.relative_to(ROOT).as_posix()) for file in files)]


def missing_lines(shown, printed):
    """The first line shown that starts no later printed line, and those after it."""
    rest = iter(" ".join(line.split()) for line in printed.splitlines())
    wanted = [" ".join(line.split()) for line in shown.splitlines() if line.strip()]
    for index, line in enumerate(wanted):
        if not any(candidate.startswith(line) for candidate in rest):
            return wanted[index:]
    return []


class Shell:
    """Runs blocks one after another, each from where the last one ended."""

    def __init__(self, folder, **variables):
        self.folder = folder
        # Under CI, `leakline submit` would take the job's commit for that of the scratch folder.
        foreign = ("GITHUB_", "CI_", "GIT_", "CHANGE_", "BRANCH_")
        self.variables = {
            name: value for name, value in os.environ.items() if not name.startswith(foreign)
        }
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables |= {"PATH": path, "COLUMNS": "150", **variables}

    def run(self, block):
        """What it printed."""
        script = f"""trap 'printf "\\0%s" "$PWD"' EXIT\n{block.text}"""
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        printed, _, folder = done.stdout.rpartition("\0")
        told = f"{block.place}\n{printed}\n{done.stderr}"
        assert done.returncode == int("✗ fail" in block.shown), told
        assert missing_lines(block.shown, printed) == [], told
        self.folder = Path(folder)
        return printed
