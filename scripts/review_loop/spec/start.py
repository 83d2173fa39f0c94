"""`spec start`: number the requirements, and make the blind workspace."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from review_loop.change.model import Change
from review_loop.errors import Failure
from review_loop.git.repository import Repository
from review_loop.git.shared_state import SharedState
from review_loop.git.snapshot import Unreadable
from review_loop.git.state import make_folder, make_state_folder
from review_loop.lessons.health import Checked
from review_loop.lessons.model import Kind
from review_loop.policy.load import Policy
from review_loop.routing.bearing import find_bearings
from review_loop.routing.subject import Selection
from review_loop.spec.backup import SPEC, backup_folder
from review_loop.spec.places import suggested_files, suites_of
from review_loop.spec.protection import BLIND_MINUTES, guard
from review_loop.spec.requirements import LARGEST_SPEC, Requirement, Spec, read_spec
from review_loop.spec.session import Desk, Question, Session, all_desks, digests, pinned, subject_of
from review_loop.spec.stored import load, save
from review_loop.spec.workspace import write_workspace


class Started(NamedTuple):
    change: Change
    policy: Policy
    desk: Desk | None = None  # None for an empty change.
    session: Session | None = None
    check_files: Sequence[Path] = ()


def start(
    repository: Repository, selection: Selection, spec: Spec, source: Path | None, command: str | None, today: date
) -> Started:
    is_inside = source is not None and source.resolve().is_relative_to(repository.root)
    spec_path = source.resolve().relative_to(repository.root).as_posix() if source and is_inside else None
    change, policy = subject_of(repository, selection, spec_path)
    if not change.files:
        return Started(change, policy)
    suites = suites_of(change, policy, command)
    lessons = [bearing.checked for bearing in find_bearings(change, policy, today)]
    active = [each.lesson for each in lessons if not each.doubt]
    facts = [lesson for lesson in active if lesson.kind is Kind.DOMAIN]
    taught = [
        Requirement(f"R{number}", f"{lesson.title}: {' '.join(lesson.why.split())}", lesson=lesson.id)
        for number, lesson in enumerate(facts, len(spec.requirements) + 1)
    ]
    earlier, files = all_desks(repository), digests(change)
    session = Session(
        root=str(repository.root),
        selection=pinned(selection, change, policy),
        head_name=change.head_name,
        command=command,
        spec_name=spec_path or (source.name if source else "standard input"),
        spec_path=spec_path,
        requirements=(*spec.requirements, *taught),
        unnumbered=spec.unnumbered,
        questions=(*_taken_out(spec, spec_path, change), *_questions(lessons)),
        files=files,
        blind_until=time.time() + 60 * BLIND_MINUTES,
        was_open_before=any(_let_be_read(desk, files) for desk in earlier),
    )
    desk = Desk(make_state_folder(repository) / SPEC / str(int(earlier[-1].folder.name) + 1 if earlier else 1))
    make_folder(desk.folder.parent)
    desk.folder.mkdir(mode=0o700)
    write_workspace(desk, session, change, suites, [lesson for lesson in active if lesson not in facts])
    save(desk.session_file, session)
    saved = [Desk(backup_folder(SharedState(repository), repository.root) / each.folder.name) for each in earlier]
    guard(desk, session, [*change.all_names, *(str(each.run_file) for each in (*earlier, *saved))])
    names = [name for suite in suites for name in suggested_files(suite, change)]
    return Started(change, policy, desk, session, [desk.checks / name for name in names])


def _taken_out(spec: Spec, path: str | None, change: Change) -> Iterator[Question]:
    """A change could meet its spec by editing it (R1)."""
    now = {each.text for each in spec.requirements}
    with suppress(Failure, Unreadable):
        old = change.base.read(path, LARGEST_SPEC) if path and path in change.base.entries else None
        for each in read_spec(old, path or "").requirements if old else ():
            if each.text not in now:
                yield Question(None, None, f'The change drops or rewords this in {path}: "{each.text}" Is that agreed?')


def _questions(lessons: Sequence[Checked]) -> Iterator[Question]:
    # A lesson in doubt is a question for a person, never a requirement (R6).
    for checked in lessons:
        if checked.doubt:
            lesson = checked.lesson
            text = f'Does "{lesson.title}" still hold? {lesson.id} {checked.doubt}.'
            yield Question(lesson.id, next(iter(lesson.owners), None), text)


def _let_be_read(desk: Desk, files: dict[str, str]) -> bool:
    """Starting again must not make code that was already open count as unseen."""
    with suppress(Failure):
        if session := load(desk.session_file, Session):
            is_open = desk.seal_file.exists() or desk.cancelled_file.exists() or time.time() > session.blind_until
            return is_open and bool(session.files.items() & files.items())
    return False
