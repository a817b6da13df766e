"""Projects with runs and tokens of their own, and their visitors."""

import hashlib
from datetime import UTC, datetime

from service_support import Client, tar_of
from sqlalchemy import select
from trends_support import measured, variant

from leakline.result import Result
from leakline_api import gates, lineage, queue
from leakline_api.store.models import Base, LogLine, Run

ROLES = ("read", "submit", "maintain")


class Team:
    """A project in which everything that a page could show holds its ``mark``."""

    def __init__(self, admin, store, name, public=False):
        self.admin, self.store, self.name = admin, store, name
        self.mark = f"mark-of-{name[::-1]}"
        self.api, self.repository = f"/api/v1/projects/{name}", f"https://git.invalid/{self.mark}"
        settings = {"repository": self.repository, "github": f"acme/{self.mark}", "public": public}
        made = admin.put(self.api, json=settings).raise_for_status().json()
        self.tokens = {role: self.token(role) for role in ROLES}
        self.secrets = [made["webhook_secret"], made["badge"].partition("key=")[2]]
        self.secrets += [token[key] for token in self.tokens.values() for key in ("name", "token")]
        self.commit = hashlib.sha1(name.encode()).hexdigest()
        self.base = self.finish(self.submit(commit=self.commit), measured())
        self.weakened = self.finish(self.submit(commit=f"{self.mark}-2", base=self.commit))

    def token(self, role, **fields):
        asked = {"name": f"{role}-key-{self.name[::-1]}", "role": role} | fields
        return self.admin.post(f"{self.api}/tokens", json=asked).raise_for_status().json()

    def client(self, role, cookie=False):
        return visitor(self.admin.url, self.tokens[role]["token"], cookie)

    def submit(self, **fields):
        archive = tar_of({"leakline.yml": self.mark.encode()})
        return self.admin.submit(self.name, archive, branch="main", title=self.mark, **fields)["id"]

    def finish(self, run, *tests):
        definition = {"leakage": {test.name: {"fixed": {"x": "0"}} for test in tests}}
        masked = variant(*tests, definition=definition, cycles=9, area_um2=70)
        result = Result(project=self.mark, seed=1, variants={"masked": masked, self.mark: masked})
        with self.store.begin() as session:
            while (held := queue.take(session)).run_id != run:
                pass
            lineage.link(session, run, None)
            queue.finish(session, held, result)
            said = {"at": datetime.now(UTC), "variant": "", "step": "", "text": self.mark}
            session.add(LogLine(run_id=run, number=1, **said))
        gates.settle(self.store)
        return run

    def run(self, number):
        with self.store() as session:
            return session.get_one(Run, number)


def visitor(url, secret, cookie=False):
    client = Client(url, None if cookie else secret)
    if cookie:
        assert client.post("/sign-in", data={"token": secret}).status_code == 303
    return client


def dump(store):
    """Every row, but for the traces of signing in."""
    tables = [table for table in Base.metadata.sorted_tables if table.name != "browser_sessions"]
    with store() as session:
        return {
            table.name: session.execute(
                select(*(c for c in table.c if c.name != "last_used_at")).order_by(
                    *table.primary_key
                )
            ).all()
            for table in tables
        }
