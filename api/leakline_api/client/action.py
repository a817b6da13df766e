"""What action.yml runs. Its inputs are the ``INPUT_`` variables."""

import contextlib
import os
import re
import secrets
import sys
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console

from leakline.cli.run import check_writable
from leakline.errors import EXIT_STATUS, InputError, LeaklineError
from leakline.report import annotations, files, markdown
from leakline_api.client import bases, locally, submitting
from leakline_api.client.acceptance import Labels
from leakline_api.client.outcome import Outcome, follow, speaker
from leakline_api.client.service import Service
from leakline_api.client.subject import Request, Subject, identify

__all__ = ["main"]

_SUMMARY_BYTES = 1 << 20
"""GitHub drops a longer one whole."""
_NOTE_CHARACTERS = 8000


def main() -> int:
    env = dict(os.environ)
    if not env.get("GITHUB_OUTPUT") or not env.get("GITHUB_STEP_SUMMARY"):
        raise InputError("this command is for action.yml. Elsewhere, use leakline submit or run.")
    for name in ("INPUT_TOKEN", "INPUT_GITHUB_TOKEN", "LEAKLINE_TOKEN"):
        os.environ.pop(name, None)  # Or the workers would inherit them.
    step = _Step(env, Console(width=120))
    with _commands_off():
        try:
            step.evaluate()
        except LeaklineError as error:
            step.give_up(str(error), error.exit_status)
        except Exception as error:
            traceback.print_exc()
            step.give_up(f"leakline failed: {error}", EXIT_STATUS["tool"])
    step.report()
    return step.exit_status


@dataclass
class _Step:
    env: Mapping[str, str]
    console: Console
    exit_status: int = EXIT_STATUS["tool"]
    outputs: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: str = ""

    def __post_init__(self) -> None:
        self._speak = speaker(self.console)

    def evaluate(self) -> None:
        if self.env.get("GITHUB_EVENT_NAME") in ("pull_request_target", "workflow_run"):
            raise InputError(
                f"{self.env['GITHUB_EVENT_NAME']} checks out the default branch, and has its "
                "secrets. Run leakline on pull_request."
            )
        request = self._request()
        check_writable(request.out)
        subject = identify(request, self.env, self._note)
        if subject.clone is None and not request.no_base:
            raise InputError(
                "the manifest is not in a git repository, so there is nothing to compare it with."
                "\nInstall git before actions/checkout, or set base: none."
            )
        self.outputs["commit"] = subject.commit or self.env.get("GITHUB_SHA", "")
        self.outputs["ref"] = self.env.get("GITHUB_REF", "")
        if subject.job.pull_request and subject.commit == subject.job.head:
            self.outputs["ref"] = f"refs/pull/{subject.job.pull_request}/head"
        outcome = self._served(subject) if self._has_service(subject) else self._local(subject)
        outcome.publish(subject, self.console)
        self._record(outcome, request.out.resolve())

    def give_up(self, message: str, exit_status: int) -> None:
        self._note(message)
        self.exit_status, self.outputs["status"] = exit_status, "error"
        self.summary = "## leakline gave no verdict\n"
        escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
        self.commands = [f"::error title=leakline::{escaped}"]

    def report(self) -> None:
        for command in self.commands:
            print(command)
        end = secrets.token_hex(16)
        with Path(self.env["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
            file.writelines(f"{k}<<{end}\n{value}\n{end}\n" for k, value in self.outputs.items())
        notes = "\n".join(self.notes)[:_NOTE_CHARACTERS]
        text = self.summary + (f"\n{markdown.fenced(notes)}\n" if notes else "")
        with Path(self.env["GITHUB_STEP_SUMMARY"]).open("ab") as summary:
            summary.write(text.encode(errors="replace"))

    def _request(self) -> Request:
        base, uncommitted = self._input("base"), self._input("uncommitted") or "false"
        if uncommitted not in ("true", "false"):
            raise InputError(f'uncommitted: expected true or false, not "{uncommitted}".')
        return Request(
            manifest=Path(self._input("manifest") or Request.manifest),
            project=self._input("project") or None,
            variants=_items(self._input("variants"), r"[,\n]"),
            parameters=_items(self._input("parameters"), r"\n"),
            base=None if base in ("", "none") else base,
            no_base=base == "none",
            base_manifest=self._input("base-manifest") or None,
            uncommitted=uncommitted == "true",
            out=Path(self._input("out") or Request.out),
        )

    def _has_service(self, subject: Subject) -> bool:
        if not self._input("url") or self._input("token"):
            return bool(self._input("url"))
        if not subject.job.fork and self.env.get("GITHUB_ACTOR") != "dependabot[bot]":
            raise InputError("url is set and token is empty. Check the name of the secret.")
        self._note("This job is given no secrets, so it runs without the service.")
        return False

    def _local(self, subject: Subject) -> Outcome:
        head, before, base = locally.evaluate_both(
            subject, bases.find(subject), self.console, self._note
        )
        comparison = locally.judge(subject, head, before)
        if (waiting := locally.acceptable(comparison)) and self._consent(subject, base.commit):
            comparison = locally.judge(subject, head, before, waiting)
        return Outcome(head, comparison, base.commit)

    def _served(self, subject: Subject) -> Outcome:
        timeout = self._input("timeout")
        if timeout and not (timeout.isdecimal() and int(timeout)):
            raise InputError(f'timeout: expected a number of seconds above 0, not "{timeout}".')
        url, token = self._input("url"), self._input("token")
        with Service(url, token, self._speak, int(timeout or 0)) as service:
            run, base = submitting.submit_archive(service, subject, self._note)
            self.outputs["run-url"] = service.page(run)
            self._speak(service.page(run))
            outcome = follow(service, run, self.console)
            start = base.before_the_push()
            since, waiting = start.commit, locally.acceptable(outcome.comparison)
            if waiting and since:  # A label does not vouch for what was lost before.
                lost = _unaccepted(service, run.project, since, start.manifest or run.manifest)
                waiting = sorted({*waiting} - lost)
            if waiting and (who := self._consent(subject, since)):
                try:
                    accepted = service.accept(run, waiting, f"Labelled by {who}")
                except InputError as error:
                    self._note(f"{error}\nAccept the weakening on the run's page instead.")
                else:
                    outcome = follow(service, accepted, self.console)
        return outcome

    def _consent(self, subject: Subject, since: str | None) -> str | None:
        label = self._input("accept-label")
        who = Labels(label, self._input("github-token"), self.env, self._note).consent(
            subject, since
        )
        if who:
            self._note(f"Accepted by {who}.")
        elif label and subject.job.pull_request:
            self._note(
                f'To accept this, a maintainer other than the author adds the label "{label}". '
                "If it is there already, remove it and add it again."
            )
        return who

    def _record(self, outcome: Outcome, out: Path) -> None:
        paths = {name: str(out / file) for name, file in files.NAMES.items()}
        server, repository = (self.env.get(f"GITHUB_{k}") for k in ("SERVER_URL", "REPOSITORY"))
        self.summary = markdown.summary(
            outcome.result,
            outcome.comparison,
            base=outcome.base and outcome.base[:7],
            link=outcome.page,
            source_url=server and f"{server}/{repository}/blob/{self.outputs['commit']}",
            limit=_SUMMARY_BYTES - 16 * _NOTE_CHARACTERS,
        )
        self.commands = annotations.workflow_commands(outcome.comparison)
        self.outputs |= paths | {"files": "\n".join(paths.values()), "base": outcome.base or ""}
        self.outputs["status"] = outcome.comparison.status
        self.exit_status = outcome.exit_status

    def _input(self, name: str) -> str:
        return self.env.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()

    def _note(self, text: str) -> None:
        """For the log and the job's summary."""
        self._speak(text)
        if text not in self.notes:
            self.notes.append(text)


def _unaccepted(service: Service, project: str, commit: str, manifest: str) -> set[str]:
    runs = (run for run in service.history(project, commit) if run.manifest == manifest)
    comparisons = (service.run(run.id).comparison for run in runs)
    return {id_ for found in comparisons if found for id_ in locally.acceptable(found)}


@contextlib.contextmanager
def _commands_off() -> Iterator[None]:
    """The runner obeys a command in any line, even one that quotes a design's error."""
    # It reads the two streams apart, so only one of them can be kept in order.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        sys.stderr.flush()
        print(f"\n::{token}::", flush=True)


def _items(text: str, separator: str) -> list[str]:
    return [item.strip() for item in re.split(separator, text) if item.strip()]
