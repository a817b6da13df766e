"""Made-up histories in a real database, behind the real app."""

import contextlib
import hashlib
import itertools
import uuid
from datetime import UTC, datetime, timedelta

from service_support import new_database, routes_alone

from leakline.comparison import compare
from leakline.result import LeakageResult, Result, Source, TTrace, VariantResult
from leakline_api.store import database, projects, results
from leakline_api.store.models import Run

TOKEN = "the-token-of-the-tests"
HOSTILE = "=<img src=x onerror=alert(1)>'\"</script><a href='/x'>&amp;%{x}"

_minutes = itertools.count()


def measured(max_t=3.0, name="first-order", **changes):
    leaks = max_t > 5.9
    source = Source(signal="top.t_q", cycle=1, t=max_t, file="sbox.sv", line=88, text="t <= a ^ b;")
    fields = {
        "verdict": "leak" if leaks else "no-leak",
        "sources": [source] if leaks else [],
        "t_trace": TTrace(design=[0.5, 1, -1], strongest=[1, max_t, -2]),
    }
    return LeakageResult(name=name, max_t=max_t, threshold=5.9, traces=2000, **fields | changes)


def variant(*tests, definition=None, **metrics):
    status = "pass" if all(test.passed for test in tests) else "fail"
    return VariantResult(status=status, metrics=metrics, leakage=tests, definition=definition)


class History:
    """A new project."""

    def __init__(self, store):
        self.store, self.name = store, f"p{uuid.uuid4().hex[:8]}"
        self.path = f"/projects/{self.name}"
        with store.begin() as session:
            self.key = projects.find_or_create(session, self.name).badge_key

    def add(self, outcomes=None, base=None, **columns):
        """The run of a commit that is later than all before it, unless told otherwise."""
        minute = next(_minutes)
        defaults = {
            "repository": "https://example.invalid/x.git",
            "commit": hashlib.sha1(str(minute).encode()).hexdigest(),
            "branch": "main",
            "manifest": "leakline.yml",
            "variants": [],
            "committed_at": datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=minute),
            "state": "done" if outcomes else "error",
        }
        with self.store.begin() as session:
            run = Run(project=projects.find(session, self.name), **defaults | columns)
            session.add(run)
            session.flush()
            if outcomes:
                result = Result(project=self.name, seed=1, variants=outcomes)
                before = base and Result(project=self.name, seed=1, variants=base)
                comparison = compare(result, before)
                run.result, run.comparison = map(results.document, (result, comparison))
                run.status = comparison.status
                session.add_all(results.rows(run.id, result))
        return run


@contextlib.contextmanager
def dashboard(postgres_url, folder):
    """A signed-in client and its database. Nothing is evaluated."""
    with (
        database.connect(new_database(postgres_url)) as store,
        routes_alone(store, folder, TOKEN) as client,
    ):
        yield client, store
