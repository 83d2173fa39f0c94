"""Telling the hosts' hook what to hold back, and reading what it saw. Its side is in scripts/host_hooks."""

import json
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from review_loop.core.git.repository import Repository
from review_loop.core.git.state import state_folder, write_atomically
from review_loop.spec.review.session import ReviewFolder, SpecSession, all_reviews

BLIND_MINUTES = 60
OPEN_MINUTES = 120  # From the last command.
_GUARD = "guard.json"


class HookState(StrEnum):
    ACTIVE = "active"
    LAPSED = "lapsed"
    NOT_SEEN = "not_seen"


class SubAgentEvidence(StrEnum):
    SEEN = "seen"
    CLAIMED = "claimed"
    NONE = "none"


class Protection(NamedTuple):
    hook: HookState
    sub_agent: SubAgentEvidence
    refused_reads: int
    was_open_before: bool


def write_guard(desk: ReviewFolder, session: SpecSession, hidden: Iterable[str] = ()) -> None:
    content = {
        "root": session.root,
        "session": desk.folder.name,
        "hidden": sorted(hidden),
        "blind_until": session.blind_until,
        "until": time.time() + 60 * OPEN_MINUTES,
    }
    write_atomically(desk.folder.parent / _GUARD, json.dumps(content))


def lift_guard(repository: Repository) -> None:
    (state_folder(repository) / "spec" / _GUARD).unlink(missing_ok=True)


def assess_protection(desk: ReviewFolder, session: SpecSession, files: Collection[str], is_claimed: bool) -> Protection:
    calls = _calls_seen(desk)
    by_sub_agent = {name for call in calls if call["sub_agent"] for name in call["wrote"]}
    by_reviewer = {name for call in calls if not call["sub_agent"] for name in call["wrote"]}
    # Any session in this folder may have left a line. Only the seal or the writing shows that it was the reviewer's.
    saw_writing = bool(files) and set(files) <= by_sub_agent | by_reviewer
    is_late = time.time() > session.blind_until
    is_active = saw_writing or any(call["seals"] for call in calls)
    hook = HookState.LAPSED if calls and is_late else HookState.ACTIVE if is_active else HookState.NOT_SEEN
    spawned = {call.get("spawns") for call in calls} - {None}
    if by_reviewer:
        writer = SubAgentEvidence.NONE
    elif saw_writing and spawned == {"fresh"} and not is_late:
        writer = SubAgentEvidence.SEEN
    else:
        writer = SubAgentEvidence.CLAIMED if is_claimed and spawned != {"fork"} else SubAgentEvidence.NONE
    return Protection(hook, writer, sum(call["refused"] for call in calls), session.was_open_before)


def _calls_seen(desk: ReviewFolder) -> list[dict[str, Any]]:
    log, calls = desk.folder / "seen.jsonl", []
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with suppress(ValueError):  # A line that the hook was stopped in.
            calls.append(json.loads(line))
    return calls


def cancel_review(repository: Repository) -> ReviewFolder | None:
    """End the open review, if there is one. It reads nothing of it, so it works on a damaged one too."""
    lift_guard(repository)
    desks = all_reviews(repository)
    if not desks or desks[-1].cancelled_file.exists():
        return None
    desks[-1].cancelled_file.touch(mode=0o600)
    return desks[-1]
