"""`spec start`: number the requirements, and make the blind workspace."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.git.shared_state import SharedState
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.git.state import make_folder, make_state_folder
from review_loop.core.lessons.health import CheckedLesson
from review_loop.core.policy.policy import Policy
from review_loop.router.load import ChangeSelection
from review_loop.spec.review import session as sessions
from review_loop.spec.review.backup import SPEC_FOLDER, backup_folder
from review_loop.spec.review.blind_workspace import write_workspace
from review_loop.spec.review.check_paths import find_suites
from review_loop.spec.review.lessons import lessons_for_brief, requirement_text
from review_loop.spec.review.protection import BLIND_MINUTES, write_guard
from review_loop.spec.review.requirements import MAX_SPEC_BYTES, ParsedSpec, Requirement, read_spec
from review_loop.spec.review.session import ReviewFolder, SpecQuestion, SpecSession, StoredSelection


class StartResult(NamedTuple):
    change: Change
    policy: Policy
    folder: ReviewFolder | None = None  # None for an empty change.
    session: SpecSession | None = None
    check_files: Sequence[Path] = ()


def start_review(
    repository: Repository, selection: ChangeSelection, spec: ParsedSpec, source: Path | None, command: str | None
) -> StartResult:
    is_inside = source is not None and source.resolve().is_relative_to(repository.root)
    spec_path = source.resolve().relative_to(repository.root).as_posix() if source and is_inside else None
    change, policy = sessions.load_change(repository, selection, spec_path)
    if not change.files:
        return StartResult(change, policy)
    suites = find_suites(change, policy, command)
    lessons = lessons_for_brief(change, policy)
    from_lessons = [
        Requirement(f"R{number}", requirement_text(lesson), lesson=lesson.id)
        for number, lesson in enumerate(lessons.required, len(spec.requirements) + 1)
    ]
    earlier, digests = sessions.all_reviews(repository), sessions.file_digests(change)
    session = SpecSession(
        root=str(repository.root),
        selection=_pinned_selection(selection, change, policy),
        head_name=change.head_name,
        command=command,
        spec_name=spec_path or (source.name if source else "standard input"),
        spec_path=spec_path,
        requirements=(*spec.requirements, *from_lessons),
        unnumbered=spec.unnumbered,
        questions=(*_dropped_requirement_questions(spec, spec_path, change), *_lesson_questions(lessons.doubted)),
        change_digests=digests,
        blind_until=time.time() + 60 * BLIND_MINUTES,
        was_open_before=any(_exposed_same_code(review, digests) for review in earlier),
    )
    number = int(earlier[-1].path.name) + 1 if earlier else 1
    folder = ReviewFolder(make_state_folder(repository) / SPEC_FOLDER / str(number))
    make_folder(folder.path.parent)
    folder.path.mkdir(mode=0o700)
    check_files = [folder.checks / name for suite in suites for name in suite.suggested_files(change)]
    write_workspace(folder, session, change, suites, lessons)
    for file in check_files:
        make_folder(file.parent)
    sessions.save_record(folder.session_file, session)
    # Also hide earlier runs' files and their backups, since the mutants in them quote the code.
    backups = backup_folder(SharedState(repository), repository.root)
    runs = (ReviewFolder(path).run_file for review in earlier for path in (review.path, backups / review.path.name))
    write_guard(folder, session, [*change.all_names, *map(str, runs)])
    return StartResult(change, policy, folder, session, check_files)


def _pinned_selection(selection: ChangeSelection, change: Change, policy: Policy) -> StoredSelection:
    """Resolve a pull request or a relative base such as `HEAD~1` to commits, so later commands see the same change."""
    if selection.pull_request is not None:
        return StoredSelection(change.base.commit, change.head.commit, policy_ref=policy.ref.name)
    base = change.base.commit if re.search(r"HEAD|[~^@]", selection.base or "") else selection.base
    return StoredSelection(base, selection.head, policy_ref=selection.policy_ref)


def _dropped_requirement_questions(spec: ParsedSpec, path: str | None, change: Change) -> Iterator[SpecQuestion]:
    """Ask about requirements that the change drops or rewords, so that it cannot meet its spec by editing it."""
    current = {requirement.text for requirement in spec.requirements}
    with suppress(Failure, Unreadable):
        old = change.base.read(path, MAX_SPEC_BYTES) if path and path in change.base.entries else None
        for each in read_spec(old, path or "").requirements if old else ():
            if each.text not in current:
                yield SpecQuestion(text=f'The change drops or rewords this in {path}: "{each.text}" Is that agreed?')


def _lesson_questions(lessons: Sequence[CheckedLesson]) -> Iterator[SpecQuestion]:
    """A doubtful lesson becomes a question for a person, never a requirement (rule R6 in ARCHITECTURE.md)."""
    for checked in lessons:
        lesson = checked.lesson
        text = f'Does "{lesson.title}" still hold? {lesson.id} {checked.doubt}.'
        yield SpecQuestion(lesson=lesson.id, ask=next(iter(lesson.owners), None), text=text)


def _exposed_same_code(folder: ReviewFolder, digests: dict[str, str]) -> bool:
    """Whether this earlier review already allowed reading one of the same changed files."""
    with suppress(Failure):
        if session := sessions.load_record(folder.session_file, SpecSession):
            is_open = folder.seal_file.exists() or folder.cancelled_file.exists() or time.time() > session.blind_until
            return is_open and bool(session.change_digests.items() & digests.items())
    return False
