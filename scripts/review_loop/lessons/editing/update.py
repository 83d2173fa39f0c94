"""Changing existing lessons: `confirm`, `retire`, `reassign` and `check --write`."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.lessons import values
from review_loop.core.lessons.evidence.tracker import EvidenceState
from review_loop.core.lessons.lesson import Kind, Lesson, State, Trigger
from review_loop.core.lessons.triggers.field import write_triggers
from review_loop.core.lessons.triggers.scope import language_scope
from review_loop.core.policy.config import People, person_key
from review_loop.core.policy.policy import load_policy
from review_loop.core.text import count, list_first
from review_loop.lessons.editing.add import lesson_warnings, read_expiry, refuse_secret, try_new_triggers
from review_loop.lessons.editing.file import LessonsEditor
from review_loop.lessons.editing.file_set import LessonFileSet
from review_loop.lessons.editing.folders import scope_in_file
from review_loop.lessons.editing.repin import current_pins, write_pins
from review_loop.lessons.editing.workspace import EditResult, LessonWorkspace, one_line

_SHIFTED = {EvidenceState.MOVED, EvidenceState.REFORMATTED}


class Confirmation(NamedTuple):
    """What a person says when confirming a lesson. Each part that is given replaces the lesson's own."""

    by: str | None = None
    evidence: Sequence[str] = ()
    expires: str | None = None
    scope: Sequence[str] = ()
    triggers: Sequence[Trigger] = ()
    examples: Sequence[str] = ()


def confirm_lesson(workspace: LessonWorkspace, typed_id: str, said: Confirmation) -> EditResult:
    expiry = read_expiry(said.expires, workspace.today) if said.expires else None
    given_pins = [pin for typed in said.evidence for pin in workspace.pin_argument(typed)]
    with workspace.editing() as files:
        typed = files.find(typed_id)
        if typed.expires and typed.expires < workspace.today and not expiry:
            fix = "renew it with --expires YYYY-MM-DD, or retire it"
            raise Failure(f"{typed.id} expired on {typed.expires}.", fix)
        with files.editing(typed.file) as editor:
            pins = given_pins or current_pins(workspace, workspace.interpret(typed))
            if given_pins or len(pins) == len(typed.pins):  # A pin outside the folder stays, and is reported below.
                write_pins(editor, workspace, typed, pins)
            if expiry:
                editor.set_field(typed, "expires", str(expiry))
            if typed.field("status"):
                editor.set_status(typed, State.ACTIVE)
            editor.set_field(typed, "confirmed", workspace.signature(said.by))
        _set_reach(workspace, files, files.find(typed_id), said)
        lesson, trial = workspace.interpret(files.find(typed_id)), None
        if said.triggers:
            trial = try_new_triggers(workspace, said.triggers, lesson.scope.patterns, pins, said.examples)
        if lesson.problems:
            raise Failure(f"{lesson.problems[0].text}, so it was not confirmed.", lesson.problems[0].fix)
    warnings = list(lesson_warnings(workspace, files.find(typed_id))) if said.scope else []
    if said.triggers and not said.scope and _covers_only_its_evidence(lesson, workspace.tree.entries):
        wider = " ".join(f"--scope '{each}'" for each in language_scope(pin.path for pin in pins))
        warnings.append(f"its scope is still only its evidence's files. To catch the mistake anywhere, add {wider}.")
    return _result(workspace, files, [typed], f"Confirmed {typed.id}.")._replace(warnings=warnings, trial=trial)


def _set_reach(workspace: LessonWorkspace, files: LessonFileSet, typed: Lesson, said: Confirmation) -> None:
    with files.editing(typed.file) as editor:
        if said.scope:
            scope = scope_in_file(typed.file, workspace.scope_arguments(said.scope, typed.kind), workspace.tree.entries)
            editor.set_field(typed, "scope", values.write_scope(scope))
        if said.triggers:
            editor.set_field(typed, "when", write_triggers(said.triggers))


def _covers_only_its_evidence(lesson: Lesson, paths: Iterable[str]) -> bool:
    pinned = {pin.path for pin in lesson.pins}
    return lesson.kind is not Kind.EXCEPTION and bool(pinned) and set(filter(lesson.scope.matches, paths)) <= pinned


def retire_lesson(workspace: LessonWorkspace, typed_id: str, because: str | None, by: str | None) -> EditResult:
    refuse_secret("reason", because)
    with workspace.editing() as files:
        retire(files, lesson := files.find(typed_id), workspace.signature(by), one_line(because or ""))
    summary = f"Retired {lesson.id}. It stays in the file, and no longer affects reviews."
    return _result(workspace, files, [lesson], summary)


def retire(files: LessonFileSet, lesson: Lesson, signature: str, reason: str) -> None:
    with files.editing(lesson.file) as editor:
        if lesson.status is not State.RETIRED:
            editor.set_status(lesson, State.RETIRED)
            editor.set_field(lesson, "retired", f"{signature}: {reason}" if reason else signature)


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

    with workspace.editing() as files:
        live = [
            each for path in files.paths for each in files.lessons_to_edit(path) if each.status is not State.RETIRED
        ]
        owned = [lesson for lesson in live if any(map(is_old, lesson.owners))]
        if not owned:
            owners = list_first(dict.fromkeys(owner for lesson in live for owner in lesson.owners), 10)
            raise Failure(f"{old} owns no lesson.", f"the owners are: {owners}" if owners else "check the lessons file")
        for path in dict.fromkeys(lesson.file for lesson in owned):
            with files.editing(path) as editor:
                for lesson in (each for each in owned if each.file == path):
                    items = values.read_items(lesson.lines_of("owner")) if lesson.named_owners else [old]
                    new_owners = dict.fromkeys(each for item in items for each in reassigned(item))
                    editor.set_field(lesson, "owner", ", ".join(new_owners))
    ids = [lesson.id for lesson in owned]
    summary = f"{new} takes over {count(len(ids), 'lesson')} from {old}: {list_first(ids, 10)}."
    return _result(workspace, files, owned, summary)


def write_check_results(workspace: LessonWorkspace) -> EditResult:
    """Mark stale lessons and re-pin moved ones. Unknown evidence is left alone: a fuller clone may find it fresh."""
    done: list[str] = []
    with workspace.editing() as files:
        active = [lesson for lesson in files.lessons() if lesson.status is State.ACTIVE]
        for path in dict.fromkeys(lesson.file for lesson in active):
            with files.editing(path) as editor:
                done += filter(None, (_write_state(editor, workspace, each) for each in active if each.file == path))
    return EditResult("", details=done if files.edited else [], files=list(files.edited))


def _write_state(editor: LessonsEditor, workspace: LessonWorkspace, typed: Lesson) -> str | None:
    lesson = workspace.interpret(typed)
    found = workspace.evidence_of(lesson)
    states = {evidence.state for evidence in found}
    if states & {EvidenceState.CHANGED, EvidenceState.DELETED}:
        editor.set_status(typed, State.STALE)
        return f"marked {typed.id} stale"
    if states & _SHIFTED and not lesson.problems:
        pins = [
            workspace.pin(now.path, now.start, now.end) if now.state in _SHIFTED else pin
            for pin, now in zip(lesson.pins, found, strict=True)
        ]
        write_pins(editor, workspace, typed, pins)
        return f"re-pinned {typed.id}"
    return None


def _result(workspace: LessonWorkspace, files: LessonFileSet, edited: Collection[Lesson], summary: str) -> EditResult:
    keys = {(lesson.file, lesson.id) for lesson in edited}
    now = [workspace.check(workspace.interpret(each)) for each in files.lessons() if (each.file, each.id) in keys]
    return EditResult(summary, now, files=list(dict.fromkeys(lesson.file for lesson in edited)))
