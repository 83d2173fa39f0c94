"""A GitHub on loopback, with one repository, that checks every request and reply against GitHub's own description.

What people do on it (`push`, `open_pull`, `review` and the rest) is in `hub_state`.
"""

import copy
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from hub_events import Payload, examples
from hub_rest import app_key
from hub_server import API, Server, Trap, failure, rate_limited
from hub_state import State, locked
from hub_views import Views


def _copies(view, records):
    return copy.deepcopy([view(record) for record in records])


class Hub(State):
    """`log` holds the REST calls. Its paths, like those that faults are searched for in, lack /api/v3 and the query."""

    def __init__(self, folder):
        super().__init__(Path(folder).resolve())
        self.log, self.violations = [], []

    def __enter__(self):
        self._server = Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + API
        self.views = Views(self)
        return self

    def __exit__(self, *_):
        self._server.stop()

    @property
    def app_key(self):
        layout = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
        return app_key().private_bytes(*layout, serialization.NoEncryption()).decode()

    @property
    def writes(self):
        return [(method, path) for method, path in self.log if method != "GET"]

    @locked
    def comments(self, number):
        return _copies(self.views.comment, self.numbered[number].comments)

    @locked
    def inline_comments(self, number):
        return _copies(self.views.inline, self.pulls[number].inline)

    @locked
    def reviews(self, number):
        return _copies(self.views.review, self.pulls[number].reviews)

    @locked
    def labels(self, number):
        return list(self.numbered[number].labels)

    @locked
    def requested(self, number):
        return self.pulls[number].reviewers + self.pulls[number].teams

    @locked
    def statuses(self, sha):
        return _copies(lambda status: self.views.status(sha, status), self.statuses_by_sha.get(sha, []))

    @locked
    def issues(self):
        return _copies(self.views.issue, [issue for issue in self.numbered.values() if issue.number not in self.pulls])

    def fail(self, method, path_regex, how, times=1, after=False):
        """`how` is a status, "drop" or "empty". Git's requests match only a pattern that holds ".git"."""
        self._server.faults.append(Trap(method, path_regex, lambda: failure(how), times, after))

    def rate_limit(self, times=1, secondary=False, wait=1):
        self._server.faults.append(Trap(None, "", lambda: rate_limited(secondary, wait), times))

    def redirect(self, path, to):
        self._server.faults.append(Trap("GET", f"^{path}$", lambda: (301, {"Location": self.api_url + to}, b""), 99))

    def on(self, method, path_regex, callback):
        self._server.hooks.append(Trap(method, path_regex, callback))

    @locked
    def event(self, name, action=None, number=None, comment=None, review=None, ref=None, sha=None, by="alice", **run):
        """Without a `comment`, `review` or `sha`, the event is about the latest one."""
        return copy.deepcopy(Payload(self, name, action, number, comment, review, ref, sha, by, run).build())

    def examples(self):
        return [(name, copy.deepcopy(payload)) for name, payloads in examples().items() for payload in payloads]
