"""`lessons add`: checking a new lesson, and writing it in the file that it belongs in."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.log import log
from review_loop.core.lessons import values
from review_loop.core.lessons.interpret import interpret_lesson, load_lessons
from review_loop.core.lessons.lesson import ANSWERS_FIELD, Kind, Lesson, Pin, State, Trigger, lesson_id
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.lessons.triggers.field import MOST_PATTERNS_IN_ALL, write_triggers
from review_loop.core.lessons.triggers.scope import language_scope
from review_loop.core.masking import mask
from review_loop.core.policy.policy import NEEDS_ITS_OWNER
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import SOURCE_FIELD
from review_loop.lessons.editing.branches import KnownBranches
from review_loop.lessons.editing.examples import example_paths
from review_loop.lessons.editing.file import lesson_lines
from review_loop.lessons.editing.file_set import LessonFileSet
from review_loop.lessons.editing.folders import deepest_file, default_scope, pins_in_file, scope_in_file
from review_loop.lessons.editing.placement import choose_id_and_place
from review_loop.lessons.editing.trial import TriggerTrial, try_triggers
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
    triggers: Sequence[Trigger] = ()
    examples: Sequence[str] | None = ()  # Mistakes that the triggers must match. Default: the evidence. None: nothing.
    folder: str | None = None  # The folder whose file it goes in. Default: the deepest that has one and holds it all.


class AddedLesson(NamedTuple):
    typed: Lesson  # As it is parsed from its file.
    is_new: bool  # If not, the file already had it.
    trial: TriggerTrial | None = None


def add_lesson(workspace: LessonWorkspace, new: NewLesson) -> EditResult:
    with workspace.editing() as files:
        lesson, is_new, trial = insert_lesson(workspace, files, new)
    summary = f"Added {lesson.id} to {lesson.file}." if is_new else f"{lesson.id} in {lesson.file} already says this."
    problems = load_lessons(workspace.tree, {lesson.file: files.parsed(lesson.file)}).problems
    warnings = [*lesson_warnings(workspace, lesson), *problem_lines(list(problems))]
    checked = workspace.check(workspace.interpret(lesson))
    return EditResult(summary, [checked], warnings=warnings, files=[lesson.file], trial=trial)


def is_same_lesson(old: Lesson, new: Lesson) -> bool:
    def content(lesson: Lesson) -> tuple[object, ...]:
        lines = [(pin.path, pin.fingerprint) for pin in lesson.pins]
        people = lesson.teacher, lesson.owners
        reach = lesson.file, lesson.scope.patterns, lesson.triggers
        return lesson.title, lesson.kind, lesson.why, reach, lines, people, lesson.expires

    return old.status is State.ACTIVE and not old.problems and content(old) == content(new)


def refuse_secret(name: str, text: str | None) -> None:
    """Refuse text that holds a secret, since masking it would change a person's words (R5)."""
    if text and mask(text) != text:
        raise Failure(
            f'the {name} holds a secret, and would be committed, so nothing was written: "{shorten(mask(text), 200)}"',
            f"ask for the {name} again without it. If it is live, replace it too",
        )


def insert_lesson(
    workspace: LessonWorkspace, files: LessonFileSet, new: NewLesson, target: str | None = None
) -> AddedLesson:
    """Add the lesson to one of `files`, unless it is there already. They are for the ref `target`, or for the disk."""
    _check_words(new)
    pins, scope = pins_and_scope(workspace, new.kind, new.evidence, new.scope, new.triggers, new.examples or ())
    # Check after pinning, which teaches the mask the secrets in the pinned files.
    for name, words in {"why": new.why, "title": new.title, "teacher": new.taught_by, "owner": new.owner}.items():
        refuse_secret(name, words)
    paths = workspace.tree.entries
    file = deepest_file(files.paths, scope, pins, paths) if new.folder is None else workspace.file_in(new.folder)
    title = one_line(new.title)
    fields = _fields(workspace, new, scope_in_file(file, scope, paths), pins_in_file(file, pins))
    (draft,) = parse_lessons("\n".join(lesson_lines(lesson_id(0), title, fields)), file).lessons
    if same := next((each for each in files.lessons_to_edit(file) if is_same_lesson(each, draft)), None):
        return AddedLesson(same, is_new=False)
    trial = None
    if new.triggers:
        _check_pattern_count(files, new.triggers)
        shown_by = () if new.examples is None else pins
        reach = workspace.interpret(draft).scope.patterns
        trial = try_new_triggers(workspace, new.triggers, reach, shown_by, new.examples or ())
    identifier, place = choose_id_and_place(draft, files, KnownBranches(workspace, target))
    with files.editing(file) as editor:
        editor.insert(place.line, place.around(lesson_lines(identifier, title, fields, place.level)))
    added = next((lesson for lesson in files.parsed(file).lessons if lesson.id == identifier), None)
    if added is None:
        fault = f"the lesson was not added: the end of {file} is inside a comment or a code fence."
        raise Failure(fault, "close it, and run this again")
    if added.problems:
        raise Failure(f"the lesson was not added: {added.problems[0].text}.", added.problems[0].fix)
    return AddedLesson(added, is_new=True, trial=trial)


def pins_and_scope(
    workspace: LessonWorkspace,
    kind: Kind,
    evidence: Sequence[str],
    scope: Sequence[str],
    triggers: Sequence[Trigger],
    examples: Sequence[str],
) -> tuple[list[Pin], list[str]]:
    """Pin the evidence, and work out the scope. Both start at the top of the repository."""
    pins = [pin for typed in evidence for pin in workspace.pin_argument(typed)]
    patterns, pinned = workspace.scope_arguments(scope, kind), [pin.path for pin in pins]
    if not patterns and triggers and kind is not Kind.EXCEPTION:  # No default ever widens an exception.
        patterns = language_scope(pinned or example_paths(workspace, examples))
    if not (patterns := patterns or default_scope(pinned, workspace.tree.entries)):
        raise Failure("a lesson needs evidence or a scope.", "give --evidence PATH:A-B, or --scope GLOB")
    return pins, patterns


def try_new_triggers(
    workspace: LessonWorkspace,
    triggers: Sequence[Trigger],
    scope: Sequence[str],
    pins: Sequence[Pin],
    examples: Sequence[str],
) -> TriggerTrial:
    for path in example_paths(workspace, examples):
        workspace.remember_secrets(path)
    for trigger in triggers:
        refuse_secret("trigger", "\n".join((trigger.pattern, *trigger.without)))
    return try_triggers(workspace, triggers, scope, pins, examples)


def _check_pattern_count(files: LessonFileSet, triggers: Sequence[Trigger]) -> None:
    total = len(triggers) + sum(len(each.triggers) for each in files.lessons() if each.status is not State.RETIRED)
    if total > MOST_PATTERNS_IN_ALL:
        fault = f"the lessons would have {total:,} patterns, and the limit is {MOST_PATTERNS_IN_ALL:,}."
        raise Failure(fault, "retire lessons whose triggers are no longer needed")


def read_expiry(typed: str, today: date) -> date:
    try:
        expires = values.read_date(typed)
    except ValueError as error:
        raise Failure(f"the expiry {typed!r} {error}.", "write it as YYYY-MM-DD") from None
    if expires < today:
        raise Failure(f"the expiry {expires} has already passed.", "give a future date with --expires YYYY-MM-DD")
    return expires


def _check_words(new: NewLesson) -> None:
    if not new.title.strip():
        raise Failure("a lesson needs a title.", "give --title, a short statement of what holds")
    if not new.why.strip():
        raise Failure("a lesson needs a why, in a person's own words.", "ask them, and pass the answer as --why")
    if len(new.why) > MAX_WHY_LENGTH:
        raise Failure(f"the why is over {MAX_WHY_LENGTH:,} characters.", "keep the reason, and link to the rest")
    taught_by, owner = one_line(new.taught_by), one_line(new.owner or "")
    if not values.read_teacher(taught_by) or (owner and not values.read_people(owner)):
        raise Failure("a lesson needs a named person.", "give --taught-by (and any --owner) as a handle or a name")
    if new.kind is Kind.EXCEPTION and not new.expires:
        raise Failure("an exception loosens a check, so it needs an expiry.", "add --expires YYYY-MM-DD")


def _fields(workspace: LessonWorkspace, new: NewLesson, scope: list[str], pins: list[Pin]) -> dict[str, list[str]]:
    taught_by = one_line(new.taught_by)
    fields = {
        "scope": [values.write_scope(scope)],
        "kind": [new.kind.value],
        "when": [write_triggers(new.triggers)],
        "why": values.write_text(new.why),
        "evidence": [values.write_pins(pins)],
        "taught by": [taught_by if values.find_date(taught_by) else workspace.signature(taught_by)],
        "owner": [one_line(new.owner or "")],
        "expires": [str(read_expiry(new.expires, workspace.today)) if new.expires else ""],
        ANSWERS_FIELD: [one_line(mask(new.answers))],
        SOURCE_FIELD: [one_line(mask(new.source))],
        "status": ["active"],
    }
    return {name: value for name, value in fields.items() if value[0]}


def lesson_warnings(workspace: LessonWorkspace, typed: Lesson) -> Iterator[str]:
    lesson, misreadings = interpret_lesson(typed, workspace.tree)
    yield from dict.fromkeys(f"{each.problem.text}; {each.problem.fix}" for each in misreadings)
    tip = workspace.protected.ref.commit if workspace.protected else workspace.refs.head
    if lesson.kind not in NEEDS_ITS_OWNER or lesson.triggers or tip is None:  # A trigger's trial counts its own hits.
        return
    with suppress(Unfinished):  # The warning is only advice, so unreadable history does not stop the command.
        commits = log(workspace.repository, f"-{_RECENT_COMMITS}", "--no-merges", tip, with_paths=True)
        hits = sum(any(map(lesson.scope.matches, commit.paths)) for commit in commits)
        if hits >= _MIN_WIDE_SCOPE_COMMITS and hits / len(commits) >= _MIN_WIDE_SCOPE_SHARE:
            trigger = f" If the mistake shows in code, run `review-loop lessons confirm {lesson.id} --when PATTERN`."
            yield (
                f"this scope is wide: it would have made {hits} of the last {len(commits)} commits high "
                f"({hits / len(commits):.0%}). Narrow it in {lesson.file} unless each of those needed its owner."
                + (trigger if lesson.kind is Kind.INCIDENT else "")
            )
