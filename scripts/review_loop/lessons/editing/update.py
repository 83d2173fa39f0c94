"""Changing existing lessons: `confirm`, `retire`, `reassign` and `check --write`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, literal_pattern
from review_loop.core.lessons import values
from review_loop.core.lessons.evidence.tracker import EvidenceState
from review_loop.core.lessons.lesson import Lesson, Pin, State
from review_loop.core.policy.config import People, person_key
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count, list_first
from review_loop.lessons.editing.add import read_expiry, refuse_secret
from review_loop.lessons.editing.file import LessonsEditor, edit_on_disk, read_on_disk, replace_on_disk
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace, one_line

_SHIFTED = {EvidenceState.MOVED, EvidenceState.REFORMATTED}


def confirm_lesson(
    workspace: LessonWorkspace, typed_id: str, evidence: Sequence[str], by: str | None, expires: str | None
) -> EditResult:
    expiry = read_expiry(expires, workspace.today) if expires else None
    given_pins = [pin for typed in evidence for pin in workspace.pin_argument(typed)]
    with edit_on_disk(workspace.root) as editor:
        lesson = editor.parse().find(typed_id)
        if lesson.expires and lesson.expires < workspace.today and not expiry:
            fix = "renew it with --expires YYYY-MM-DD, or retire it"
            raise Failure(f"{lesson.id} expired on {lesson.expires}.", fix)
        _repin(editor, workspace, lesson, given_pins or list(_current_pins(workspace, lesson)))
        if expiry:
            editor.set_field(lesson, "expires", str(expiry))
        if lesson.field("status"):
            editor.set_status(lesson, State.ACTIVE)
        editor.set_field(lesson, "confirmed", workspace.signature(by))
        if problems := editor.parse().find(typed_id).problems:
            raise Failure(f"{problems[0].text}, so it was not confirmed.", problems[0].fix)
    return _result(workspace, editor, [lesson.id], f"Confirmed {lesson.id}.")


def _current_pins(workspace: LessonWorkspace, lesson: Lesson) -> Iterator[Pin]:
    for found in workspace.check(replace(lesson, status=State.ACTIVE)).evidence:
        if not found.now:
            why = found.note or f"its lines in {found.path} cannot be found"
            fix = "say where it lives now with --evidence PATH:A-B, or retire it"
            raise Failure(f"{lesson.id} was not confirmed: {why}.", fix)
        yield workspace.pin(found.path, found.start, found.end)


def retire_lesson(workspace: LessonWorkspace, typed_id: str, because: str | None, by: str | None) -> EditResult:
    refuse_secret("reason", because)
    with edit_on_disk(workspace.root) as editor:
        lesson = editor.parse().find(typed_id)
        if lesson.status is not State.RETIRED:
            editor.set_status(lesson, State.RETIRED)
            editor.set_field(lesson, "retired", workspace.signature(by) + (f": {one_line(because)}" if because else ""))
    summary = f"Retired {lesson.id}. It stays in the file, and no longer affects reviews."
    return _result(workspace, editor, [lesson.id], summary)


def reassign_lessons(workspace: LessonWorkspace, old: str, new: str) -> EditResult:
    new = one_line(new)
    if len(values.read_people(new)) != 1:
        raise Failure(f"{new!r} does not name one person or team.", "give a handle, such as @dana")
    people = People({}, frozenset())
    if workspace.protected:
        people = load_policy(workspace.repository, workspace.protected).config.people

    def is_old(person: str) -> bool:
        return person_key(people.handle(person)).lstrip("@") == person_key(people.handle(old)).lstrip("@")

    def reassigned(item: str) -> list[str]:
        named = values.read_people(item)
        return [new if is_old(each) else each for each in named] if any(map(is_old, named)) else [item]

    with edit_on_disk(workspace.root) as editor:
        live = [lesson for lesson in editor.parse().lessons if lesson.status is not State.RETIRED]
        owned = [lesson for lesson in live if any(map(is_old, lesson.owners))]
        if not owned:
            owners = list_first(dict.fromkeys(owner for lesson in live for owner in lesson.owners), 10)
            raise Failure(f"{old} owns no lesson.", f"the owners are: {owners}" if owners else "check the lessons file")
        for lesson in owned:
            items = values.read_items(lesson.lines_of("owner")) if lesson.named_owners else [old]
            new_owners = dict.fromkeys(each for item in items for each in reassigned(item))
            editor.set_field(lesson, "owner", ", ".join(new_owners))
    ids = [lesson.id for lesson in owned]
    summary = f"{new} takes over {count(len(ids), 'lesson')} from {old}: {list_first(ids, 10)}."
    return _result(workspace, editor, ids, summary)


def write_check_results(workspace: LessonWorkspace) -> list[str]:
    """Mark stale lessons and re-pin moved ones. Unknown evidence is left alone: a fuller clone may find it fresh."""
    text = read_on_disk(workspace.root)
    editor, done = LessonsEditor(text), []
    for lesson in editor.parse().lessons:
        found = workspace.check(lesson).evidence if lesson.status is State.ACTIVE else ()
        states = {evidence.state for evidence in found}
        if states & {EvidenceState.CHANGED, EvidenceState.DELETED}:
            editor.set_status(lesson, State.STALE)
            done.append(f"marked {lesson.id} stale")
        elif states & _SHIFTED and not lesson.problems:
            pins = [workspace.pin(now.path, now.start, now.end) if now.state in _SHIFTED else now.pin for now in found]
            _repin(editor, workspace, lesson, pins)
            done.append(f"re-pinned {lesson.id}")
    return done if done and replace_on_disk(workspace.root, text, str(editor)) else []


def _repin(editor: LessonsEditor, workspace: LessonWorkspace, lesson: Lesson, pins: list[Pin]) -> None:
    """Write the new pins. If the code has moved out of the lesson's scope, the scope follows it."""
    if not pins:
        return
    editor.set_field(lesson, "evidence", values.write_pins(pins, values.read_notes(lesson.lines_of("evidence"))))
    old_paths = {pin.path for pin in lesson.pins}
    moved_out = [pin.path for pin in pins if pin.path not in old_paths and not lesson.scope.matches(pin.path)]
    if moved_out and any(map(lesson.scope.matches, old_paths)) and lesson.field("scope"):
        unused = lesson.scope.unused(workspace.tree.entries)
        obsolete = [each for each in unused if any(map(Patterns([each]).matches, old_paths))]
        kept = [each for each in lesson.scope.patterns if each not in obsolete]
        editor.set_field(lesson, "scope", values.write_scope(dict.fromkeys([*kept, *map(literal_pattern, moved_out)])))


def _result(workspace: LessonWorkspace, editor: LessonsEditor, ids: Collection[str], summary: str) -> EditResult:
    return EditResult(summary, [workspace.check(lesson) for lesson in editor.parse().lessons if lesson.id in ids])
