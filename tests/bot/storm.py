"""Many deliveries, some of them twice, with workers killed along the way. The benchmark runs the same at full size."""

import random
from collections import Counter

import sqlalchemy
from serving import ask, signed
from workflow_run import GATE, SUMMARY

from panel.scripts import FAULTY, ORDERS


class Storm:
    """Each pull request is opened, then pushed to, commented on and approved, in some order and only as it falls."""

    def __init__(self, hub, start, workers, seed=6):
        self.hub, self._start, self._random = hub, start, random.Random(seed)
        self._homes = list(range(workers))
        self.services = list(map(start, self._homes))
        self.sent, self.commands, self.kills, self.seconds = {}, [], 0, {"/webhook": [], "/health": []}
        hub.work.commit({"shop/orders.py": ORDERS})
        hub.push("main")

    def run(self, deliveries, kills, call=lambda *request: ask(*request), patience=120):
        for number in range(1, deliveries + 1):
            is_repeat = bool(self.sent) and self._random.random() < 0.2
            body, headers = self._random.choice(list(self.sent.values())) if is_repeat else signed(*self._event())
            self.sent[headers["X-GitHub-Delivery"]] = body, headers
            port = self._random.choice(self.services).port
            requests = [("POST", "/webhook", body, headers), ("GET", "/health")]
            for request in self._random.sample(requests, 2):
                status, answer, seconds = call(port, *request)
                assert status == (202 if request[1] == "/webhook" and not is_repeat else 200), answer
                self.seconds[request[1]].append(seconds)
            if number % (deliveries // kills) == 0:
                self._kill()
        self.services[0].settle(patience)

    def _kill(self):
        """With several workers, every other one that dies never returns, and a stranger takes its place."""
        which = self.kills % len(self.services)
        self.services[which].kill()
        self.kills += 1
        if which:
            self._homes[which] = max(self._homes) + 1
        self.services[which] = self._start(self._homes[which])

    def _event(self):
        hub, kind = self.hub, self._random.choice(["open", "push", "approve", "command", "command"])
        if kind == "open" or not hub.pulls:
            branch = f"change-{len(hub.pulls) + 1}"
            hub.work.git("switch", "-qc", branch, "main")
            hub.work.commit({"shop/orders.py": FAULTY, "note.txt": branch})
            return "pull_request", hub.event("pull_request", number=hub.open_pull(branch))
        number = self._random.choice(list(hub.pulls)[-10:])
        if kind == "push":
            hub.work.git("switch", "-q", hub.pulls[number].head)
            hub.work.commit({"note.txt": f"{self._random.random()}\n"})
            hub.push(hub.pulls[number].head)
            return "pull_request", hub.event("pull_request", "synchronize", number)
        if kind == "approve":
            hub.review(number, "bob")
            return "pull_request_review", hub.event("pull_request_review", number=number)
        comment = hub.comment(number, "dana", f"/miss shop/orders.py:9 Defect {len(self.commands)}")
        self.commands.append(number)
        return "issue_comment", hub.event("issue_comment", comment=comment)

    def audit(self, database, inline=0):
        """Counts of what went wrong, from GitHub's side and from the queue's own table."""
        hub, faults = self.hub, Counter()
        posted = Counter(path for method, path in hub.writes if method == "POST")
        for number, pull in hub.pulls.items():
            bodies = [each["body"] for each in hub.comments(number)]
            summaries = [each for each in bodies if each.startswith(SUMMARY)]
            replies = sum(each.startswith("<!-- review-loop:reply") for each in bodies)
            wanted, findings = self.commands.count(number), len(hub.inline_comments(number))
            is_approved = any(each.by == "bob" and each.commit == pull.head_sha for each in pull.reviews)
            states = [each["state"] for each in hub.statuses(pull.head_sha) if each["context"] == GATE]
            faults["lost"] += max(0, wanted - replies) + (findings < inline)
            faults["lost"] += not any(f"At {pull.head_sha[:7]}" in x and "still reading" not in x for x in summaries)
            faults["wrong gate"] += states[-1:] != ["success" if is_approved else "pending"]
            # By what was posted, since the bot removes a second summary.
            faults["doubled"] += max(0, posted[f"/repos/acme/shop/issues/{number}/comments"] - 1 - wanted)
            faults["doubled"] += max(0, findings - inline)
        url = database.replace("://", "+psycopg://") or f"sqlite:///{self.services[0].state}/queue.sqlite"
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            query = f"SELECT workflow_uuid, status, recovery_attempts FROM {'dbos.' * bool(database)}workflow_status"
            rows = connection.exec_driver_sql(query).all()
        self.resumed = sum(attempts > 1 for *_, attempts in rows)
        done = Counter(
            x.split(":")[1] for x, status, _ in rows if status in ("SUCCESS", "CANCELLED") and x[-2:] == ":0"
        )
        faults["lost"] += sum(done[delivery] != 2 for delivery in self.sent)  # A task in each lane.
        return faults
