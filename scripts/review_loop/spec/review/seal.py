"""`spec seal`: record the checks before the code is shown."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.repository import Repository
from review_loop.core.text import count, list_first, shorten
from review_loop.spec.review import session as sessions
from review_loop.spec.review.check_paths import PackageSuite, find_suites, is_taken, suite_for
from review_loop.spec.review.checks import CheckFile, parse_check_file, read_checks_folder
from review_loop.spec.review.protection import Protection, assess_protection, write_guard
from review_loop.spec.review.session import ReviewFolder, SpecSession, load_record, open_session, save_record

_NAMING_HINT = 'start its name with its requirement, as in test_r2_..., TestR2... or it("R2 ...")'


class Seal(Struct):
    files: tuple[CheckFile, ...]
    not_checkable: dict[str, str]  # Requirement to reason.
    protection: Protection
    change_digests: dict[str, str] = field(name="change")


class SealResult(NamedTuple):
    session: SpecSession
    seal: Seal
    is_recorded: bool
    changed_since_start: Sequence[str]


def seal_checks(repository: Repository, not_checkable: Sequence[str], by_sub_agent: bool, dry_run: bool) -> SealResult:
    folder, session = open_session(repository)
    reasons = dict(_parse_not_checkable(typed, session) for typed in not_checkable)
    if seal := load_record(folder.seal_file, Seal):
        if not reasons or dry_run:
            raise Failure(
                "the checks are already sealed. What is added or edited now is reported as written after reading.",
                "run `review-loop spec run`",
            )
        seal.not_checkable |= reasons
        save_record(folder.seal_file, seal)
        return SealResult(session, seal, is_recorded=True, changed_since_start=[])
    change, policy = session.load_change(repository)
    suites = find_suites(change, policy, session.command)
    files = tuple(parse_check_file(path, data) for path, data in read_checks_folder(folder.checks).items())
    if problems := [*placement_problems(files, change, suites), *_content_problems(files, session)]:
        raise Failure(
            f"nothing was sealed, because of {count(len(problems), 'problem')}: {list_first(problems, 10)}.",
            f"fix the checks in {folder.checks} without reading the code, and seal again",
        )
    is_all_excused = all(requirement.question or requirement.id in reasons for requirement in session.requirements)
    if not any(file.checks for file in files) and not is_all_excused:
        wanted = [str(folder.checks / name) for suite in suites for name in suite.suggested_files(change)]
        fix = f"follow {folder.brief}, and write {list_first(wanted)}"
        raise Failure("there are no checks, so nothing was sealed.", fix)
    protection = assess_protection(folder, session, [file.path for file in files], by_sub_agent)
    seal = Seal(files, reasons, protection, sessions.file_digests(change))
    if not dry_run:
        save_record(folder.seal_file, seal)
        write_guard(folder, session)
    return SealResult(session, seal, not dry_run, sessions.changed_paths(session.change_digests, seal.change_digests))


def load_seal(folder: ReviewFolder) -> Seal:
    seal = load_record(folder.seal_file, Seal)
    if seal is None:
        fix = f"write them as {folder.brief} says, then run `review-loop spec seal`"
        raise Failure("the checks are not sealed yet, so the code is neither run nor shown.", fix)
    return seal


def placement_problems(files: Sequence[CheckFile], change: Change, suites: Sequence[PackageSuite]) -> Iterator[str]:
    for file in files:
        suite = suite_for(file.path, suites)
        path = suite.runner_path(file.path) if file.checks else file.path
        wanted = suite.suggested_files(change)[0]
        if is_taken(path, change):
            yield f"{file.path} would replace the repository's own {path} (give it another name)"
        elif file.checks and "/" not in file.path and "" not in suite.test_folders:
            yield f"{file.path} is not in a folder of tests (move it to {posixpath.dirname(wanted)}/)"


def _content_problems(files: Sequence[CheckFile], session: SpecSession) -> Iterator[str]:
    known = [requirement.id for requirement in session.requirements]
    for file in files:
        if file.fault:
            yield f"{file.path} cannot be used: {file.fault}"
            continue
        uses = Counter(check.key for check in file.checks)
        for check in file.checks:
            where = f"{file.path}:{check.line} {shorten(check.name, 60)}"
            if not check.requirements:
                yield f"{where} names no requirement ({_NAMING_HINT})"
            elif unknown := [name for name in check.requirements if name not in known]:
                yield f"{where} is for {list_first(unknown)}, but the last requirement is {known[-1]}"
            elif not check.asserts:
                yield f"{where} asserts nothing"
            elif uses.pop(check.key, 1) > 1:
                yield f"{where} has the same name as another check"


def _parse_not_checkable(typed: str, session: SpecSession) -> tuple[str, str]:
    found = re.fullmatch(r"\s*[Rr](\d{1,4})\b[\s:=-]*(\w.*|[`\"'].+)", typed, re.DOTALL)
    if not found or f"R{int(found[1])}" not in {requirement.id for requirement in session.requirements}:
        raise Failure(
            f"--not-checkable needs R1 to {session.requirements[-1].id} and a reason, not {shorten(typed, 60)!r}.",
            'for example: --not-checkable "R3: it is about the wording of the docs"',
        )
    return f"R{int(found[1])}", " ".join(found[2].split())
