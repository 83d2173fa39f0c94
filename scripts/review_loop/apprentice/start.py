"""Opening a session, and what the junior is given first: the change's purpose, a reading list and a tour.

None of that comes from a finding (R11).
"""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from review_loop.apprentice.reading_list import reading_list
from review_loop.apprentice.session import ApprenticeSession, PolicyCommit, SessionStage, TourStop
from review_loop.apprentice.store import add_session, make_current, sessions_of
from review_loop.core.change.change import Change, FileChange
from review_loop.core.change.frozen import change_key, freeze
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RunSource
from review_loop.core.findings.intake import read_submitted_findings
from review_loop.core.findings.store import RunOrigin, record_run
from review_loop.core.git.log import log
from review_loop.core.git.messages import without_trailers
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import Role, code_files, module_name, role_of_path
from review_loop.core.languages.syntax.outline import definitions
from review_loop.core.languages.syntax.signatures import public_definitions
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import language_of, parsed_language_of
from review_loop.core.ledger.database import Ledger, now, open_ledger
from review_loop.core.policy.policy import Policy, owner_groups
from review_loop.core.text import shorten
from review_loop.router.load import without_undiffed_text

_MAX_COMMITS, _MAX_TOUR_STOPS = 5, 6


def current_junior(repository: Repository) -> str:
    return repository.config.get("user.email") or repository.config.get("user.name") or "you"


def start_session(
    change: Change, policy: Policy, *, about: str | None, tour: bool | None, findings: bytes | None
) -> ApprenticeSession:
    """Record any agent's `findings`, then resume the junior's unfinished session on this change, or open a new one."""
    repository, key, frozen = change.base.repository, change_key(change), freeze(without_undiffed_text(change, policy))
    submitted = None
    try:
        if findings is not None:
            submitted = read_submitted_findings(findings, "the file", change, policy, date.today())
    except Failure:  # Saying what is wrong with a finding would tell the junior about it (R11).
        raise Failure(
            "the findings file cannot be used as it is, so nothing was started. Its faults are not shown here.",
            "have whoever wrote it run `review-loop findings submit FILE --dry-run`, or start without it",
        ) from None
    with open_ledger(repository, write=True) as ledger:
        if submitted:
            origin = RunOrigin.of(change, key, policy.ref.commit)
            record_run(ledger, RunSource.AGENT, "agent", origin, submitted.findings)
        for earlier in sessions_of(ledger, current_junior(repository)):
            if earlier.change_key == key and earlier.stage is not SessionStage.DONE:
                make_current(ledger, earlier.number)
                return earlier
        about = shorten(about or "", 2000) or _purpose(change)
        return add_session(ledger, new_session(ledger, change, policy, about, tour), frozen)


def new_session(
    ledger: Ledger, change: Change, policy: Policy, about: str, tour: bool | None, drill: str = ""
) -> ApprenticeSession:
    person = current_junior(change.base.repository)
    if tour is None:
        tour = _is_new_to_folders(person, change, sessions_of(ledger, person))
    lessons, lines = reading_list(change, policy, is_drill=bool(drill))
    return ApprenticeSession(
        number=0,
        person=person,
        started=now(),
        change_key=change_key(change),
        head=change.head.commit,
        policy=PolicyCommit(policy.ref.name, policy.ref.commit),
        about=about,
        files=tuple(file.path for file in change.files),
        lessons=lessons,
        tour=_tour(change, policy) if tour else (),
        drill=drill,
        lesson_lines=lines,
    )


def _purpose(change: Change) -> str:
    commits = log(change.base.repository, "--no-merges", "--reverse", f"{change.base.commit}..{change.head.commit}")
    text = " / ".join(one_line_message(commit.message) for commit in commits[:_MAX_COMMITS])
    if len(commits) > _MAX_COMMITS:
        text += f" (and {len(commits) - _MAX_COMMITS:,} more commits)"
    return text or "It has no commit message yet, so ask its author what it is for."


def one_line_message(message: str) -> str:
    subject, _, body = without_trailers(message).partition("\n")
    return shorten(f"{subject.rstrip('.,; ')}. {body}", 400)


def _is_new_to_folders(person: str, change: Change, earlier: Sequence[ApprenticeSession]) -> bool:
    paths = [file.path for file in code_files(change)]
    reviewed_folders = {posixpath.dirname(path) for session in earlier for path in session.files}
    if not paths or any(posixpath.dirname(path) in reviewed_folders for path in paths):
        return False
    pathspecs = [f":(literal){posixpath.dirname(path) or path}" for path in paths[:100]]
    options = ("-1", "--format=%H", "-F", "-i", f"--author={person}")
    return not change.base.repository.attempt("log", *options, change.base.commit, "--", *pathspecs).text


def _tour(change: Change, policy: Policy) -> tuple[TourStop, ...]:
    """Describe the files as they were before the change. Omit their history, which would give a drill away."""
    files = sorted(code_files(change), key=lambda file: -len(file.hunks))[:_MAX_TOUR_STOPS]
    tests = [path for path in change.base.entries if role_of_path(path) is Role.TEST and language_of(path)]
    return tuple(_tour_stop(file, tests, policy) for file in sorted(files, key=lambda file: file.path))


def _tour_stop(file: FileChange, tests: Sequence[str], policy: Policy) -> TourStop:
    stem, names = module_name(file.path).lower(), []
    if language := parsed_language_of(file.path):
        with suppress(TooComplex):
            tree = Tree(file.old_text, language)
            names = [public.name for public in public_definitions(definitions(tree), tree) if not public.parent]
    return TourStop(
        path=file.path,
        about=_opening_comment(file.old_text) if file.base_path else "It is new.",
        names=tuple(dict.fromkeys(names)),
        owners=tuple(dict.fromkeys(owner for group in owner_groups(file.names, policy) for owner in group.owners)),
        tests=tuple(path for path in tests if stem in re.split(r"[_.-]", posixpath.basename(path).lower()))[:3],
    )


def _opening_comment(source: str) -> str:
    found = re.match(r'\s*(?:"""(.+?)(?:"""|\n\n)|/\*[*!](.+?)\*/|//+ ?(.+?)\n)', source[:2000], re.DOTALL)
    text = shorten(re.sub(r"(?m)^\s*\*", "", "".join(found.groups(""))), 160) if found else ""
    return "" if re.search(r"(?i)copyright|licen[sc]e|^module dependencies", text) else text
