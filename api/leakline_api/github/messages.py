"""A run as a commit status, and as a pull request's comment."""

from dataclasses import dataclass

from leakline.report import markdown
from leakline_api import wording
from leakline_api.github.client import CommitStatus, State
from leakline_api.store import results
from leakline_api.store.models import Run

__all__ = ["Links", "comment", "status"]

_LONGEST_DESCRIPTION = 140
_LONGEST_SUMMARY = 64_000
"""A comment holds 65,536 characters, of which the marker and the footer take some."""
_LONGEST_ERROR = 4000

_STATES: dict[str | None, State] = {"pass": "success", "fail": "failure"}


@dataclass(frozen=True)
class Links:
    service: str
    github: str

    def page(self, run: Run) -> str:
        return f"{self.service}/runs/{run.id}"

    def sources(self, run: Run) -> str:
        return f"{self.github}/{run.project.github}/blob/{run.commit}"


def status(run: Run, links: Links) -> CommitStatus:
    context = f"leakline/{run.project.name}"
    return CommitStatus(_state(run), context, _description(_news(run)), links.page(run))


def comment(run: Run, links: Links) -> str:
    # GitHub shortens a full hash and links it.
    footer = f"`{run.project.name}` at {run.commit}, [run {run.id}]({links.page(run)})."
    result, comparison = results.result_of(run), results.comparison_of(run)
    if run.state == "done" and result and comparison:
        summary = markdown.summary(
            result,
            comparison,
            base=wording.base(run),
            link=links.page(run),
            source_url=links.sources(run),
            limit=_LONGEST_SUMMARY,
        )
        return f"{summary.rstrip()}\n\n{footer}"
    if run.active:
        return f"## leakline: evaluating\n\n{footer}"
    why = markdown.fenced(_news(run)[:_LONGEST_ERROR], "text")
    return f"## leakline: no verdict\n\n{why}\n\n{footer}"


def _state(run: Run) -> State:
    if run.active:
        return "pending"
    return _STATES.get(run.status, "error") if run.state == "done" else "error"


def _news(run: Run) -> str:
    if run.active:
        return "Queued" if run.state == "queued" else "Evaluating"
    if run.state == "done":
        return run.summary or f"The verdict is {run.status}"
    return run.error or "Cancelled before it had a verdict"


def _description(text: str) -> str:
    """One line, without the characters of four bytes that GitHub refuses."""
    line = "".join(
        c if c.isprintable() and c <= "\uffff" else "\ufffd" for c in " ".join(text.split())
    )
    return line if len(line) <= _LONGEST_DESCRIPTION else f"{line[: _LONGEST_DESCRIPTION - 1]}…"
