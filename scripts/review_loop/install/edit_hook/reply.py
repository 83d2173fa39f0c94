"""Answering the hook's request. The lessons come from the protected branch (R1), and none is a finding."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from msgspec import Struct, to_builtins

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import WorkTree
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.worktrees import sessions_in_use
from review_loop.core.lessons.lesson import Lesson, State
from review_loop.core.policy.branch import find_protected
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.install.edit_hook.command_edits import CommandRecord, change_by_command
from review_loop.install.edit_hook.edit_change import edit_change, encode_text
from review_loop.install.edit_hook.notices import EditNotice, Nearness, NoticeWriter, one_line, unchecked_notice
from review_loop.install.edit_hook.reach import out_of_reach
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.related_lessons import rank_lessons

_SECONDS = 3  # No batch starts after this. The hook waits for 6.
_SMALLEST_BATCH, _LARGEST_BATCH = 3, 40  # Files.
_PAIRS_IN_A_BATCH = 4_000  # Of a file and a lesson.
_MAX_SESSION_AGE = timedelta(days=7)  # An older apprentice session is abandoned, and hides no lessons.


class _Request(Struct, frozen=True):
    """With neither `texts` nor `command`, it only asks whether there are lessons."""

    root: str
    texts: dict[str, str | None] = {}  # By path: a file's text after an edit that is not yet made. None deletes it.
    command: dict[str, Any] | None = None  # A CommandRecord.

    @property
    def paths(self) -> list[str]:
        return self.command["changed"] if self.command else list(self.texts)


def lessons_for_edit(request_json: str) -> str:
    """Take the hook's JSON request, and return a JSON reply. It has `notices` if there are any lessons at all."""
    started = time.monotonic()
    request = _Request(**json.loads(request_json))  # msgspec's decoder refuses text that is not UTF-8.
    try:
        refs = Refs(Repository(Path(request.root), may_fetch=False))
        policy = load_policy(refs.repository, find_protected(refs, None))
        policy.require_whole(request.paths)
        parsed = policy.lessons_file
        is_any_live = any(each.status is not State.RETIRED for each in parsed.lessons)
        if not (is_any_live or parsed.problems or parsed.misreadings or policy.broken):
            return json.dumps({"branch": policy.ref.name})
        if quiet := out_of_reach(request.texts, policy):
            return json.dumps({"branch": policy.ref.name, "notices": [], "out_of_reach": quiet})
        found = _notices(request, WorkTree(refs.repository, refs.head), policy, started)
        notices = sorted(found, key=lambda each: (each.nearness is not Nearness.MISTAKE, each.is_related))
        return json.dumps({"branch": policy.ref.name, "notices": to_builtins(notices)})
    except Failure as failure:
        return json.dumps({"fault": one_line(failure.fault)})


def _notices(request: _Request, disk: WorkTree, policy: Policy, started: float) -> Iterator[EditNotice]:
    """A large edit is checked in batches for as long as there is time, starting with the files that hold evidence."""
    pinned = {pin.path for lesson in policy.lessons_file.lessons for pin in lesson.pins}
    if request.command:
        record = CommandRecord(**request.command)
        change, unchecked = change_by_command(record, disk, pinned, deadline=started + _SECONDS / 2)
    elif request.texts:
        change, unchecked = edit_change(disk, None, {path: encode_text(new) for path, new in request.texts.items()}), 0
    else:
        return
    withheld = _paths_under_junior_review(disk.repository)
    files = [file for file in change.files if withheld.isdisjoint(file.names)]
    files.sort(key=lambda file: pinned.isdisjoint(file.names))
    size = max(_SMALLEST_BATCH, min(_LARGEST_BATCH, _PAIRS_IN_A_BATCH // (len(policy.lessons_file.lessons) + 1)))
    for start in range(0, len(files), size):
        if start and time.monotonic() > started + _SECONDS:
            unchecked += len(files) - start
            break
        batch = sorted(files[start : start + size], key=lambda file: file.path)
        yield from _notices_for(replace(change, files=tuple(batch)), policy, withheld)
    if unchecked:
        yield unchecked_notice(unchecked, request.root)


def _notices_for(change: Change, policy: Policy, withheld: set[str]) -> list[EditNotice]:
    today, writer = date.today(), NoticeWriter(change, policy)
    ranked = rank_lessons(change, policy, find_applicable_lessons(change, policy, today), today)
    applicable = (writer.applicable(each, each.checked.lesson.id in ranked.strong) for each in ranked.applicable)
    related = [each for each in ranked.related if each.is_strong and _may_be_guessed(each.checked.lesson, withheld)]
    return [*applicable, *writer.problems(), *map(writer.related, related)]


def _may_be_guessed(lesson: Lesson, withheld: set[str]) -> bool:
    """A lesson with a trigger has said when it wants to be heard. One on a junior's files could be their answer."""
    return not lesson.triggers and not any(map(lesson.scope.matches, withheld))


def _paths_under_junior_review(repository: Repository) -> set[str]:
    """Return the paths whose lessons stay hidden, since they would give a junior the answer (R11)."""
    cutoff = datetime.now(UTC) - _MAX_SESSION_AGE
    with suppress(Failure), open_ledger(repository) as ledger:
        if sessions_in_use(ledger):  # Every edit comes here, and these imports are slow.
            from review_loop.apprentice.session import SessionStage
            from review_loop.apprentice.store import open_sessions

            recent = (each for each in open_sessions(ledger) if datetime.fromisoformat(each.started) > cutoff)
            return {path for session in recent if session.stage is SessionStage.READING for path in session.files}
    return set()
