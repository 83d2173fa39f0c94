"""The file in which `review-loop spec` tells the hook what to hold back. `review_loop.spec.review.protection` writes it."""

from __future__ import annotations

import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Guard(NamedTuple):
    root: Path
    session: Path
    hidden: frozenset[Path]  # Empty once the checks are sealed.
    minutes_left: int

    @property
    def workspace(self) -> Path:
        return self.session / "blind"


def read_guard(file: Path) -> Guard | None:
    """None for one that has run out, or that a change has planted to lock its reviewer out."""
    if any(path.is_symlink() for path in (file, file.parent)) or is_planted(file.parent.parent):
        return None
    stored, now = json.loads(file.read_bytes()), time.time()
    if now > stored["until"]:
        file.unlink()
        return None
    root, left = Path(stored["root"]), stored["blind_until"] - now
    hidden = frozenset(root / name for name in stored["hidden"] if left > 0)
    return Guard(root, file.parent.resolve() / str(int(stored["session"])), hidden, int(left / 60) + 1)


def state_of(root: Path) -> Path:
    return root / os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME") or ".review-loop")


def is_planted(state: Path) -> bool:
    if os.path.isabs(os.path.expanduser(os.environ.get("REVIEW_LOOP_HOME", ""))):
        return False
    command = [
        "git",
        "-C",
        str(state.parent),
        "-c",
        "core.fsmonitor=",
        "ls-files",
        "--",
        f":(literal,icase){state.name}",
    ]
    listed = subprocess.run(command, capture_output=True, timeout=5)
    return state.is_symlink() or bool(listed.returncode or listed.stdout)
