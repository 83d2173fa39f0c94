"""Keeping lessons true: confirm, retire, reassign, and writing down what `check` found."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from review_loop.errors import Failure
from review_loop.globs import Patterns, literal
from review_loop.lessons import values
from review_loop.lessons.edit import Draft
from review_loop.lessons.evidence import Evidence, EvidenceState
from review_loop.lessons.model import Book, Lesson, Pin, State
from review_loop.lessons.parse import parse_book
from review_loop.policy.load import load_policy
from review_loop.policy.people import People, person_key
from review_loop.teaching.add import one_line, read_expiry, refuse_secret
from review_loop.teaching.desk import Desk, Edited
from review_loop.teaching.working_file import editable_book, find_lesson, read_working, replace_working, rewrite
from review_loop.text import count, some


def confirm_lesson(desk: Desk, identity: str, evidence: Sequence[str], by: str | None, expires: str | None) -> Edited:
    """A person says that it still holds, for the lines as they are now."""
    expiry = read_expiry(expires, desk.today) if expires else None
    typed = [pin for each in evidence for pin in desk.pin_typed(each)]

    def edit(draft: Draft, book: Book) -> list[Lesson]:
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
        for problem in find_lesson(parse_book(str(draft)), identity).problems:
            raise Failure(f"{problem.text}, so it was not confirmed.", problem.fix)
        return [lesson]

    return _edit(desk, edit, lambda ids: f"Confirmed {ids[0]}.")


def _confirmed(desk: Desk, lesson: Lesson, found: Evidence) -> Pin:
    if not found.now:
        why = found.note or f"its lines in {found.path} cannot be found"
        raise Failure(
            f"{lesson.id} was not confirmed: {why}.", "say where it lives now with --evidence PATH:A-B, or retire it"
        )
    return desk.pin(Pin(found.path, found.start, found.end))


def retire_lesson(desk: Desk, identity: str, because: str | None, by: str | None) -> Edited:
    refuse_secret("reason", because or "")

    def edit(draft: Draft, book: Book) -> list[Lesson]:
        lesson = find_lesson(book, identity)
        if lesson.status is not State.RETIRED:
            draft.set_status(lesson, State.RETIRED)
            draft.set_field(lesson, "retired", _stamp(desk, by) + (f": {one_line(because)}" if because else ""))
        return [lesson]

    return _edit(desk, edit, lambda ids: f"Retired {ids[0]}. It stays in the file, and no longer bears on reviews.")


def reassign_lessons(desk: Desk, old: str, new: str) -> Edited:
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

    def edit(draft: Draft, book: Book) -> list[Lesson]:
        live = [lesson for lesson in book.lessons if lesson.status is not State.RETIRED]
        theirs = [lesson for lesson in live if any(map(is_old, lesson.owners))]
        if not theirs:
            owners = some(dict.fromkeys(owner for lesson in live for owner in lesson.owners), 10)
            raise Failure(f"{old} owns no lesson.", f"the owners are: {owners}" if owners else "check the lessons file")
        for lesson in theirs:
            items = values.read_items(lesson.lines_of("owner")) if lesson.named_owners else [old]
            draft.set_field(lesson, "owner", ", ".join(dict.fromkeys(each for item in items for each in handed(item))))
        return theirs

    return _edit(desk, edit, lambda ids: f"{new} takes over {count(len(ids), 'lesson')} from {old}: {some(ids, 10)}.")


def write_findings(desk: Desk) -> list[str]:
    """Mark stale lessons and re-pin moved ones. What is unknown here may be fine in a fuller clone, so it stays."""
    text = read_working(desk.root)
    draft, done = Draft(text), []
    for lesson in editable_book(text).lessons:
        evidence = desk.check(lesson).evidence if lesson.status is State.ACTIVE else ()
        states = {each.state for each in evidence}
        if states & {EvidenceState.CHANGED, EvidenceState.DELETED}:
            draft.set_status(lesson, State.STALE)
            done.append(f"marked {lesson.id} stale")
        elif states & {EvidenceState.MOVED, EvidenceState.REFORMATTED} and not lesson.problems:
            _repin(draft, desk, lesson, [_followed(desk, each) for each in evidence])
            done.append(f"re-pinned {lesson.id}")
    return done if done and replace_working(desk.root, text, str(draft)) else []


def _followed(desk: Desk, found: Evidence) -> Pin:
    if found.state not in (EvidenceState.MOVED, EvidenceState.REFORMATTED):
        return found.pin
    return desk.pin(Pin(found.path, found.start, found.end))


def _repin(draft: Draft, desk: Desk, lesson: Lesson, pins: list[Pin]) -> None:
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
        draft.set_field(lesson, "scope", values.write_scope(dict.fromkeys([*kept, *map(literal, escaped)])))


def _stamp(desk: Desk, by: str | None) -> str:
    return ", ".join(filter(None, (one_line(by or ""), str(desk.today))))


def _edit(desk: Desk, edit: Callable[[Draft, Book], list[Lesson]], summary: Callable[[list[str]], str]) -> Edited:
    ids, after = list[str](), list[Lesson]()

    def apply(text: str) -> str:
        draft = Draft(text)
        ids.extend(lesson.id for lesson in edit(draft, editable_book(text)))
        after.extend(lesson for lesson in parse_book(str(draft)).lessons if lesson.id in ids)
        return str(draft)

    rewrite(desk.root, apply)
    return Edited(summary(ids), [desk.check(lesson) for lesson in after])
