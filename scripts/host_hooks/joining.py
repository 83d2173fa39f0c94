"""Hooks run outside a sandbox, so they can bring what it wrote into the clone's shared state, before a `git clean`."""

import os
import sys

from host_hooks.folders import root_of, worktrees_of

MOST_SECONDS = 8  # The host allows 10. A join that takes longer goes on by itself.
_WAITING = ("ledger.sqlite", ".review-loop-dismissed", "drafts", "scores", "history.sqlite", "spec/unsaved")
# An agent writes a spec review's checks itself, and no command leaves word of them.
_TOUCHES_CHECKS = (".review-loop/spec/", " clean", "worktree remove", " stash")


def join_what_waits(event: str) -> None:
    """`event` is the host's JSON, not decoded."""
    folder = event.partition('"cwd"')[2].partition('"')[2].partition('"')[0].replace("\\\\", "\\")
    root = root_of(os.path.join(os.path.realpath(folder), ".")) or root_of(os.path.join(os.getcwd(), "."))
    if not root or os.environ.get("REVIEW_LOOP_HOME"):
        return
    names = (*_WAITING, "spec") if any(words in event for words in _TOUCHES_CHECKS) else _WAITING
    if any(os.path.exists(os.path.join(each, ".review-loop", name)) for each in worktrees_of(root) for name in names):
        _start_package(root)


def _start_package(root: str) -> None:
    import subprocess
    from contextlib import suppress

    from bootstrap import PROJECT

    command = [sys.executable, "-I", "-S", "-B", os.path.join(PROJECT, "hooks", "join_state.py"), root]
    quiet = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):  # The next command tries again, and says what is wrong.
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True).wait(MOST_SECONDS)
