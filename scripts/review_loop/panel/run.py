"""What `review-loop review` does once its options and the size of its change are checked."""

import signal
import sys
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import Severity
from review_loop.core.findings.store import released_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.levels import Level
from review_loop.core.models.catalogue import HOST, default_backend, no_backend
from review_loop.core.options import own_command
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_note, print_report, show_failure
from review_loop.core.policy.policy import Policy
from review_loop.panel import start, store
from review_loop.panel.comparison import compare
from review_loop.panel.engine import advance
from review_loop.panel.estimate import estimate
from review_loop.panel.members import PanelOptions, choose_members
from review_loop.panel.output.report import estimate_report, review_report, withheld_review
from review_loop.panel.output.sarif import sarif
from review_loop.panel.prompts import check_prompts_folder
from review_loop.panel.receipt import ReviewResult, reaches, review_result
from review_loop.panel.review import Budget, Member, Review, Verdict
from review_loop.router.decide import route
from review_loop.router.facts import gather_facts
from review_loop.router.report import route_shown


class _Reviewed(NamedTuple):
    report: Report
    result: ReviewResult | None  # None while it is held back from an apprentice.


def run_review(
    repository: Repository,
    subject: tuple[Change, Policy] | None,
    *,
    backend: str | None,
    model: str | None,
    effort: str | None,
    second: str | None,
    about: str,
    budget: float | None,
    budget_tokens: int | None,
    fail_on: str | None,
    dry_run: bool,
    fresh: bool,
    resume: int | None,
    replay: int | None,
    prompts: Path | None,
    form: str,
    full: bool,
) -> None:
    """`subject` is None for a run that is resumed or replayed."""
    asked = Budget(budget, budget_tokens)
    finish = partial(_finish, form=form, full=full, fail_on=Severity(fail_on) if fail_on else None)
    if resume:
        finish(_advanced(repository, resume, start.take_up(repository, resume, asked)), [])
    if subject:
        drafted = draft_review(*subject, about)
    else:
        assert replay
        with open_ledger(repository) as ledger:
            old = store.released_review(ledger, released_findings(ledger), replay)
        drafted, backend = start.draft_again(repository, old), backend or old.seats[0].choice.backend
    policy, warnings = drafted.policy, drafted.warnings + (check_prompts_folder(prompts) if prompts else [])
    planned, chosen = drafted.review, backend or policy.config.review.backend or default_backend()
    if not planned.pieces or not (chosen or dry_run):
        finish(_unrun(planned, no_backend() if planned.pieces else None), warnings)
    warnings += ["no model is set up, so this is for Anthropic's."] * (not chosen)
    warnings += ["the budget does not count the host's sub-agents."] * (chosen == HOST and any(planned.budget))
    wishes = PanelOptions(chosen or "anthropic", model and model.strip(), effort, second, prompts)
    seats = choose_members(Level.named(planned.level), wishes, policy.config.review)
    drafted = drafted._replace(review=replace(planned, seats=seats, budget=asked.over(planned.budget)))
    drafted = drafted if fresh or replay else start.with_earlier_work(drafted)
    if dry_run:
        report = estimate_report(drafted.review, estimate(drafted.review, drafted.desk(), policy.config.review.prices))
        print_report(report._replace(warnings=warnings), form, full)
        return
    try:
        start.require_ready(repository.root, seats, drafted.review.budget, policy.config.review)
    except Unfinished as failure:
        finish(_unrun(planned, failure), warnings)
    finish(_advanced(repository, start.record(drafted), policy), warnings)


def draft_review(change: Change, policy: Policy, about: str) -> start.PlannedReview:
    decided = route(change, policy, gather_facts(change, policy, date.today()))
    return start.draft(change, policy, decided, route_shown(decided, change, policy), about)


def _unrun(planned: Review, failure: Failure | None) -> _Reviewed:
    if failure:
        show_failure(failure)
    result = review_result(planned, ())
    return _Reviewed(review_report(result, failure=failure), result)


def _advanced(repository: Repository, run: int, policy: Policy) -> _Reviewed:
    with open_ledger(repository) as ledger:
        is_quiet = released_findings(ledger).is_withheld

    def progress(seat: Member, news: str) -> None:
        if seat.is_reviewer or not is_quiet:  # A validator's work shows that there are findings (R11).
            print_note(f"run {run}, {seat.name}: {news}")

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        advance(repository, run, policy, date.today(), progress)
    finally:
        signal.signal(signal.SIGTERM, before)
    with open_ledger(repository) as ledger:
        given = released_findings(ledger)
        for now in store.released_reviews(ledger, given, [run]):
            result, earlier = (
                review_result(now, given.findings),
                store.released_reviews(ledger, given, filter(None, [now.replay_of])),
            )
            comparison = next((compare(review_result(each, given.findings), result) for each in earlier), None)
            return _Reviewed(review_report(result, own_command(), comparison), result)
    return _Reviewed(withheld_review(run), None)


def _finish(reviewed: _Reviewed, warnings: list[str], *, form: str, full: bool, fail_on: Severity | None) -> NoReturn:
    report, result = reviewed
    print_report(report._replace(warnings=warnings), sarif if form == "sarif" else form, full)
    if result is None or result.verdict is Verdict.INCOMPLETE:
        sys.exit(Unfinished.exit_code)
    if fail_on and reaches(result, fail_on):
        print_note(f"failed: a finding is at least as grave as --fail-on {fail_on}.")
        sys.exit(1)
    sys.exit(0)
