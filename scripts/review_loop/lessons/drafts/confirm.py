"""Which drafts still wait for a person, and what a draft gives to `lessons add`."""

from collections.abc import Iterable

from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Commit
from review_loop.core.lessons.lesson import Lesson, Pin
from review_loop.core.lessons.parse import parse_lessons, read_lessons
from review_loop.core.lines import format_range
from review_loop.lessons.drafts.dismissals import dismissed_ids
from review_loop.lessons.drafts.store import DraftLesson, confirmed_ids, find_draft
from review_loop.lessons.editing.file import read_working
from review_loop.lessons.editing.workspace import LessonWorkspace


def known_lessons(desk: LessonWorkspace) -> list[Lesson]:
    """Those on disk, which may not be merged yet, and those of the protected branch."""
    merged = read_lessons(Commit(desk.refs.repository, desk.protected.ref.commit)).lessons if desk.protected else ()
    return [*parse_lessons(read_working(desk.root)).lessons, *merged]


def waiting(desk: LessonWorkspace, drafts: Iterable[DraftLesson]) -> list[DraftLesson]:
    """Those that were neither confirmed nor dismissed."""
    settled = dismissed_ids(desk) | confirmed_ids(known_lessons(desk)).keys()
    return [draft for draft in drafts if settled.isdisjoint(draft.ids)]


def draft_to_confirm(desk: LessonWorkspace, typed: str) -> DraftLesson:
    draft = find_draft(desk.refs.repository, typed)
    if lesson := confirmed_ids(known_lessons(desk)).get(draft.id):
        raise Failure(f"{draft.id} is already the lesson {lesson}.", f"see `lessons show {lesson} --ref WORKTREE`")
    return draft


def drafted_evidence(desk: LessonWorkspace, draft: DraftLesson) -> tuple[str, ...]:
    """As a person would type it, for the lines as they are on disk."""
    return tuple(_on_disk(desk, draft, pin) for pin in draft.evidence)


def drafted_source(draft: DraftLesson) -> str:
    commits = " ".join(commit[:10] for commit in draft.source.commits[:5])
    return ", ".join(filter(None, (draft.id, draft.source.text, commits, draft.source.url)))


def _on_disk(desk: LessonWorkspace, draft: DraftLesson, pin: Pin) -> str:
    if pin.commit:
        found = desk.follow(pin)
        if not found.state.is_fresh:
            raise Failure(
                f"the lines of {draft.id} in {pin.path} are not the same on disk as at {pin.commit[:10]}.",
                "update your branch, or say where they are with --evidence PATH:A-B",
            )
        pin = Pin(found.path, found.start, found.end)
    # The whole path, since a typed one is first looked for in the current folder.
    return f"{desk.root / pin.path}" + (f":{format_range(pin.start, pin.end or pin.start)}" if pin.start else "")
