"""Showing an agent the lessons that cover its edit, once each.

Both hosts deliver added context only with the result of the edit. So a lesson stops the edit, and the retry passes.
"""

from __future__ import annotations

import json
import os
import shlex
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bootstrap import PROJECT, SCRIPTS
from host_hooks.clues import is_watched, keep_clues, may_be_covered, note_of
from host_hooks.edits import Edit, edits_of
from host_hooks.folders import root_of
from host_hooks.guard import read_guard, state_of
from host_hooks.shown import STOPPED, digest, make_room, told_to

SETTING = "review-loop.lessonsBeforeEdit"
MOST_SHOWN = 5
MOST_NAMED = 10
MOST_SECONDS = 6  # The host allows 10.
_IN_FULL = 0  # Nearer than any edit can come.
_STOPS = (
    "review-loop: this edit was not made yet. First read what the team has recorded about the code that it changes."
)
_RETRY = (
    "Next: if the edit keeps to the active lessons, send it again as it is; they will not stop it twice. If it goes "
    "against one, change it, or tell the person and let them decide. Check any edit that you sent along with it too."
)
_TELLS = "review-loop: about the team's lessons for the code that you are editing."
_CHECK = "Next: keep to the active lessons, in this edit and in later ones."


class Notice(NamedTuple):
    """A lesson, as `review_loop.install.edit_hook` gives it."""

    key: str
    nearness: int  # From 1, for an edit of its own lines.
    stops: bool
    path: str
    heading: str
    text: str


class Advice(NamedTuple):
    text: str = ""
    stops: bool = False


def advice_for(call: Mapping[str, Any]) -> Advice:
    """Nothing is said unless it was recorded as said, or the retry would be stopped too."""
    with suppress(OSError, sqlite3.Error, subprocess.SubprocessError):
        deadline, notices = time.monotonic() + MOST_SECONDS, list[Notice]()
        for root, edits in _by_root(edits_of(call) if call.get("session_id") else []).items():
            if any(may_be_covered(edit.path) for edit in edits) and _is_wanted(root):
                notices += _notices(root, edits, deadline)
        if notices:
            with told_to(call) as told:
                return _advice(notices, told, STOPPED + digest(call["tool_input"]))
    return Advice()


def _by_root(edits: Sequence[Edit]) -> dict[Path, list[Edit]]:
    found: dict[Path, list[Edit]] = {}
    for edit in edits:
        root = Path(root_of(edit.path))
        if root.is_absolute() and not any(map(Path(edit.path).is_relative_to, (state_of(root), root / ".git"))):
            found.setdefault(root, []).append(edit)
    return found


def _is_wanted(root: Path) -> bool:
    guard_file = state_of(root) / "spec" / "guard.json"
    if guard_file.is_file() and (guard := read_guard(guard_file)) and guard.hidden:
        return False  # Blind checks come from the spec alone.
    command = ["git", "-C", str(root), "config", "--type=bool", SETTING]
    return subprocess.run(command, capture_output=True, timeout=3).stdout.strip() != b"false"


def _notices(root: Path, edits: Sequence[Edit], deadline: float) -> list[Notice]:
    note = Path(note_of(str(root)))
    asked = {"root": str(root), "edits": edits, "wants_clues": not note.exists()}
    found = _ask_package(json.dumps(asked), deadline - time.monotonic())
    if "fault" in found and (root / "REVIEW-LESSONS.md").exists():
        heading, path = f"The lessons could not be read: {found['fault']}", edits[0].path
        text = f"{heading} To see them, run: {_lookup([path])}"
        return [Notice(digest(str(root)), sys.maxsize, False, path, heading, text)]
    if asked["wants_clues"] and not found.get("is_passing") and is_watched(found.get("branch", "main")):
        make_room(note.parent)
        keep_clues(str(note), found.get("clues", []))
    return [Notice(**each) for each in found.get("notices", [])]


def _ask_package(asked: str, seconds: float) -> dict[str, Any]:
    command = [sys.executable, "-I", "-S", "-B", os.path.join(PROJECT, "hooks", "find_lessons.py")]
    try:
        done = subprocess.run(command, input=asked.encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return {"fault": "it took too long.", "is_passing": True}
    return {"fault": "review-loop failed."} if done.returncode else dict(json.loads(done.stdout))


def _advice(notices: Sequence[Notice], told: dict[str, int], call: str) -> Advice:
    """A lesson for which there was no room comes up again only when an edit comes nearer to it."""
    nearest: dict[str, Notice] = {}
    for each in sorted(notices, key=lambda each: each.nearness):
        nearest.setdefault(each.key, each)
    new = [each for each in nearest.values() if each.key not in told or each.nearness < told[each.key]]
    if not new:
        return Advice()
    shown, rest = new[:MOST_SHOWN], new[MOST_SHOWN:]
    stops = shown[0].stops and call not in told
    told.update({each.key: each.nearness for each in rest}, **{each.key: _IN_FULL for each in shown})
    told[call] = _IN_FULL
    first, last = (_STOPS, _RETRY) if stops else (_TELLS, _CHECK)
    return Advice("\n\n".join([first, *(each.text for each in shown), *_named(rest), last]), stops)


def _named(rest: Sequence[Notice]) -> Iterator[str]:
    if rest:
        paths = list(dict.fromkeys(each.path for each in rest))[:MOST_SHOWN]
        opening = f"{len(rest):,} more. To read them, run: {_lookup(paths)}"
        yield "\n".join([opening, *(each.heading for each in rest[:MOST_NAMED])])


def _lookup(paths: Sequence[str]) -> str:
    return shlex.join(["python3", os.path.join(SCRIPTS, "review-loop"), "lessons", "for", *paths])
