"""A person's verdict on a draft: confirming it as a lesson, or dismissing it.

A confirmed draft is named in its lesson's `source` field. A dismissed one gets a line in a file for the team to commit,
which affects no review and so is not one of the rule files (R3).
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.user_files import write_user_file
from review_loop.core.lessons.lesson import Lesson, Pin
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.lessons.values import read_teacher
from review_loop.core.lines import format_location
from review_loop.core.masking import mask
from review_loop.core.output.terminal import print_note
from review_loop.core.text import decode, refuse_nul, shorten
from review_loop.lessons.drafts import dismissal_log
from review_loop.lessons.drafts.dismissal_log import DISMISSED_FILE, ids_in
from review_loop.lessons.drafts.store import SOURCE_FIELD, DraftLesson, find_draft, list_drafts
from review_loop.lessons.editing.file import read_editable
from review_loop.lessons.editing.workspace import LessonWorkspace
from review_loop.lessons.own_words import default_person

_HEADING = "# Draft lessons that review-loop is not to offer again. `review-loop lessons dismiss` writes each line.\n"


def dismissed_ids(workspace: LessonWorkspace) -> set[str]:
    lines = _read(workspace.root / DISMISSED_FILE).splitlines()
    lines += dismissal_log.current_lines(SharedState(workspace.repository))
    if workspace.protected_tree:
        lines += (read_rule_file(workspace.protected_tree, DISMISSED_FILE) or "").splitlines()
    return set(ids_in(*lines))


def dismiss_drafts(
    workspace: LessonWorkspace, drafts: Sequence[DraftLesson], because: str | None, by: str | None
) -> None:
    note = workspace.signature(by or default_person(workspace.repository))
    if because and because.strip():
        note += f": {shorten(mask(because), 500)}"

    def missing_from(lines: Sequence[str]) -> str:
        known = set(ids_in(*lines))
        new = [draft for draft in drafts if not known.issuperset(draft.ids)]
        return "".join(f"{' '.join(draft.ids)} # {shorten(mask(draft.title), 120)} ({note})\n" for draft in new)

    state, file = SharedState(workspace.repository), workspace.root / DISMISSED_FILE
    with locked(workspace.root), state.lock():
        text, logged = _read(file), dismissal_log.current_lines(state)
        if lines := missing_from(text.splitlines()):
            if not text.endswith("\n"):
                lines = ("\n" if text else _HEADING) + lines
            write_user_file(file, text + (lines.replace("\n", "\r\n") if "\r\n" in text else lines))
        if lines := missing_from(logged):
            dismissal_log.append_to_log(state, lines)


def undo_dismissals(workspace: LessonWorkspace, ids: Sequence[str]) -> None:
    state, file = SharedState(workspace.repository), workspace.root / DISMISSED_FILE
    with locked(workspace.root), state.lock():
        lines = _read(file).splitlines(keepends=True)
        kept = [line for line in lines if set(ids).isdisjoint(ids_in(line))]
        if kept != lines:
            write_user_file(file, "".join(kept))
        dismissal_log.append_to_log(state, f"{dismissal_log.UNDO}{' '.join(ids)}\n")


def _read(file: Path) -> str:
    text = decode(read_editable(file, fix_if_large="delete its oldest lines"), file.name)
    refuse_nul(text, file.name)
    return text


def confirmed_ids(lessons: Iterable[Lesson]) -> dict[str, str]:
    sources = ((lesson.id, " ".join(lesson.lines_of(SOURCE_FIELD))) for lesson in lessons)
    return {draft: lesson for lesson, source in sources for draft in re.findall(r"\bD-[0-9a-f]{8}\b", source)}


def pending_drafts(workspace: LessonWorkspace) -> list[DraftLesson]:
    settled = dismissed_ids(workspace) | confirmed_ids(workspace.known_lessons()).keys()
    return [draft for draft in list_drafts(workspace.repository) if settled.isdisjoint(draft.ids)]


def draft_to_confirm(workspace: LessonWorkspace, typed: str) -> DraftLesson:
    draft = find_draft(workspace.repository, typed)
    if lesson := confirmed_ids(workspace.known_lessons()).get(draft.id):
        raise Failure(f"{draft.id} is already the lesson {lesson}.", f"see `lessons show {lesson} --ref WORKTREE`")
    return draft


def is_why_accepted(draft: DraftLesson | None, accept_why: bool, why: str | None, taught_by: str | None) -> bool:
    """Whether the draft's own why becomes the lesson's (R5). At a terminal, the person is asked."""
    if not accept_why:
        if not draft or not draft.why or why or taught_by or not sys.stdin.isatty():
            return False
        print_note(f'{draft.taught_by or "It"} said: "{draft.why}"')
        return click.confirm("Accept that why as it is?", err=True)
    if not draft:
        raise Failure("--accept-why takes the why of a draft.", "add --draft ID")
    if not draft.why:
        fault = f"{draft.id} has no why to accept: only a lesson imported from a lessons file has one."
        raise Failure(fault, "ask the person for the why, in their own words, and give it as --why")
    if why:
        raise Failure("--accept-why and --why both give the why.", "give one of them")
    if taught_by and read_teacher(draft.taught_by) not in (None, read_teacher(taught_by)):
        fault = f"the why of {draft.id} is in the words of {read_teacher(draft.taught_by)}, who stays its teacher."
        raise Failure(fault, "leave out --taught-by, and name who is responsible here with --owner")
    return True


def source_field(draft: DraftLesson, accepted_in: Repository | None = None) -> str:
    """Say where a lesson came from. If its why was accepted as it is, the clone's git identity says by whom."""
    commits = " ".join(commit[:10] for commit in draft.source.commits[:5])
    acceptance = f"why accepted by {default_person(accepted_in) or 'a person'}" if accepted_in else ""
    return ", ".join(filter(None, (draft.id, draft.source.text, commits, draft.source.url, acceptance)))


def evidence_arguments(workspace: LessonWorkspace, draft: DraftLesson) -> Iterator[str]:
    """The draft's evidence as `--evidence` values, followed to where the lines now are on disk."""
    for pin in draft.evidence:
        found = workspace.follow(Pin(pin.path, pin.start, pin.end, pin.commit)) if pin.commit else None
        if found and not found.state.is_fresh:
            fault = f"the lines of {draft.id} in {pin.path} are not the same on disk as at {pin.commit:.10}."
            raise Failure(fault, "update your branch, or say where they are with --evidence PATH:A-B")
        place = found or pin
        # The path is absolute, since a relative one is first looked for in the current folder.
        yield format_location(str(workspace.root / place.path), place.start, place.end)
