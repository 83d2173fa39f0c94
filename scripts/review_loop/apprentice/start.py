"""Opening a session on a real change, or taking one up again."""

from datetime import date
from typing import NamedTuple

from review_loop.apprentice import briefing, store
from review_loop.apprentice.session import ApprenticeSession, SessionStage
from review_loop.core.change.change import Change
from review_loop.core.change.frozen import change_key, freeze
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import RunSource
from review_loop.core.findings.intake import read_submitted_findings
from review_loop.core.findings.store import RunOrigin, record_run
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, now, open_ledger
from review_loop.core.policy.policy import Policy
from review_loop.core.text import shorten
from review_loop.router.load import without_undiffed_text


class StartOptions(NamedTuple):
    about: str | None = None
    tour: bool | None = None  # None: if the code is foreign to them.
    findings: bytes | None = None


def junior(repository: Repository) -> str:
    return repository.config.get("user.email") or repository.config.get("user.name") or "you"


def start(change: Change, policy: Policy, wishes: StartOptions, today: date) -> ApprenticeSession:
    repository, key, frozen = change.base.repository, change_key(change), freeze(without_undiffed_text(change, policy))
    try:
        given = (
            None
            if wishes.findings is None
            else read_submitted_findings(wishes.findings, "the file", change, policy, today)
        )
    except Failure:  # What is wrong with a finding would tell the junior about it (R11).
        raise Failure(
            "the findings file cannot be used as it is, so nothing was started. Its faults are not shown here.",
            "have whoever wrote it run `review-loop findings submit FILE --dry-run`, or start without it",
        ) from None
    with open_ledger(repository, write=True) as ledger:
        if given:
            record_run(ledger, RunSource.AGENT, "agent", RunOrigin.of(change, key, policy.ref.commit), given.findings)
        for earlier in store.sessions_of(ledger, junior(repository)):
            if earlier.change_key == key and earlier.stage is not SessionStage.DONE:
                store.take_up(ledger, earlier)
                return earlier
        about = shorten(wishes.about or "", 2000) or briefing.purpose(change)
        return store.add_session(ledger, new_session(ledger, change, policy, about, wishes.tour, today), frozen)


def new_session(
    ledger: Ledger, change: Change, policy: Policy, about: str, tour: bool | None, today: date
) -> ApprenticeSession:
    repository = change.base.repository
    person = junior(repository)
    if tour is None:
        tour = briefing.is_foreign(repository, change, person, store.sessions_of(ledger, person))
    return ApprenticeSession(
        number=0,
        person=person,
        started=now(),
        change_key=change_key(change),
        head=change.head.commit,
        policy=policy.ref,
        about=about,
        files=tuple(file.path for file in change.files),
        lessons=briefing.reading_list(change, policy, today),
        tour=briefing.tour(change, policy) if tour else (),
    )
