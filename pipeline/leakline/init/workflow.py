"""A GitHub workflow that runs leakline's action on a manifest."""

import importlib.metadata
import json
import re
from pathlib import Path

from leakline.init.text import scalar
from leakline.tools import runner

__all__ = ["ACTION", "PLACEHOLDER", "default_branch", "own_action", "workflow"]

ACTION = re.compile(r"[\w.-]+/[\w./-]+@[\w./+-]+", re.ASCII)
PLACEHOLDER = "OWNER/leakline@REF"

_TEMPLATE = """\
name: leakline

on:
  push:
    branches: [{branch}]
  pull_request:
    branches: [{branch}]
    # The label leakline-accept lets a weakened check pass.
    types: [opened, synchronize, reopened, labeled, unlabeled]

jobs:
  leakline:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # For the commit to compare with{submodules}
      - uses: {action}
        with:
          manifest: {manifest}
"""


def workflow(manifest: str, action: str, branch: str, submodules: bool = False) -> str:
    todo = "  # TODO: where your copy of leakline is, and its tag" * (action == PLACEHOLDER)
    return _TEMPLATE.format(
        branch=json.dumps(branch, ensure_ascii=False),
        submodules="\n          submodules: recursive" * submodules,
        action=action + todo,
        manifest=scalar(manifest),
    )


def own_action() -> str:
    """The commit that pip installed, if it came from GitHub."""
    origin = json.loads(
        importlib.metadata.distribution("leakline").read_text("direct_url.json") or "{}"
    )
    found = re.search(r"[/@]github\.com[/:]([\w.-]+/[\w.-]+?)(\.git)?/?$", origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{found[1]}@{commit}" if found and commit else PLACEHOLDER


def default_branch(root: Path) -> str:
    """The remote's, or else main or master, or else the one that is checked out."""

    def git(*arguments: str) -> str:
        finished = runner.run(["git", *arguments], cwd=root, trusted=True)
        return finished.log.strip().partition("\n")[0] if finished.status == 0 else ""

    return (
        git("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD").removeprefix("origin/")
        or git("branch", "--list", "--format=%(refname:short)", "main", "master")
        or git("branch", "--show-current")
        or "main"
    )
