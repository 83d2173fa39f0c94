"""What a junior is given first: the purpose, a reading list and a tour. None of it comes from a finding."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from review_loop.apprentice.session import ApprenticeSession, AssignedLesson, TourStop
from review_loop.core.change.change import Change, FileChange
from review_loop.core.findings.lesson_answers import lesson_answer
from review_loop.core.git.log import log
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import Role, code_files, module_name, role_of_path
from review_loop.core.languages.syntax.outline import definitions
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import GRAMMARS, language_of
from review_loop.core.lessons.evidence.tracker import EvidenceTracker
from review_loop.core.lessons.health import with_masked_lines
from review_loop.core.policy.owners import owner_groups
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.router.applicable_lessons import ApplicableLesson, find_applicable_lessons

MOST_LESSONS = 5
_MOST_STOPS = 6
_MOST_COMMITS = 5
_MOST_CODE = 30


def purpose(change: Change) -> str:
    """In its author's words."""
    span = f"{change.base.commit}..{change.head.commit}"
    messages = [each.message for each in log(change.base.repository, "--no-merges", "--reverse", span)]
    said = [without_trailers(message) for message in messages[:_MOST_COMMITS]]
    more = f" (and {len(messages) - len(said):,} more commits)" * (len(messages) > len(said))
    return " / ".join(said) + more or "It has no commit message yet, so ask its author what it is for."


def without_trailers(message: str) -> str:
    subject, _, body = re.sub(r"(?mi)^(?:[\w-]+-by|change-id):.*", "", message).strip().partition("\n")
    return shorten(f"{subject.rstrip('.,; ')}. {body}", 400)


def reading_list(change: Change, policy: Policy, today: date) -> tuple[AssignedLesson, ...]:
    def distance(bearing: ApplicableLesson) -> tuple[bool, bool]:
        return not bearing.touched, not any(each.path in bearing.files for each in bearing.checked.evidence)

    nearest = sorted(find_applicable_lessons(change, policy, today), key=distance)[:MOST_LESSONS]
    tracker = EvidenceTracker(change.head, policy.ref.commit)
    # In the file's own order, since nearest first would point at what the change gets wrong.
    return tuple(_reading(each, tracker, policy) for each in sorted(nearest, key=lambda x: x.checked.lesson.line))


def _reading(bearing: ApplicableLesson, at_head: EvidenceTracker, policy: Policy) -> AssignedLesson:
    lesson, answer = bearing.checked.lesson, lesson_answer(bearing.checked, policy)
    reading = AssignedLesson(
        lesson.id, lesson.title, lesson.kind, lesson.why, answer.ask, answer.doubt, beside=bearing.files[0]
    )
    checked = with_masked_lines(bearing.checked, policy.tree, policy.ref.commit)
    for evidence in sorted(checked.evidence, key=lambda each: each.path not in bearing.files)[:1]:
        reading = reading._replace(path=evidence.path, start=evidence.start, code=evidence.now[:_MOST_CODE])
        if (now := at_head.check(lesson.id, evidence.pin)).now and now.path in bearing.files:
            reading = reading._replace(beside=now.path, line=now.end)
    return reading


def is_foreign(repository: Repository, change: Change, person: str, earlier: Sequence[ApprenticeSession]) -> bool:
    """They have neither committed to these folders nor reviewed in them."""
    folders = {posixpath.dirname(file.path) for file in code_files(change)}
    if any(posixpath.dirname(path) in folders for session in earlier for path in session.files):
        return False
    paths = [f":(literal){posixpath.dirname(file.path) or file.path}" for file in code_files(change)[:100]]
    found = repository.attempt(
        "log", "-1", "--format=%H", "-F", "-i", f"--author={person}", change.base.commit, "--", *paths
    )
    return bool(paths) and not found.text


def tour(change: Change, policy: Policy) -> tuple[TourStop, ...]:
    """The files as they were before the change. It has no history, which would give a drill away."""
    files = sorted(code_files(change), key=lambda file: -len(file.hunks))[:_MOST_STOPS]
    tests = [path for path in change.base.entries if role_of_path(path) is Role.TEST and language_of(path)]
    return tuple(_stop(file, tests, policy) for file in sorted(files, key=lambda file: file.path))


def _stop(file: FileChange, tests: Sequence[str], policy: Policy) -> TourStop:
    stem = module_name(file.path).lower()
    owners = (owner for group in owner_groups(file.names, policy) for owner in group.owners)
    opening = re.match(r'\s*(?:"""(.+?)(?:"""|\n\n)|/\*[*!](.+?)\*/|//+ ?(.+?)\n)', file.old_text[:2000], re.DOTALL)
    about = shorten(re.sub(r"(?m)^\s*\*", "", "".join(opening.groups(""))), 160) if opening else ""
    about = "" if re.search(r"(?i)copyright|licen[sc]e|^module dependencies", about) else about
    return TourStop(
        file.path,
        about if file.base_path else "It is new.",
        tuple(dict.fromkeys(_names(file))),
        tuple(dict.fromkeys(owners)),
        tuple(path for path in tests if stem in re.split(r"[_.-]", posixpath.basename(path).lower()))[:3],
    )


def _names(file: FileChange) -> Iterator[str]:
    language = language_of(file.path)
    if language and language in GRAMMARS:
        with suppress(TooComplex):
            tree = Tree(file.old_text, language)
            yield from (each.name for each in public_definitions(definitions(tree), tree) if not each.parent)
