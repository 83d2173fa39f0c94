"""The state machine: reading, judging, done. Each step is one transaction, so a closed terminal loses nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace

from review_loop.apprentice.debrief import Debrief, make_debrief
from review_loop.apprentice.hints import HintKind, choose_hint_target
from review_loop.apprentice.judging import agent_findings, cited_lessons, new_items, session_item
from review_loop.apprentice.matching import is_claim, split_review
from review_loop.apprentice.session import ApprenticeSession, Judgement, Opinion, ReviewPoint, SessionStage
from review_loop.apprentice.store import current_session, save_session
from review_loop.core.change.change import Change
from review_loop.core.change.frozen import thaw
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import AssessedFinding, Finding, RecordedFinding, RunSource, Severity
from review_loop.core.findings.open_session import session_change, session_policy
from review_loop.core.findings.store import RunOrigin, record_run, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.ledger.database import Ledger, now, open_ledger
from review_loop.core.policy.policy import Policy
from review_loop.panel.review import Verdict
from review_loop.panel.store import verdicts

MAX_TEXT_LENGTH = 50_000  # Characters, of a review, a comment or a reason.


class SessionContext:
    def __init__(self, repository: Repository, ledger: Ledger) -> None:
        self.repository, self.ledger = repository, ledger
        self.session = current_session(ledger)

    @cached_property
    def change(self) -> Change:
        return thaw(self.repository, session_change(self.ledger))

    @cached_property
    def policy(self) -> Policy:
        return session_policy(self.repository, self.ledger)

    def all_findings(self) -> list[RecordedFinding]:
        """Return every finding, including those that are held back from the junior (R11)."""
        return unguarded_findings(self.ledger)[1]

    def update(self, **changes: object) -> None:
        self.session = save_session(self.ledger, replace(self.session, **changes))

    def update_item(self, index: int, **changes: object) -> None:
        items = self.session.items
        self.update(items=(*items[:index], replace(items[index], **changes), *items[index + 1 :]))

    def require(self, step: str, *, submitted: bool) -> None:
        if submitted == (self.session.stage is SessionStage.READING):
            why = "your own review comes first" if submitted else "your review is already locked"
            raise Failure(f"it is not the time for `{step}`: {why}.", next_step(self.session))


@contextmanager
def session_context(repository: Repository) -> Iterator[SessionContext]:
    with open_ledger(repository) as ledger:
        current_session(ledger)  # With no session, fail before a ledger is created.
    with open_ledger(repository, write=True) as ledger:
        yield SessionContext(repository, ledger)


def next_step(session: ApprenticeSession) -> str:
    if session.stage is SessionStage.READING:
        return (
            "review the change (`review-loop apprentice diff`), then run `review-loop apprentice submit TEXT`. "
            '"I found nothing" is a review. For a nudge, run `review-loop apprentice hint`'
        )
    if session.stage is SessionStage.DONE:
        return "run `review-loop apprentice debrief` to look back, or `review-loop apprentice drill` for another"
    if any(session.items[index].is_shown for index in session.unjudged):
        return "run `review-loop apprentice judge agree|disagree|unsure --because TEXT`"
    if session.unjudged or session.awaits_agent:
        return "run `review-loop apprentice next`"
    return "run `review-loop apprentice debrief`"


def hint(context: SessionContext) -> None:
    context.require("hint", submitted=False)
    session = context.session
    if not (target := session.hint_target):
        items = session.items or map(session_item, agent_findings(session, context.all_findings()))
        findings = [item.finding for item in items if not item.refutation]
        target = choose_hint_target(context.change, context.policy, findings, session)
    context.update(hint_target=target, hint_times=(*session.hint_times, now())[: len(HintKind)])


def comment(context: SessionContext, path: str, line: int, text: str) -> None:
    """Put a draft comment on a line, in place of any that was there. Empty text removes it."""
    context.require("comment", submitted=False)
    if path not in context.session.files or line < 1:
        raise Failure(f"{path}:{line} is not in this change.", "comment on a line of the diff")
    comments = [point for point in context.session.comments if (point.path, point.start) != (path, line)]
    if text.strip():
        comments.append(ReviewPoint(_clean_text(text, "comment"), path, line, line))
    context.update(comments=tuple(comments))


def submit(context: SessionContext, text: str) -> None:
    context.require("submit", submitted=False)
    comments = context.session.comments
    review = "" if comments and not text.strip() else _clean_text(text, "review", '"I found nothing" is a review')
    points = (*(point for point in comments if is_claim(point.text)), *split_review(review, context.change))
    context.update(stage=SessionStage.JUDGING, review=review, points=points, submitted=now())


def reveal(context: SessionContext) -> Debrief | None:
    """The first request gets a hint, and returns None. The second gets the findings."""
    if context.session.stage is SessionStage.READING:
        if not context.session.reveal_requests:
            hint(context)
            context.update(reveal_requests=1)
            return None
        context.update(stage=SessionStage.JUDGING, reveal_requests=2)
    return debrief(context, skip_rest=True)


def next_item(context: SessionContext) -> int | None:
    """Return the index of the item to judge, which stays the same until it is judged. Return None if none is left."""
    context.require("next", submitted=True)
    _add_agent_findings(context)
    if context.session.stage is SessionStage.DONE or not context.session.unjudged:
        return None
    context.update_item(index := context.session.unjudged[0], is_shown=True)
    return index


def judge(context: SessionContext, opinion: Opinion, because: str, expected: int | None = None) -> int:
    """Return the item's index. `expected` is the index that the caller shows, which another window may have judged."""
    context.require("judge", submitted=True)
    session = context.session
    index = next((index for index in session.unjudged if session.items[index].is_shown), None)
    if index is None or session.stage is SessionStage.DONE or expected not in (None, index):
        raise Failure("that finding is not waiting for your judgement.", next_step(session))
    reason = _clean_text(because, "reason", if_empty="say why in a sentence, with --because")
    lessons = cited_lessons(reason, session.items[index].finding, context.change, context.policy)
    context.update_item(index, judgement=Judgement(opinion, reason, lessons))
    return index


def debrief(
    context: SessionContext, skip_rest: bool = False, caught: Sequence[int] = (), missed: Sequence[int] = ()
) -> Debrief:
    """`caught` and `missed` are item numbers, from 1, by which the junior corrects the automatic matching."""
    context.require("debrief", submitted=True)
    _add_agent_findings(context)
    session = context.session
    if session.stage is SessionStage.JUDGING and session.unjudged and not skip_rest:
        raise Failure("some findings are still to be judged.", f"{next_step(session)}, or add --skip-rest")
    for number in (*caught, *missed):
        if not 0 < number <= len(session.items):
            raise Failure(f"there is no finding {number} in this debrief.", "use the number that it shows")
        context.update_item(number - 1, is_caught=number not in missed)
    if session.was_revealed or not session.awaits_agent:
        context.update(stage=SessionStage.DONE)
    if session.has_agent_review:
        _record_own_points(context)
    return make_debrief(context.session, context.all_findings())


def _add_agent_findings(context: SessionContext) -> None:
    session, (runs, findings) = context.session, unguarded_findings(context.ledger)
    # Ignore a panel run that stopped early with no findings: it does not show that the change is sound (R10).
    incomplete = {run for run, verdict in verdicts(context.ledger).items() if verdict is Verdict.INCOMPLETE}
    ignored = incomplete - {recorded.run.number for recorded in findings}
    reviewed = {run.change_key for run in runs if run.source is RunSource.AGENT and run.number not in ignored}
    if not session.drill and session.change_key in reviewed:
        items = new_items(session, findings, context.change, context.policy)
        context.update(items=(*session.items, *items), has_agent_review=True)


def _record_own_points(context: SessionContext) -> None:
    """Record what only the junior found as ordinary findings, so that a senior can accept or override them."""
    session, change, findings = context.session, context.change, []
    files = {file.path: file for file in change.files}
    known = {each.finding.body for each in context.all_findings() if each.run.change_key == session.change_key}
    code_paths = [path for path in files if role_of_path(path) is Role.CODE]
    for point in (own.point for own in make_debrief(session, []).own_points):
        path = point.path or (code_paths[0] if len(code_paths) == 1 else "")
        if path and point.text not in known:
            lines, first_hunk = files[path].new_lines, files[path].hunks[0].new if files[path].hunks else range(1, 2)
            start = max(1, min(point.start or first_hunk.start, len(lines)))
            end = max(start, min(point.end or first_hunk.stop - 1, len(lines)))
            code, title = "\n".join(lines[start - 1 : end]), " ".join(point.text.split())[:200]
            finding = Finding(path, start, end, Severity.BUG, confidence=0.5, title=title, body=point.text, quote=code)
            findings.append(AssessedFinding(finding, code))
    if findings:
        origin = RunOrigin(session.change_key, change.head_name, base=change.base.commit, head=session.head)
        record_run(context.ledger, RunSource.APPRENTICE, session.person, origin, findings)


def _clean_text(text: str, noun: str, if_empty: str = "") -> str:
    """`if_empty` is the fix to suggest for a text with no words. Without it, such a text is allowed."""
    if len(text) > MAX_TEXT_LENGTH:
        raise Failure(f"the {noun} is over {MAX_TEXT_LENGTH:,} characters, so it was not recorded.", "shorten it")
    if if_empty and not any(map(str.isalnum, text)):
        raise Failure(f"the {noun} is empty, so nothing was recorded.", if_empty)
    return text.replace("\r\n", "\n").strip().encode(errors="replace").decode()
