"""A clone with no checkout, which reaches its remote with a token. Only `fetch` and `push` ever hold the token."""

import base64
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from review_loop.core.git.process import GitResult, run_isolated_git, start_git, wait_for_git
from review_loop.core.git.repository import Repository
from review_loop.core.git.state import make_folder, make_private

_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
_DROPPED_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_ASKPASS", "SSH_ASKPASS")


def is_missing_ref(fetched: GitResult) -> bool:
    """Whether the remote was reached, and does not have what was asked for."""
    return bool(re.search("not our ref|unadvertised object|couldn't find remote ref", fetched.stderr))


class RemoteClone:
    def __init__(self, folder: Path, url: str, token: Callable[[], str]) -> None:
        self.folder, self._url, self._token = folder, url, token
        self._lock = _locks[folder]
        with self._lock:
            if not (folder / ".git" / "objects").is_dir():  # Git makes that folder last.
                make_folder(folder)
                run_isolated_git(folder, "init", "--quiet", "--template=", "--initial-branch=none")
            make_private(folder)

    def open(self) -> Repository:
        return Repository(self.folder)

    def fetch(self, *refspecs: str) -> GitResult:
        options = ("--quiet", "--no-tags", "--prune", "--no-recurse-submodules", "--no-write-fetch-head")
        return self._run_with_token("fetch", *options, "--", self._url, *refspecs)

    def push(self, commit: str, branch: str, expected: str) -> GitResult:
        """Push only if the branch is still at `expected`. An empty one means that the branch must not exist."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{expected}"
        return self._run_with_token("push", "--quiet", lease, "--", self._url, f"{commit}:{ref}")

    def tidy(self) -> None:
        with self._lock:
            self.open().attempt("-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")

    def _run_with_token(self, *arguments: str) -> GitResult:
        secret = base64.b64encode(f"x-access-token:{self._token()}".encode()).decode()
        settings = {
            f"http.{self._url}.extraHeader": f"Authorization: Basic {secret}",
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "120",
            "credential.helper": "",
            "core.hooksPath": os.devnull,
            "gc.auto": "0",
            "maintenance.auto": "false",
        }
        # In the environment, since other users can read a command line.
        environment = {name: value for name, value in os.environ.items() if name not in _DROPPED_VARIABLES}
        inherited = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(settings.items(), inherited):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(inherited + len(settings))
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "http:https:file"}
        with self._lock:
            return wait_for_git(start_git(self.folder, arguments, environment))
