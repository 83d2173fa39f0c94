"""Lesson ids that no branch has used.

`lessons add`.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.locks import locked
from review_loop.core.git.refs import Refs
from review_loop.core.globs import Patterns, anchored_pattern, literal_pattern
from review_loop.core.lessons import values
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import (
    ANSWERS_FIELD,
    LARGEST_FILE,
    LESSONS_FILE,
    Kind,
    Lesson,
    LessonsFile,
    Pin,
    State,
    lesson_id,
)
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, interpret_scope, split_pattern
from review_loop.core.lessons.sections import LESSON_HEADING, numbered_lines, read_sections
from review_loop.core.lessons.unread import passages_of
from review_loop.core.masking import mask
from review_loop.core.policy.owners import NEEDS_ITS_OWNER
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import SOURCE_FIELD
from review_loop.lessons.editing.file import LessonsEditor, parse_for_editing, read_working, replace_working
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace
from review_loop.router.lesson_problems import problem_lines


def highest_in(book: LessonsFile) -> int:
    return max((int(lesson.id[2:]) for lesson in book.lessons), default=0)


def highest_unread(text: str) -> int:
    """People may already cite an id that they gave to a table's row, or to a list item."""
    lines = numbered_lines(text)
    return max((int(each.id[2:]) for each in passages_of(lines, read_sections(lines)) if each.id), default=0)


def highest_elsewhere(refs: Refs) -> int:
    """The highest id on any branch, local or remote, and on disk in any linked worktree."""
    repository, highest = refs.repository, 0
    found = {repository.info(f"{commit}:{LESSONS_FILE}") for commit in {*refs.branches.values(), refs.head} if commit}
    texts = {
        repository.content(info.oid).decode("utf-8-sig", "replace").replace("\0", "")
        for info in found
        if info and info.kind == "blob" and info.size <= LARGEST_FILE
    }
    for line in repository.run("worktree", "list", "--porcelain").split("\n"):
        try:
            texts.update([read_working(Path(line[9:])).replace("\0", "")] if line.startswith("worktree ") else [])
        except (Failure, OSError):
            continue
    for text in sorted(texts, key=len, reverse=True):
        # Most branches cannot raise it, and the headings show that without parsing.
        if any(int(number) > highest for number in LESSON_HEADING.findall(text)):
            highest = max(highest, highest_in(parse_lessons(text)))
    return highest


LONGEST_WHY = 10_000
_RECENT_COMMITS = 200
_MANY, _WIDE = 5, 0.25


class NewLesson(NamedTuple):
    title: str
    kind: Kind
    why: str
    taught_by: str
    scope: Sequence[str] = ()
    evidence: Sequence[str] = ()
    owner: str | None = None
    expires: str | None = None
    answers: str = ""  # The title of the finding that it came from.
    source: str = ""  # The draft that it came from.


def add_lesson(desk: LessonWorkspace, teaching: NewLesson) -> EditResult:
    with locked(desk.root):
        old = read_working(desk.root)
        text, lesson = append_lesson(desk, teaching, old)
        book = parse_lessons(old)
        twin = next((each for each in book.lessons if is_same_lesson(each, lesson)), None)
        replace_working(desk.root, old, old if twin else text)
    summary = f"{twin.id} in {LESSONS_FILE} already says this." if twin else f"Added {lesson.id} to {LESSONS_FILE}."
    warnings = [
        *lesson_warnings(desk, twin or lesson),
        *problem_lines(list(interpret_lessons(book, desk.tree).problems)),
    ]
    return EditResult(summary, [desk.check(twin or lesson)], warnings=warnings)


def is_same_lesson(old: Lesson, new: Lesson) -> bool:
    """Whether `new` is what repeating the command that wrote `old` gives, on any day."""

    def said(lesson: Lesson) -> tuple[object, ...]:
        lines = [(pin.path, pin.fingerprint) for pin in lesson.pins]
        people = lesson.teacher, lesson.owners
        return lesson.title, lesson.kind, lesson.why, lesson.scope.patterns, lines, people, lesson.expires

    return old.status is State.ACTIVE and not old.problems and said(old) == said(new)


def refuse_secret(name: str, text: str) -> None:
    """To mask it would change a person's words (R5), so they choose new ones."""
    if mask(text) != text:
        raise Failure(
            f'the {name} holds a secret, and would be committed, so nothing was written: "{shorten(mask(text), 200)}"',
            f"ask for the {name} again without it. If it is live, replace it too",
        )


def append_lesson(desk: LessonWorkspace, teaching: NewLesson, text: str) -> tuple[str, Lesson]:
    """A lessons file with this one added, and the lesson as it reads back."""
    title, fields = one_line(teaching.title), _fields(desk, teaching)
    # After the pins, which teach the mask the secrets of their files.
    for name, words in (
        ("why", teaching.why),
        ("title", title),
        ("teacher", teaching.taught_by),
        ("owner", teaching.owner),
    ):
        refuse_secret(name, words or "")
    if not title:
        raise Failure("a lesson needs a title.", "give --title, a short statement of what holds")
    identity = lesson_id(
        max(highest_elsewhere(desk.refs), highest_in(parse_for_editing(text)), highest_unread(text)) + 1
    )
    draft = LessonsEditor(text)
    draft.append(identity, title, fields)
    added = next((lesson for lesson in parse_lessons(str(draft)).lessons if lesson.id == identity), None)
    if added is None:
        fault = f"the lesson was not added: the end of {LESSONS_FILE} is inside a comment or a code fence."
        raise Failure(fault, "close it, and run this again")
    for problem in added.problems:
        raise Failure(f"the lesson was not added: {problem.text}.", problem.fix)
    return str(draft), added


def one_line(text: str) -> str:
    return " ".join(text.split())


def read_expiry(typed: str, today: date) -> date:
    try:
        expires = values.read_date(typed)
    except ValueError as error:
        raise Failure(f"the expiry {typed!r} {error}.", "write it as YYYY-MM-DD") from None
    if expires < today:
        raise Failure(f"the expiry {expires} has already passed.", "give a date to come")
    return expires


def _fields(desk: LessonWorkspace, teaching: NewLesson) -> dict[str, list[str]]:
    if not teaching.why.strip():
        raise Failure("a lesson needs a why, in a person's own words.", "ask them, and pass the answer as --why")
    if len(teaching.why) > LONGEST_WHY:
        raise Failure(f"the why is over {LONGEST_WHY:,} characters.", "keep the reason, and link to the rest")
    taught_by, owner = one_line(teaching.taught_by), one_line(teaching.owner or "")
    if not values.read_teacher(taught_by) or (owner and not values.read_people(owner)):
        raise Failure("a lesson needs a named person.", "give --taught-by (and any --owner) as a handle or a name")
    if teaching.kind is Kind.EXCEPTION and not teaching.expires:
        raise Failure("an exception loosens a check, so it needs an expiry.", "add --expires YYYY-MM-DD")
    pins = [pin for typed in teaching.evidence for pin in desk.pin_typed(typed)]
    scope = [pattern for typed in teaching.scope for pattern in _scope(desk, typed, teaching.kind)] or default_scope(
        desk, pins
    )
    if not scope:
        raise Failure("a lesson needs evidence or a scope.", "give --evidence PATH:A-B, or --scope GLOB")
    fields = {
        "scope": [values.write_scope(scope)],
        "kind": [teaching.kind.value],
        "why": values.write_text(teaching.why),
        "evidence": [values.write_pins(pins)],
        "taught by": [taught_by if values.find_date(taught_by) else f"{taught_by}, {desk.today}"],
        "owner": [owner],
        "expires": [str(read_expiry(teaching.expires, desk.today)) if teaching.expires else ""],
        ANSWERS_FIELD: [one_line(mask(teaching.answers))],
        SOURCE_FIELD: [one_line(mask(teaching.source))],
        "status": ["active"],
    }
    return {name: value for name, value in fields.items() if value[0]}


def _scope(desk: LessonWorkspace, typed: str, kind: Kind) -> list[str]:
    if typed in desk.tree.entries:
        return [literal_pattern(typed)]
    files = PathIndex(desk.tree.entries)
    patterns = [
        each for pattern in values.read_scope([one_line(typed)]) for each in split_pattern(pattern, files, kind)
    ]
    # A scope is read from the top of the repository. One typed in a subfolder is moved there.
    patterns = [desk.scope_from_here(each) if re.match(r"\.\.?(?:/|$)", each) else each for each in patterns]
    unused = Patterns(patterns).unused(desk.tree.entries)
    moved = {pattern: desk.path(pattern) for pattern in unused}
    still_unused = Patterns(moved.values()).unused(desk.tree.entries)
    return [moved[each] if each in moved and moved[each] not in still_unused else each for each in patterns]


def default_scope(desk: LessonWorkspace, pins: Sequence[Pin]) -> list[str]:
    # A bare name would match at any depth, so it is anchored if another file has that name.
    return [
        anchored_pattern(path)
        if "/" not in path and any(other.endswith(f"/{path}") for other in desk.tree.entries)
        else literal_pattern(path)
        for path in dict.fromkeys(pin.path for pin in pins)
    ]


def lesson_warnings(desk: LessonWorkspace, lesson: Lesson) -> Iterator[str]:
    lesson, misreadings = interpret_scope(lesson, PathIndex(desk.tree.entries))
    yield from (f"{each.problem.text}; {each.problem.fix}" for each in misreadings)
    tip = desk.protected.ref.commit if desk.protected else desk.refs.head
    if lesson.kind not in NEEDS_ITS_OWNER or tip is None:
        return
    log = desk.refs.repository.attempt(
        "log", f"-{_RECENT_COMMITS}", "--no-merges", "--no-renames", "--name-only", "-z", "--format=%x01", tip, "--"
    )
    commits = [record.removeprefix("\0\n").split("\0") for record in log.text.split("\x01")[1:]]
    hits = sum(any(path and lesson.scope.matches(path) for path in paths) for paths in commits)
    if hits >= _MANY and hits / len(commits) >= _WIDE:
        yield (
            f"this scope is wide: it would have made {hits} of the last {len(commits)} commits high "
            f"({hits / len(commits):.0%}). Narrow it in {LESSONS_FILE} unless each of those needed its owner."
        )
