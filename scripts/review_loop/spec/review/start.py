"""`spec start`: number the requirements, and make the blind workspace."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.git.state import make_folder, make_state_folder
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.lessons.lesson import Kind
from review_loop.core.policy.policy import Policy
from review_loop.router.applicable_lessons import find_applicable_lessons
from review_loop.router.load import ChangeSelection
from review_loop.spec.review.backup import SPEC_FOLDER, backup_folder
from review_loop.spec.review.blind_workspace import write_workspace
from review_loop.spec.review.check_paths import find_suites, suggested_files
from review_loop.spec.review.protection import BLIND_MINUTES, write_guard
from review_loop.spec.review.requirements import LARGEST_SPEC, ParsedSpec, Requirement, read_spec
from review_loop.spec.review.session import (
    ReviewFolder,
    SpecQuestion,
    SpecSession,
    all_reviews,
    file_digests,
    load_change,
    load_record,
    pin_selection,
    save_record,
)


class StartResult(NamedTuple):
    change: Change
    policy: Policy
    desk: ReviewFolder | None = None  # None for an empty change.
    session: SpecSession | None = None
    check_files: Sequence[Path] = ()


def start_review(
    repository: Repository,
    selection: ChangeSelection,
    spec: ParsedSpec,
    source: Path | None,
    command: str | None,
    today: date,
) -> StartResult:
    is_inside = source is not None and source.resolve().is_relative_to(repository.root)
    spec_path = source.resolve().relative_to(repository.root).as_posix() if source and is_inside else None
    change, policy = load_change(repository, selection, spec_path)
    if not change.files:
        return StartResult(change, policy)
    suites = find_suites(change, policy, command)
    lessons = [bearing.checked for bearing in find_applicable_lessons(change, policy, today)]
    active = [each.lesson for each in lessons if not each.doubt]
    facts = [lesson for lesson in active if lesson.kind is Kind.DOMAIN]
    taught = [
        Requirement(f"R{number}", f"{lesson.title}: {' '.join(lesson.why.split())}", lesson=lesson.id)
        for number, lesson in enumerate(facts, len(spec.requirements) + 1)
    ]
    earlier, files = all_reviews(repository), file_digests(change)
    session = SpecSession(
        root=str(repository.root),
        selection=pin_selection(selection, change, policy),
        head_name=change.head_name,
        command=command,
        spec_name=spec_path or (source.name if source else "standard input"),
        spec_path=spec_path,
        requirements=(*spec.requirements, *taught),
        unnumbered=spec.unnumbered,
        questions=(*_dropped_requirement_questions(spec, spec_path, change), *_lesson_questions(lessons)),
        files=files,
        blind_until=time.time() + 60 * BLIND_MINUTES,
        was_open_before=any(_exposed_same_code(desk, files) for desk in earlier),
    )
    desk = ReviewFolder(
        make_state_folder(repository) / SPEC_FOLDER / str(int(earlier[-1].folder.name) + 1 if earlier else 1)
    )
    make_folder(desk.folder.parent)
    desk.folder.mkdir(mode=0o700)
    write_workspace(desk, session, change, suites, [lesson for lesson in active if lesson not in facts])
    save_record(desk.session_file, session)
    saved = [
        ReviewFolder(backup_folder(SharedState(repository), repository.root) / each.folder.name) for each in earlier
    ]
    write_guard(desk, session, [*change.all_names, *(str(each.run_file) for each in (*earlier, *saved))])
    names = [name for suite in suites for name in suggested_files(suite, change)]
    return StartResult(change, policy, desk, session, [desk.checks / name for name in names])


def _dropped_requirement_questions(spec: ParsedSpec, path: str | None, change: Change) -> Iterator[SpecQuestion]:
    """A change could meet its spec by editing it (R1)."""
    now = {each.text for each in spec.requirements}
    with suppress(Failure, Unreadable):
        old = change.base.read(path, LARGEST_SPEC) if path and path in change.base.entries else None
        for each in read_spec(old, path or "").requirements if old else ():
            if each.text not in now:
                yield SpecQuestion(
                    None, None, f'The change drops or rewords this in {path}: "{each.text}" Is that agreed?'
                )


def _lesson_questions(lessons: Sequence[CheckedLesson]) -> Iterator[SpecQuestion]:
    # A lesson in doubt is a question for a person, never a requirement (R6).
    for checked in lessons:
        if checked.doubt:
            lesson = checked.lesson
            text = f'Does "{lesson.title}" still hold? {lesson.id} {checked.doubt}.'
            yield SpecQuestion(lesson.id, next(iter(lesson.owners), None), text)


def _exposed_same_code(desk: ReviewFolder, files: dict[str, str]) -> bool:
    """Starting again must not make code that was already open count as unseen."""
    with suppress(Failure):
        if session := load_record(desk.session_file, SpecSession):
            is_open = desk.seal_file.exists() or desk.cancelled_file.exists() or time.time() > session.blind_until
            return is_open and bool(session.files.items() & files.items())
    return False
