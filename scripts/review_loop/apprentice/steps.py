"""The state machine: reading, judging, done. Each step is one transaction, so a closed terminal loses nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from review_loop.apprentice import store
from review_loop.apprentice.debrief import Debrief, assess
from review_loop.apprentice.hints import RUNGS, choose_target
from review_loop.apprentice.judging import agents_findings, item_of, lessons_cited, new_items
from review_loop.apprentice.matching import is_a_claim, split_review
from review_loop.apprentice.session import ApprenticeSession, Judgement, Opinion, ReviewPoint, SessionItem, SessionStage
from review_loop.core.change.change import Change
from review_loop.core.change.frozen import thaw
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import AssessedFinding, Finding, RunSource, Severity
from review_loop.core.findings.store import RunOrigin, record_run, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.ledger.database import Ledger, now, open_ledger
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.policy import Policy, load_policy
from review_loop.panel.review import Verdict
from review_loop.panel.store import verdicts

LONGEST_REVIEW = 50_000  # Characters, of a review, a comment or a reason.


class SessionContext:
    """The open session, within one transaction."""

    def __init__(self, repository: Repository, ledger: Ledger, today: date) -> None:
        self.repository, self.ledger, self.today = repository, ledger, today
        self.session = store.open_session(ledger)

    @cached_property
    def change(self) -> Change:
        return thaw(self.repository, store.frozen_of(self.ledger, self.session))

    @cached_property
    def policy(self) -> Policy:
        return load_policy(self.repository, ProtectedBranch(self.session.policy))

    def keep(self, session: ApprenticeSession) -> ApprenticeSession:
        self.session = store.save(self.ledger, session)
        return session

    def require(self, step: str, *stages: SessionStage) -> None:
        if self.session.stage not in stages:
            is_early = self.session.stage is SessionStage.READING
            why = "your own review comes first" if is_early else "your review is already locked"
            raise Failure(f"it is not the time for `{step}`: {why}.", next_step(self.session))


@contextmanager
def session_context(repository: Repository, today: date) -> Iterator[SessionContext]:
    with open_ledger(repository) as ledger:
        store.open_session(ledger)  # So that a step with no session creates nothing.
    with open_ledger(repository, write=True) as ledger:
        yield SessionContext(repository, ledger, today)


def next_step(session: ApprenticeSession) -> str:
    if session.stage is SessionStage.READING:
        return (
            "review the change (`review-loop apprentice diff`), then run `review-loop apprentice submit TEXT`. "
            '"I found nothing" is a review. For a nudge, run `review-loop apprentice hint`'
        )
    if session.stage is SessionStage.DONE:
        return "run `review-loop apprentice debrief` to look back, or `review-loop apprentice drill` for another"
    if any(session.items[index].is_shown for index in session.waiting):
        return "run `review-loop apprentice judge agree|disagree|unsure --because TEXT`"
    if not session.drill and (session.waiting or not session.has_agent_review):
        return "run `review-loop apprentice next`"
    return "run `review-loop apprentice debrief`"


def hint(seat: SessionContext) -> ApprenticeSession:
    """After the last rung it gives the same again."""
    seat.require("hint", SessionStage.READING)
    session = seat.session
    if session.target is None:
        held = session.items or map(item_of, agents_findings(session, unguarded_findings(seat.ledger)[1]))
        findings = [item.finding for item in held if not item.refuted]
        session = replace(
            session, target=choose_target(seat.change, seat.policy, findings, session.lessons, seat.today)
        )
    return seat.keep(replace(session, hints=(*session.hints, now())[: len(RUNGS)]))


def comment(seat: SessionContext, path: str, line: int, text: str) -> ApprenticeSession:
    """A draft on one line, which replaces any that was there. No text removes it."""
    seat.require("comment", SessionStage.READING)
    if path not in seat.session.files or line < 1:
        raise Failure(f"{path}:{line} is not in this change.", "comment on a line of the diff")
    kept = [each for each in seat.session.comments if (each.path, each.start) != (path, line)]
    added = [ReviewPoint(_words(text, "comment", ""), path, line, line)] if text.strip() else []
    return seat.keep(replace(seat.session, comments=(*kept, *added)))


def submit(seat: SessionContext, text: str) -> ApprenticeSession:
    seat.require("submit", SessionStage.READING)
    session = seat.session
    review = _words(text, "review", '"I found nothing" is a review') if text.strip() or not session.comments else ""
    points = (*(each for each in session.comments if is_a_claim(each.text)), *split_review(review, seat.change))
    return seat.keep(replace(session, stage=SessionStage.JUDGING, review=review, points=points, submitted=now()))


def reveal(seat: SessionContext) -> Debrief | None:
    """The first request gets a hint, and None. The second gets the list."""
    if seat.session.stage is SessionStage.READING and not seat.session.asks:
        seat.keep(replace(hint(seat), asks=1))
        return None
    if seat.session.stage is SessionStage.READING:
        seat.keep(replace(seat.session, stage=SessionStage.JUDGING, asks=2))
    return debrief(seat, skip_rest=True)


class CurrentItem(NamedTuple):
    session: ApprenticeSession
    at: int | None  # The item's index. None if there is nothing to judge.


def next_item(seat: SessionContext) -> CurrentItem:
    """The same one again, until it is judged."""
    seat.require("next", SessionStage.JUDGING, SessionStage.DONE)
    session = _gather(seat)
    if session.stage is SessionStage.DONE or not session.waiting:
        return CurrentItem(session, None)
    index = session.waiting[0]
    return CurrentItem(_update(seat, index, session.items[index]._replace(is_shown=True)), index)


def judge(seat: SessionContext, stance: Opinion, because: str, expected: int | None = None) -> CurrentItem:
    """`expected` is the item that the caller has in view, which another window may have judged since."""
    session = seat.session
    shown = [
        index for index in session.waiting if session.items[index].is_shown and session.stage is SessionStage.JUDGING
    ]
    if not shown or expected not in (None, shown[0]):
        seat.require("judge", SessionStage.JUDGING, SessionStage.DONE)
        raise Failure("that finding is not waiting for your judgement.", next_step(session))
    item, reason = session.items[shown[0]], _words(because, "reason", "say why in a sentence, with --because")
    judgement = Judgement(stance, reason, lessons_cited(reason, item.finding, seat.change, seat.policy, seat.today))
    return CurrentItem(_update(seat, shown[0], item._replace(judgement=judgement)), shown[0])


def debrief(
    seat: SessionContext, skip_rest: bool = False, caught: Sequence[int] = (), missed: Sequence[int] = ()
) -> Debrief:
    """`caught` and `missed` correct the guess at which items, counted from 1, the junior's review had."""
    seat.require("debrief", SessionStage.JUDGING, SessionStage.DONE)
    session = _gather(seat)
    if session.stage is SessionStage.JUDGING and session.waiting and not skip_rest:
        raise Failure("some findings are still to be judged.", f"{next_step(session)}, or add --skip-rest")
    for number, is_caught in {**dict.fromkeys(caught, True), **dict.fromkeys(missed, False)}.items():
        if not 0 < number <= len(session.items):
            raise Failure(f"there is no finding {number} in this debrief.", "use the number that it shows")
        session = _update(seat, number - 1, session.items[number - 1]._replace(is_caught=is_caught))
    if session.drill or session.has_agent_review or session.was_revealed:
        session = seat.keep(replace(session, stage=SessionStage.DONE))
    if session.has_agent_review:
        _record_own_points(seat, assess(session, []).only_junior)
    return assess(session, unguarded_findings(seat.ledger)[1], seat.change)


def _gather(seat: SessionContext) -> ApprenticeSession:
    """The agent may review at any time, before the junior or after."""
    session, (runs, recorded) = seat.session, unguarded_findings(seat.ledger)
    # A panel that has not finished, and has nothing to show, has not said that the change is sound (R10).
    silent = {run for run, verdict in verdicts(seat.ledger).items() if verdict is Verdict.INCOMPLETE}
    silent -= {each.run.number for each in recorded}
    heard = {run.change_key for run in runs if run.source is RunSource.AGENT and run.number not in silent}
    if session.drill or session.change_key not in heard:
        return session
    items = new_items(session, recorded, seat.change, seat.policy, seat.today)
    return seat.keep(replace(session, items=(*session.items, *items), has_agent_review=True))


def _record_own_points(seat: SessionContext, points: Sequence[ReviewPoint]) -> None:
    """As findings like any other, so that a senior can accept or override them."""
    files, session, weighed = {file.path: file for file in seat.change.files}, seat.session, []
    known = {x.finding.body for x in unguarded_findings(seat.ledger)[1] if x.run.change_key == session.change_key}
    code_files = [path for path in files if role_of_path(path) is Role.CODE]
    for point in points:
        point = point._replace(path=point.path or (code_files[0] if len(code_files) == 1 else ""))
        if point.path and point.text not in known:
            lines, hunks = files[point.path].new_lines, files[point.path].hunks
            start = max(1, min(point.start or (hunks[0].new.start if hunks else 1), len(lines)))
            end = max(start, min(point.end or (hunks[0].new.stop - 1 if hunks else 1), len(lines)))
            code, title = "\n".join(lines[start - 1 : end]), " ".join(point.text.split())[:200]
            weighed.append(
                AssessedFinding(Finding(point.path, start, end, Severity.BUG, 0.5, title, point.text, code), code)
            )
    if weighed:
        origin = RunOrigin(session.change_key, seat.change.head_name, seat.change.base.commit, session.head)
        record_run(seat.ledger, RunSource.APPRENTICE, session.person, origin, weighed)


def _update(seat: SessionContext, index: int, item: SessionItem) -> ApprenticeSession:
    items = seat.session.items
    return seat.keep(replace(seat.session, items=(*items[:index], item, *items[index + 1 :])))


def _words(text: str, what: str, fix: str) -> str:
    if len(text) > LONGEST_REVIEW:
        raise Failure(f"the {what} is over {LONGEST_REVIEW:,} characters, so it was not recorded.", "shorten it")
    if not any(map(str.isalnum, text)) and fix:
        raise Failure(f"the {what} is empty, so nothing was recorded.", fix)
    return text.replace("\r\n", "\n").strip().encode(errors="replace").decode()
