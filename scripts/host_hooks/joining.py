"""Moving state that a sandboxed command left in a working tree into the clone's shared state.

Hooks run outside the sandbox, so they can do this before a `git clean` deletes it.
"""

import os
import sys

from bootstrap import PROJECT
from host_hooks.folders import field, worktree_root, worktree_roots

TIMEOUT_SECONDS = 8  # The host allows 10. A join that takes longer continues in the background.
_PENDING_FILES = ("ledger.sqlite", ".review-loop-dismissed", "drafts", "scores", "history.sqlite", "spec/unsaved")
# An agent writes a spec review's checks itself, so no command marks them as unsaved.
_MAY_AFFECT_CHECKS = (".review-loop/spec/", " clean", "worktree remove", " stash")


def join_pending_state(event: str) -> None:
    """`event` is the host's JSON, not decoded."""
    folder = field(event, "cwd")
    root = worktree_root(os.path.join(os.path.realpath(folder), ".")) or worktree_root(os.path.join(os.getcwd(), "."))
    if not root or os.environ.get("REVIEW_LOOP_HOME"):
        return
    names = (*_PENDING_FILES, "spec") if any(words in event for words in _MAY_AFFECT_CHECKS) else _PENDING_FILES
    if any(os.path.exists(os.path.join(each, ".review-loop", name)) for each in worktree_roots(root) for name in names):
        _start_package(root)


def _start_package(root: str) -> None:
    import subprocess
    from contextlib import suppress

    command = [sys.executable, "-I", "-S", "-B", os.path.join(PROJECT, "hooks", "join_state.py"), root]
    null = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):  # The next command tries again, and says what is wrong.
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True).wait(TIMEOUT_SECONDS)
