"""The files of one commit of a git repository."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from leakline.errors import InputError, ToolError
from leakline.tools import runner
from leakline.tools.download import without_secrets

__all__ = ["export"]

# These would point git at the user's own repository, as they do inside a git hook.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|.*OBJECT_DIRECTOR.*)"
)
_UNREACHABLE = re.compile(r"Could not resolve|[Cc]onnect(ion)? |timed out|certificate|error: 5\d\d")

# Outranks the repository's .gitattributes: no filter runs, and every machine gets the same bytes.
_ATTRIBUTES = "* -filter -text -ident -working-tree-encoding\n"


def export(url: str, commit: str, folder: Path) -> None:
    """Write the commit's files into ``folder``. Submodules stay empty, and no hook runs."""
    if shutil.which("git") is None:
        raise ToolError("a library comes from git, which is not installed.\nInstall git.")
    env = {k: v for k, v in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
    env |= {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}
    env |= {"LC_ALL": "C"}
    shown = without_secrets(url)

    with tempfile.TemporaryDirectory(dir=folder.parent) as repository:

        def git(*arguments: str) -> runner.Finished:
            options = ["-c", f"core.hooksPath={os.devnull}", "-c", "maintenance.auto=false"]
            command = ["git", f"--git-dir={repository}", *options, *arguments]
            return runner.run(command, cwd=folder, env=env)

        hashes = "sha1" if len(commit) == 40 else "sha256"
        git("init", "--bare", "--template=", f"--object-format={hashes}").check()
        Path(repository, "info").mkdir(exist_ok=True)
        Path(repository, "info", "attributes").write_text(_ATTRIBUTES)

        fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
        fetched = git(*fetch, "--depth=1", "--", url, commit)
        if fetched.status != 0:
            # Some servers hand out only what a branch or tag names.
            fetched = git(*fetch, "--", url, "+refs/heads/*:refs/b/*", "+refs/tags/*:refs/t/*")
        if fetched.status != 0:
            cause = fetched.log.replace(url, shown).strip().partition("\n")[0]
            error = ToolError if _UNREACHABLE.search(fetched.log) else InputError
            raise error(f"git could not fetch {shown}: {cause}")
        if git("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}").status != 0:
            raise InputError(f"{shown} has no commit {commit}")
        git(f"--work-tree={folder}", "read-tree", "--reset", "-u", commit).check()
