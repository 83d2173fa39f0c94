"""Keep the checks blind: write the guard file that tells the host's hook which reads to block, and read its log."""

import json
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

from msgspec import Struct, convert, structs

from review_loop.core.git.repository import Repository
from review_loop.core.git.state import state_folder, write_atomically
from review_loop.core.output.document import doc
from review_loop.spec.review.backup import HOOK_LOG, SPEC_FOLDER
from review_loop.spec.review.session import ReviewFolder, SpecSession, all_reviews

BLIND_MINUTES = 60
_GUARD_MINUTES = 120  # How long the guard lasts after the last `spec` command.
_GUARD_FILE = "guard.json"


class HookState(StrEnum):
    ACTIVE = "active"
    LAPSED = "lapsed"
    NOT_SEEN = "not_seen"


class SubAgentEvidence(StrEnum):
    SEEN = "seen"
    CLAIMED = "claimed"
    NONE = "none"


class Protection(Struct, frozen=True):
    hook: HookState
    sub_agent: Annotated[SubAgentEvidence, doc("Whether a fresh sub-agent wrote the checks.")]
    refused_reads: int
    was_open_before: Annotated[bool, doc("An earlier review here had already let this code be read.")]


class _Guard(Struct):
    root: str
    session: str
    hidden: list[str]
    blind_until: float
    until: float


class _LoggedToolCall(Struct):
    sub_agent: bool
    wrote: list[str]
    seals: bool
    refused: bool
    spawns: str | None = None


def write_guard(folder: ReviewFolder, session: SpecSession, hidden: Iterable[str] = ()) -> None:
    guard = _Guard(
        root=session.root,
        session=folder.path.name,
        hidden=sorted(hidden),
        blind_until=session.blind_until,
        until=time.time() + 60 * _GUARD_MINUTES,
    )
    write_atomically(folder.path.parent / _GUARD_FILE, json.dumps(structs.asdict(guard)))


def lift_guard(repository: Repository) -> None:
    (state_folder(repository) / SPEC_FOLDER / _GUARD_FILE).unlink(missing_ok=True)


def assess_protection(folder: ReviewFolder, session: SpecSession, files: Collection[str], claimed: bool) -> Protection:
    calls = _logged_calls(folder)
    by_sub_agent = {name for call in calls if call.sub_agent for name in call.wrote}
    by_reviewer = {name for call in calls if not call.sub_agent for name in call.wrote}
    # Any agent session in this folder can add to the log, so the hook counts as active only if it saw the checks
    # being written or sealed.
    saw_writing = bool(files) and set(files) <= by_sub_agent | by_reviewer
    is_late = time.time() > session.blind_until
    is_active = saw_writing or any(call.seals for call in calls)
    hook = HookState.LAPSED if calls and is_late else HookState.ACTIVE if is_active else HookState.NOT_SEEN
    spawned = {call.spawns for call in calls} - {None}
    if by_reviewer:
        writer = SubAgentEvidence.NONE
    elif saw_writing and spawned == {"fresh"} and not is_late:
        writer = SubAgentEvidence.SEEN
    else:
        writer = SubAgentEvidence.CLAIMED if claimed and spawned != {"fork"} else SubAgentEvidence.NONE
    return Protection(hook, writer, sum(call.refused for call in calls), session.was_open_before)


def _logged_calls(folder: ReviewFolder) -> list[_LoggedToolCall]:
    log, calls = folder.path / HOOK_LOG, []
    for line in log.read_bytes().splitlines() if log.exists() else []:
        with suppress(ValueError):  # The hook may have been killed in the middle of a line.
            calls.append(convert(json.loads(line), _LoggedToolCall))
    return calls


def cancel_review(repository: Repository) -> ReviewFolder | None:
    """Cancel the open review, if any. Its files are not read, so a damaged review can be cancelled too."""
    lift_guard(repository)
    folders = all_reviews(repository)
    if not folders or folders[-1].cancelled_file.exists():
        return None
    folders[-1].cancelled_file.touch(mode=0o600)
    return folders[-1]
