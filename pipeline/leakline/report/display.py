"""Progress: live bars on a terminal, and a few plain lines in a log."""

import threading
from collections import Counter
from dataclasses import dataclass
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from leakline.errors import CancelledError
from leakline.progress import Event
from leakline.report.text import STYLES, literal
from leakline.report.wording import count

__all__ = ["ProgressDisplay"]

_LOG_INTERVAL_S = 15
"""The least time between two text bars of one step."""

_LOG_BAR_WIDTH = 20
_CANCELLED = str(CancelledError())


@dataclass
class _Step:
    event: Event
    started: float
    logged: float


class ProgressDisplay:
    """A :data:`leakline.progress.Listener` for use in a ``with`` block, from any thread."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._lock = threading.Lock()
        self._steps: dict[tuple[str, str], _Step] = {}
        self._started = console.get_time()
        self._spinner = Spinner("dots", style=STYLES["active"])
        self._live: Live | None = None
        if console.is_terminal and not console.is_dumb_terminal:
            self._live = Live(
                console=console,
                get_renderable=self._render,
                transient=True,
                # Standard output may be carrying the result.
                redirect_stdout=False,
            )

    def __enter__(self) -> Self:
        self._started = self._console.get_time()
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()
            if events := [step.event for step in self._snapshot()]:
                self._console.print(self._folded(events))

    def __call__(self, event: Event) -> None:
        with self._lock:
            line = self._record(event, self._console.get_time())
        # Printing takes rich's lock, which its refresh thread holds while it waits for ours.
        if line is not None:
            self._console.print(line, soft_wrap=True)

    def _record(self, event: Event, now: float) -> Text | None:
        """Stores the event, and returns the line to print for it, if any."""
        key = (event.variant, event.step)
        step = self._steps.get(key)
        if step is not None and step.event == event and event.state != "running":
            return None
        if step is None or step.event.state != "running":
            step = self._steps[key] = _Step(event, started=now, logged=now)
        step.event = event

        if event.message == _CANCELLED:  # Whoever cancelled it says so, and once.
            return None
        if event.state == "failed":
            reason = next(iter(event.message.strip().splitlines()), "")
            return _line(event, f"failed: {reason}" if reason else "failed", STYLES["bad"])
        if self._live:
            return None
        if event.state == "cached":
            return _line(event, "cached")
        if event.state == "done":
            return _line(event, f"done in {_duration(now - step.started)}")
        if event.total and now - step.logged >= _LOG_INTERVAL_S:
            step.logged = now
            filled = _LOG_BAR_WIDTH * min(event.done, event.total) // event.total
            return _line(event, f"[{'#' * filled:-<{_LOG_BAR_WIDTH}}] {_traces(event)}")
        return None

    def _snapshot(self) -> list[_Step]:
        with self._lock:
            return [_Step(s.event, s.started, s.logged) for s in self._steps.values()]

    def _render(self) -> RenderableType:
        steps = self._snapshot()
        running = [step for step in steps if step.event.state == "running"]
        # Where the screen is too short for all, the steps that are under way come first.
        running.sort(key=lambda step: not step.event.done)
        room = max(self._console.height - 3, 1)
        now = self._console.get_time()

        rows = Table.grid(padding=(0, 1))
        rows.add_column(no_wrap=True)
        rows.add_column(no_wrap=True, max_width=max(self._console.width - 48, 12))
        rows.add_column()
        rows.add_column(no_wrap=True, justify="right")
        rows.add_column(no_wrap=True, justify="right", style="dim")
        for step in running[:room]:
            event = step.event
            width = 30 if self._console.width >= 100 else 14
            bar = ProgressBar(event.total or None, event.done, width, animation_time=now)
            elapsed = _duration(now - step.started)
            rows.add_row(self._spinner, _name(event), bar, _traces(event), elapsed)

        parts: list[RenderableType] = [self._folded([step.event for step in steps]), rows]
        if hidden := len(running[room:]):
            parts.append(Text(f"  and {hidden} more", "dim"))
        return Group(*parts)

    def _folded(self, events: list[Event]) -> Text:
        """Every finished step, in one line."""
        states = Counter(event.state for event in events)
        line = Text(f"{count(states['done'] + states['cached'], 'step')} done")
        if states["cached"]:
            line.append(f" ({states['cached']} cached)")
        if states["failed"]:
            line.append(f", {states['failed']} failed", STYLES["bad"])
        return line.append(f" in {_duration(self._console.get_time() - self._started)}", "dim")


def _name(event: Event) -> Text:
    return literal(" ".join(f"{event.variant} {event.step}".split()))


def _line(event: Event, text: str, style: str = "") -> Text:
    return Text.assemble(_name(event), "  ", literal(text, style))


def _traces(event: Event) -> str:
    return f"{event.done:,}/{event.total:,} traces" if event.total else ""


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    return f"{int(seconds) // 60}m{int(seconds) % 60:02}s"
