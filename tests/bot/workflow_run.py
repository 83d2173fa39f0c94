"""`review-loop github` as a workflow runs it: one event, a token, and nothing kept from the run before."""

import json
import os
from unittest import mock

from panel.scripts import ORDERS
from repos import Repo

GATE = "review-loop/gate"
SUMMARY = "<!-- review-loop:summary "
HIGH = 'floor: [{paths: ["billing/"], level: high, why: moves money}]\n'


class Bot:
    def __init__(self, hub, folder):
        self.hub, self.folder, self.runs = hub, folder, 0
        folder.mkdir()

    def protect(self, files):
        work = self.hub.work
        work.git("switch", "-q", "main")
        work.commit(files)
        return self.hub.push("main")

    def propose(self, change=None, rules=None, branch="feature", **options):
        """Opens a pull request, after putting the shop and any `rules` on main."""
        self.protect({"shop/orders.py": ORDERS, **(rules or {})})
        self.hub.work.branch(branch)
        self.hub.work.commit(change or {"shop/notes.py": "LIMIT = 1\n"})
        return self.hub.open_pull(branch, **options)

    def push(self, files, branch="feature", **options):
        self.hub.work.git("switch", "-q", branch)
        self.hub.work.commit(files)
        return self.hub.push(branch, **options)

    def rebase(self, files, branch="feature", **options):
        self.protect(files)
        self.hub.work.git("rebase", "-q", "main", branch)
        return self.hub.push(branch, **options)

    def deliver(self, name, payload, *arguments, token=None, env=None):
        self.runs += 1
        self.state, event = self.folder / f"state-{self.runs}", self.folder / "event.json"
        event.write_bytes(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        variables = {
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(event),
            "GITHUB_API_URL": self.hub.api_url,
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_TOKEN": self.hub.token if token is None else token,
        }
        with mock.patch.dict(os.environ, variables | (env or {})):
            return Repo(self.folder).run("github", "--state", self.state, "--format", "json", *arguments)

    def handle(self, name="pull_request", action=None, number=1, *arguments, code=0, token=None, env=None, **about):
        payload = {} if name == "schedule" else self.hub.event(name, action, number, **about)
        result = self.deliver(name, payload, *arguments, token=token, env=env)
        assert result.code == code, result.err
        return result.json("github")

    def count(self, number=1, **options):
        """Runs the gate alone, and gives its status."""
        self.handle("pull_request", "synchronize", number, "--lane", "gate", **options)
        return self.status(self.hub.pulls[number].head_sha)

    def status(self, commit=None, context=GATE):
        statuses = self.hub.statuses(commit or self.hub.pulls[1].head_sha)
        return next(((x["state"], x["description"]) for x in reversed(statuses) if x["context"] == context), None)

    def summary(self, number=1):
        (only,) = [each["body"] for each in self.hub.comments(number) if each["body"].startswith(SUMMARY)]
        return only

    def ledger(self):
        """What the last run recorded."""
        return json.loads(Repo(self.state / "repositories/acme/shop").run("ledger", "export").out)
