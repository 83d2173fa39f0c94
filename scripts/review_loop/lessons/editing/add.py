"""`lessons add`: checking a new lesson, choosing an id that no branch has used, and appending it to the file."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.locks import locked
from review_loop.core.git.log import log
from review_loop.core.git.refs import Refs
from review_loop.core.globs import Patterns, anchored_pattern, literal_pattern
from review_loop.core.lessons import values
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import ANSWERS_FIELD, LARGEST_FILE, LESSONS_FILE, Kind, Lesson, State, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.scopes import PathIndex, interpret_scope, split_pattern
from review_loop.core.lessons.sections import LESSON_HEADING, numbered_lines, read_sections
from review_loop.core.lessons.unread import Passage, passages_of
from review_loop.core.masking import mask
from review_loop.core.policy.policy import NEEDS_ITS_OWNER
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import SOURCE_FIELD
from review_loop.lessons.editing.file import LessonsEditor, parse_for_editing, read_on_disk, replace_on_disk
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace, one_line
from review_loop.router.lessons_file import problem_lines

MAX_WHY_LENGTH = 10_000
_RECENT_COMMITS = 200
_MIN_WIDE_SCOPE_COMMITS, _MIN_WIDE_SCOPE_SHARE = 5, 0.25  # Of the recent commits. A wide scope reaches both.


class NewLesson(NamedTuple):
    title: str
    kind: Kind
    why: str
    taught_by: str
    scope: Sequence[str] = ()
    evidence: Sequence[str] = ()
    owner: str | None = None
    expires: str | None = None
    answers: str = ""  # The title of the finding that the lesson came from.
    source: str = ""  # The draft that the lesson came from.


def add_lesson(workspace: LessonWorkspace, new: NewLesson) -> EditResult:
    with locked(workspace.root):
        old_text = read_on_disk(workspace.root)
        text, lesson = append_lesson(workspace, new, old_text)
        parsed = parse_lessons(old_text)
        summary = f"Added {lesson.id} to {LESSONS_FILE}."
        if same := next((each for each in parsed.lessons if is_same_lesson(each, lesson)), None):
            text, lesson, summary = old_text, same, f"{same.id} in {LESSONS_FILE} already says this."
        replace_on_disk(workspace.root, old_text, text)
    problems = problem_lines(list(interpret_lessons(parsed, workspace.tree).problems))
    return EditResult(summary, [workspace.check(lesson)], warnings=[*lesson_warnings(workspace, lesson), *problems])


def is_same_lesson(old: Lesson, new: Lesson) -> bool:
    def content(lesson: Lesson) -> tuple[object, ...]:
        lines = [(pin.path, pin.fingerprint) for pin in lesson.pins]
        people = lesson.teacher, lesson.owners
        return lesson.title, lesson.kind, lesson.why, lesson.scope.patterns, lines, people, lesson.expires

    return old.status is State.ACTIVE and not old.problems and content(old) == content(new)


def refuse_secret(name: str, text: str | None) -> None:
    """Refuse text that holds a secret, since masking it would change a person's words (R5)."""
    if text and mask(text) != text:
        raise Failure(
            f'the {name} holds a secret, and would be committed, so nothing was written: "{shorten(mask(text), 200)}"',
            f"ask for the {name} again without it. If it is live, replace it too",
        )


def append_lesson(workspace: LessonWorkspace, new: NewLesson, text: str) -> tuple[str, Lesson]:
    """Return the file's text with the lesson added, and the lesson as it is parsed from that text."""
    title, fields = one_line(new.title), _fields(workspace, new)
    # Check after `_fields`, whose pinning teaches the mask the secrets in the pinned files.
    for name, words in {"why": new.why, "title": title, "teacher": new.taught_by, "owner": new.owner}.items():
        refuse_secret(name, words)
    if not title:
        raise Failure("a lesson needs a title.", "give --title, a short statement of what holds")
    # Also skip ids typed in table rows and list items, which people may already cite.
    lines = numbered_lines(text)
    used: list[Lesson | Passage] = [*parse_for_editing(text).lessons, *passages_of(lines, read_sections(lines))]
    new_id = lesson_id(max(highest_id(used), highest_id_anywhere(workspace.refs)) + 1)
    editor = LessonsEditor(text)
    editor.append(new_id, title, fields)
    added = next((lesson for lesson in parse_lessons(str(editor)).lessons if lesson.id == new_id), None)
    if added is None:
        fault = f"the lesson was not added: the end of {LESSONS_FILE} is inside a comment or a code fence."
        raise Failure(fault, "close it, and run this again")
    if added.problems:
        raise Failure(f"the lesson was not added: {added.problems[0].text}.", added.problems[0].fix)
    return str(editor), added


def highest_id(lessons: Iterable[Lesson | Passage]) -> int:
    return max((int(each.id.removeprefix("L-")) for each in lessons if each.id), default=0)


def highest_id_anywhere(refs: Refs) -> int:
    """The highest id on any branch, local or remote, and on disk in any linked worktree."""
    repository, highest = refs.repository, 0
    blobs = {repository.info(f"{commit}:{LESSONS_FILE}") for commit in {*refs.branches.values(), refs.head} if commit}
    texts = {
        repository.content(blob.oid).decode("utf-8-sig", "replace")
        for blob in blobs
        if blob and blob.kind == "blob" and blob.size <= LARGEST_FILE
    }
    for folder in re.findall(r"(?m)^worktree (.*)", repository.run("worktree", "list", "--porcelain")):
        with suppress(Failure, OSError):
            texts.add(read_on_disk(Path(folder)))
    for text in sorted((text.replace("\0", "") for text in texts), key=len, reverse=True):
        # Most branches have no higher id, and their headings show that without parsing.
        if any(int(number) > highest for number in LESSON_HEADING.findall(text)):
            highest = max(highest, highest_id(parse_lessons(text).lessons))
    return highest


def read_expiry(typed: str, today: date) -> date:
    try:
        expires = values.read_date(typed)
    except ValueError as error:
        raise Failure(f"the expiry {typed!r} {error}.", "write it as YYYY-MM-DD") from None
    if expires < today:
        raise Failure(f"the expiry {expires} has already passed.", "give a future date")
    return expires


def _fields(workspace: LessonWorkspace, new: NewLesson) -> dict[str, list[str]]:
    if not new.why.strip():
        raise Failure("a lesson needs a why, in a person's own words.", "ask them, and pass the answer as --why")
    if len(new.why) > MAX_WHY_LENGTH:
        raise Failure(f"the why is over {MAX_WHY_LENGTH:,} characters.", "keep the reason, and link to the rest")
    taught_by, owner = one_line(new.taught_by), one_line(new.owner or "")
    if not values.read_teacher(taught_by) or (owner and not values.read_people(owner)):
        raise Failure("a lesson needs a named person.", "give --taught-by (and any --owner) as a handle or a name")
    if new.kind is Kind.EXCEPTION and not new.expires:
        raise Failure("an exception loosens a check, so it needs an expiry.", "add --expires YYYY-MM-DD")
    pins = [pin for typed in new.evidence for pin in workspace.pin_argument(typed)]
    scope = [pattern for typed in new.scope for pattern in _scope_patterns(workspace, typed, new.kind)]
    scope = scope or default_scope([pin.path for pin in pins], workspace.tree.entries)
    if not scope:
        raise Failure("a lesson needs evidence or a scope.", "give --evidence PATH:A-B, or --scope GLOB")
    fields = {
        "scope": [values.write_scope(scope)],
        "kind": [new.kind.value],
        "why": values.write_text(new.why),
        "evidence": [values.write_pins(pins)],
        "taught by": [taught_by if values.find_date(taught_by) else workspace.signature(taught_by)],
        "owner": [owner],
        "expires": [str(read_expiry(new.expires, workspace.today)) if new.expires else ""],
        ANSWERS_FIELD: [one_line(mask(new.answers))],
        SOURCE_FIELD: [one_line(mask(new.source))],
        "status": ["active"],
    }
    return {name: value for name, value in fields.items() if value[0]}


def _scope_patterns(workspace: LessonWorkspace, typed: str, kind: Kind) -> list[str]:
    """The patterns in one `--scope` value, made relative to the top of the repository."""
    paths = workspace.tree.entries
    if typed in paths:
        return [literal_pattern(typed)]
    index = PathIndex(paths)
    patterns = [each for item in values.read_scope([one_line(typed)]) for each in split_pattern(item, index, kind)]
    patterns = [workspace.anchor_scope(each) if re.match(r"\.\.?(?:/|$)", each) else each for each in patterns]
    moved = {pattern: workspace.path(pattern) for pattern in Patterns(patterns).unused(paths)}
    still_unused = Patterns(moved.values()).unused(paths)
    return [moved[each] if each in moved and moved[each] not in still_unused else each for each in patterns]


def default_scope(pinned: Iterable[str], all_paths: Collection[str]) -> list[str]:
    # A bare name would match at any depth, so anchor it if another file has that name.
    return [
        anchored_pattern(path)
        if "/" not in path and any(other.endswith(f"/{path}") for other in all_paths)
        else literal_pattern(path)
        for path in dict.fromkeys(pinned)
    ]


def lesson_warnings(workspace: LessonWorkspace, lesson: Lesson) -> Iterator[str]:
    lesson, misreadings = interpret_scope(lesson, PathIndex(workspace.tree.entries))
    yield from (f"{each.problem.text}; {each.problem.fix}" for each in misreadings)
    tip = workspace.protected.ref.commit if workspace.protected else workspace.refs.head
    if lesson.kind not in NEEDS_ITS_OWNER or tip is None:
        return
    with suppress(Unfinished):  # The warning is only advice, so unreadable history does not stop the command.
        commits = log(workspace.repository, f"-{_RECENT_COMMITS}", "--no-merges", tip, with_paths=True)
        hits = sum(any(map(lesson.scope.matches, commit.paths)) for commit in commits)
        if hits >= _MIN_WIDE_SCOPE_COMMITS and hits / len(commits) >= _MIN_WIDE_SCOPE_SHARE:
            yield (
                f"this scope is wide: it would have made {hits} of the last {len(commits)} commits high "
                f"({hits / len(commits):.0%}). Narrow it in {LESSONS_FILE} unless each of those needed its owner."
            )
