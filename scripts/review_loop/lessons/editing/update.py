"""Keeping lessons true: confirm, retire, reassign, and writing down what `check` found."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.lessons import values
from review_loop.core.lessons.evidence.tracker import Evidence, EvidenceState
from review_loop.core.lessons.lesson import Lesson, LessonsFile, Pin, State
from review_loop.core.lessons.parse import parse_lessons
from review_loop.core.policy.people import People, person_key
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count, list_first
from review_loop.lessons.editing.add import one_line, read_expiry, refuse_secret
from review_loop.lessons.editing.file import (
    LessonsEditor,
    find_lesson,
    parse_for_editing,
    read_working,
    replace_working,
    rewrite,
)
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace


def confirm_lesson(
    desk: LessonWorkspace, identity: str, evidence: Sequence[str], by: str | None, expires: str | None
) -> EditResult:
    """A person says that it still holds, for the lines as they are now."""
    expiry = read_expiry(expires, desk.today) if expires else None
    typed = [pin for each in evidence for pin in desk.pin_typed(each)]

    def edit(draft: LessonsEditor, book: LessonsFile) -> list[Lesson]:
        lesson = find_lesson(book, identity)
        if lesson.expires and lesson.expires < desk.today and not expiry:
            raise Failure(
                f"{lesson.id} expired on {lesson.expires}.", "renew it with --expires YYYY-MM-DD, or retire it"
            )
        found = () if typed else desk.check(replace(lesson, status=State.ACTIVE)).evidence
        _repin(draft, desk, lesson, typed or [_confirmed(desk, lesson, each) for each in found])
        if expiry:
            draft.set_field(lesson, "expires", str(expiry))
        if lesson.field("status"):
            draft.set_status(lesson, State.ACTIVE)
        draft.set_field(lesson, "confirmed", _stamp(desk, by))
        for problem in find_lesson(parse_lessons(str(draft)), identity).problems:
            raise Failure(f"{problem.text}, so it was not confirmed.", problem.fix)
        return [lesson]

    return _edit(desk, edit, lambda ids: f"Confirmed {ids[0]}.")


def _confirmed(desk: LessonWorkspace, lesson: Lesson, found: Evidence) -> Pin:
    if not found.now:
        why = found.note or f"its lines in {found.path} cannot be found"
        raise Failure(
            f"{lesson.id} was not confirmed: {why}.", "say where it lives now with --evidence PATH:A-B, or retire it"
        )
    return desk.pin(Pin(found.path, found.start, found.end))


def retire_lesson(desk: LessonWorkspace, identity: str, because: str | None, by: str | None) -> EditResult:
    refuse_secret("reason", because or "")

    def edit(draft: LessonsEditor, book: LessonsFile) -> list[Lesson]:
        lesson = find_lesson(book, identity)
        if lesson.status is not State.RETIRED:
            draft.set_status(lesson, State.RETIRED)
            draft.set_field(lesson, "retired", _stamp(desk, by) + (f": {one_line(because)}" if because else ""))
        return [lesson]

    return _edit(desk, edit, lambda ids: f"Retired {ids[0]}. It stays in the file, and no longer bears on reviews.")


def reassign_lessons(desk: LessonWorkspace, old: str, new: str) -> EditResult:
    new = one_line(new)
    if len(values.read_people(new)) != 1:
        raise Failure(f"{new!r} does not name one person or team.", "give a handle, such as @dana")
    people = (
        load_policy(desk.refs.repository, desk.protected).config.people if desk.protected else People({}, frozenset())
    )

    def is_old(person: str) -> bool:
        return person_key(people.handle(person)).lstrip("@") == person_key(people.handle(old)).lstrip("@")

    def handed(item: str) -> list[str]:
        named = values.read_people(item)
        return [new if is_old(each) else each for each in named] if any(map(is_old, named)) else [item]

    def edit(draft: LessonsEditor, book: LessonsFile) -> list[Lesson]:
        live = [lesson for lesson in book.lessons if lesson.status is not State.RETIRED]
        theirs = [lesson for lesson in live if any(map(is_old, lesson.owners))]
        if not theirs:
            owners = list_first(dict.fromkeys(owner for lesson in live for owner in lesson.owners), 10)
            raise Failure(f"{old} owns no lesson.", f"the owners are: {owners}" if owners else "check the lessons file")
        for lesson in theirs:
            items = values.read_items(lesson.lines_of("owner")) if lesson.named_owners else [old]
            draft.set_field(lesson, "owner", ", ".join(dict.fromkeys(each for item in items for each in handed(item))))
        return theirs

    return _edit(
        desk, edit, lambda ids: f"{new} takes over {count(len(ids), 'lesson')} from {old}: {list_first(ids, 10)}."
    )


def write_findings(desk: LessonWorkspace) -> list[str]:
    """Mark stale lessons and re-pin moved ones. What is unknown here may be fine in a fuller clone, so it stays."""
    text = read_working(desk.root)
    draft, done = LessonsEditor(text), []
    for lesson in parse_for_editing(text).lessons:
        evidence = desk.check(lesson).evidence if lesson.status is State.ACTIVE else ()
        states = {each.state for each in evidence}
        if states & {EvidenceState.CHANGED, EvidenceState.DELETED}:
            draft.set_status(lesson, State.STALE)
            done.append(f"marked {lesson.id} stale")
        elif states & {EvidenceState.MOVED, EvidenceState.REFORMATTED} and not lesson.problems:
            _repin(draft, desk, lesson, [_followed(desk, each) for each in evidence])
            done.append(f"re-pinned {lesson.id}")
    return done if done and replace_working(desk.root, text, str(draft)) else []


def _followed(desk: LessonWorkspace, found: Evidence) -> Pin:
    if found.state not in (EvidenceState.MOVED, EvidenceState.REFORMATTED):
        return found.pin
    return desk.pin(Pin(found.path, found.start, found.end))


def _repin(draft: LessonsEditor, desk: LessonWorkspace, lesson: Lesson, pins: list[Pin]) -> None:
    if not pins:
        return
    draft.set_field(lesson, "evidence", values.write_pins(pins, values.read_notes(lesson.lines_of("evidence"))))
    was_covered = any(lesson.scope.matches(pin.path) for pin in lesson.pins)
    old_paths = {pin.path for pin in lesson.pins}
    escaped = [pin.path for pin in pins if pin.path not in old_paths and not lesson.scope.matches(pin.path)]
    if escaped and was_covered and lesson.field("scope"):  # The scope follows the code.
        unused = lesson.scope.unused(desk.tree.entries)
        kept = [
            each
            for each in lesson.scope.patterns
            if each not in unused or not any(map(Patterns([each]).matches, old_paths))
        ]
        draft.set_field(lesson, "scope", values.write_scope(dict.fromkeys([*kept, *map(literal_pattern, escaped)])))


def _stamp(desk: LessonWorkspace, by: str | None) -> str:
    return ", ".join(filter(None, (one_line(by or ""), str(desk.today))))


def _edit(
    desk: LessonWorkspace,
    edit: Callable[[LessonsEditor, LessonsFile], list[Lesson]],
    summary: Callable[[list[str]], str],
) -> EditResult:
    ids, after = list[str](), list[Lesson]()

    def apply(text: str) -> str:
        draft = LessonsEditor(text)
        ids.extend(lesson.id for lesson in edit(draft, parse_for_editing(text)))
        after.extend(lesson for lesson in parse_lessons(str(draft)).lessons if lesson.id in ids)
        return str(draft)

    rewrite(desk.root, apply)
    return EditResult(summary(ids), [desk.check(lesson) for lesson in after])
