"""Reading guard.json, in which `review-loop spec` lists the files to hide from an agent until its checks are sealed."""

from __future__ import annotations

import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class SpecGuard(NamedTuple):
    root: Path
    session: Path
    hidden: frozenset[Path]  # Empty once the checks are sealed.
    minutes_left: int

    @property
    def workspace(self) -> Path:
        return self.session / "blind"


def read_guard(file: Path) -> SpecGuard | None:
    """None if it has expired, or if the change under review supplied it, which could lock its reviewer out."""
    if any(path.is_symlink() for path in (file, file.parent)) or is_untrusted(file.parent.parent):
        return None
    stored, now = json.loads(file.read_bytes()), time.time()
    if now > stored["until"]:
        file.unlink()
        return None
    root, seconds_left = Path(stored["root"]), stored["blind_until"] - now
    hidden = frozenset(root / name for name in stored["hidden"] if seconds_left > 0)
    return SpecGuard(root, file.parent.resolve() / str(int(stored["session"])), hidden, int(seconds_left / 60) + 1)


def local_state_folder(root: Path) -> Path:
    return root / os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME") or ".review-loop")


def is_untrusted(state: Path) -> bool:
    """Whether the state folder may have come with the change: it is a link, git tracks it, or git cannot say."""
    if os.path.isabs(os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME", ""))):
        return False
    pathspec = f":(literal,icase){state.name}"
    command = ["git", "-C", str(state.parent), "-c", "core.fsmonitor=", "ls-files", "--", pathspec]
    tracked = subprocess.run(command, capture_output=True, timeout=5)
    return state.is_symlink() or bool(tracked.returncode or tracked.stdout)
