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
from host_hooks.edits import Edit, parse_edits
from host_hooks.folders import worktree_root
from host_hooks.path_filter import filter_file, is_watched, may_be_covered, save_filter
from host_hooks.shown_lessons import BLOCKED_CALL_PREFIX, digest, prepare_cache_folder, shown_to_agent
from host_hooks.spec_guard import local_state_folder, read_guard

SETTING = "review-loop.lessonsBeforeEdit"
MAX_SHOWN = 5
MAX_NAMED = 10
TIMEOUT_SECONDS = 6  # The host allows 10.
_SHOWN_IN_FULL = 0  # As a nearness, this is lower than any edit's, so the lesson is not shown again.
_BLOCKED_INTRO = (
    "review-loop: this edit was not made yet. First read what the team has recorded about the code that it changes."
)
_BLOCKED_NEXT_STEP = (
    "Next: if the edit keeps to the active lessons, send it again as it is; they will not stop it twice. If it goes "
    "against one, change it, or tell the person and let them decide. Check any edit that you sent along with it too."
)
_CONTEXT_INTRO = "review-loop: about the team's lessons for the code that you are editing."
_CONTEXT_NEXT_STEP = "Next: keep to the active lessons, in this edit and in later ones."


class Notice(NamedTuple):
    """A lesson that covers an edit. The fields are the keys that `review_loop.install.edit_hook` prints."""

    key: str
    nearness: int  # 1 for an edit of the lesson's own lines, and larger for edits further away.
    stops: bool  # Whether it blocks the edit.
    path: str
    heading: str
    text: str


class Advice(NamedTuple):
    text: str = ""
    stops: bool = False


def advice_for_edit(call: Mapping[str, Any]) -> Advice:
    """Return no advice if it cannot be recorded as shown, since it would then block the retry too."""
    with suppress(OSError, sqlite3.Error, subprocess.SubprocessError):
        deadline, notices = time.monotonic() + TIMEOUT_SECONDS, list[Notice]()
        for root, edits in _edits_by_root(parse_edits(call) if call.get("session_id") else []).items():
            if any(may_be_covered(edit.path) for edit in edits) and _is_enabled(root):
                notices += _find_notices(root, edits, deadline)
        if notices:
            with shown_to_agent(call) as history:
                return _compose_advice(notices, history, BLOCKED_CALL_PREFIX + digest(call["tool_input"]))
    return Advice()


def _edits_by_root(edits: Sequence[Edit]) -> dict[Path, list[Edit]]:
    grouped: dict[Path, list[Edit]] = {}
    for edit in edits:
        root = Path(worktree_root(edit.path))
        is_state = any(map(Path(edit.path).is_relative_to, (local_state_folder(root), root / ".git")))
        if root.is_absolute() and not is_state:
            grouped.setdefault(root, []).append(edit)
    return grouped


def _is_enabled(root: Path) -> bool:
    guard_file = local_state_folder(root) / "spec" / "guard.json"
    if guard_file.is_file() and (guard := read_guard(guard_file)) and guard.hidden:
        return False  # Blind checks come from the spec alone.
    command = ["git", "-C", str(root), "config", "--type=bool", SETTING]
    return subprocess.run(command, capture_output=True, timeout=3).stdout.strip() != b"false"


def _find_notices(root: Path, edits: Sequence[Edit], deadline: float) -> list[Notice]:
    cached_filter = Path(filter_file(str(root)))
    query = {"root": str(root), "edits": edits, "wants_clues": not cached_filter.exists()}
    result = _query_package(json.dumps(query), deadline - time.monotonic())
    if "fault" in result and (root / "REVIEW-LESSONS.md").exists():
        heading, path = f"The lessons could not be read: {result['fault']}", edits[0].path
        text = f"{heading} To see them, run: {_lookup_command([path])}"
        return [Notice(key=digest(str(root)), nearness=sys.maxsize, stops=False, path=path, heading=heading, text=text)]
    if query["wants_clues"] and not result.get("is_passing") and is_watched(result.get("branch", "main")):
        prepare_cache_folder(cached_filter.parent)
        save_filter(str(cached_filter), result.get("clues", []))
    return [Notice(**each) for each in result.get("notices", [])]


def _query_package(query: str, seconds: float) -> dict[str, Any]:
    command = [sys.executable, "-I", "-S", "-B", os.path.join(PROJECT, "hooks", "find_lessons.py")]
    try:
        done = subprocess.run(command, input=query.encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return {"fault": "it took too long.", "is_passing": True}
    return {"fault": "review-loop failed."} if done.returncode else dict(json.loads(done.stdout))


def _compose_advice(notices: Sequence[Notice], history: dict[str, int], call_key: str) -> Advice:
    """Choose the lessons to show, and add them to `history`. One that did not fit returns when an edit comes nearer."""
    nearest: dict[str, Notice] = {}
    for each in sorted(notices, key=lambda each: each.nearness):
        nearest.setdefault(each.key, each)
    new = [each for each in nearest.values() if each.key not in history or each.nearness < history[each.key]]
    if not new:
        return Advice()
    shown, rest = new[:MAX_SHOWN], new[MAX_SHOWN:]
    stops = shown[0].stops and call_key not in history
    history.update({each.key: each.nearness for each in rest}, **{each.key: _SHOWN_IN_FULL for each in shown})
    history[call_key] = _SHOWN_IN_FULL
    first, last = (_BLOCKED_INTRO, _BLOCKED_NEXT_STEP) if stops else (_CONTEXT_INTRO, _CONTEXT_NEXT_STEP)
    return Advice("\n\n".join([first, *(each.text for each in shown), *_list_remaining(rest), last]), stops)


def _list_remaining(rest: Sequence[Notice]) -> Iterator[str]:
    if rest:
        paths = list(dict.fromkeys(each.path for each in rest))[:MAX_SHOWN]
        opening = f"{len(rest):,} more. To read them, run: {_lookup_command(paths)}"
        yield "\n".join([opening, *(each.heading for each in rest[:MAX_NAMED])])


def _lookup_command(paths: Sequence[str]) -> str:
    return shlex.join(["python3", os.path.join(SCRIPTS, "review-loop"), "lessons", "for", *paths])
