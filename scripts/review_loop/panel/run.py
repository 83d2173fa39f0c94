"""What `review-loop review` does once its options and the size of its change are checked."""

import signal
import sys
from pathlib import Path
from typing import NamedTuple, NoReturn

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import Severity
from review_loop.core.findings.store import released_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.models.backend import HOW_TO_SET_UP
from review_loop.core.models.catalogue import DRY_RUN_BACKEND, HOST, default_backend
from review_loop.core.options import own_command
from review_loop.core.output.report import Report
from review_loop.core.output.terminal import print_note, print_report, show_failure
from review_loop.core.policy.policy import Policy
from review_loop.panel import start, store
from review_loop.panel.engine import advance
from review_loop.panel.estimate import estimate_report
from review_loop.panel.members import PanelOptions, check_prompts_folder
from review_loop.panel.output.report import review_report, withheld_review_report
from review_loop.panel.output.sarif import render_sarif
from review_loop.panel.receipt import ReviewResult, compare_replay, has_finding_at_least, review_result
from review_loop.panel.review import Budget, Member, Review, Verdict


class ReviewOptions(NamedTuple):
    backend: str | None
    model: str | None
    effort: str | None
    second: str | None
    about: str
    budget: float | None
    budget_tokens: int | None
    fail_on: str | None
    dry_run: bool
    fresh: bool
    resume: int | None
    replay: int | None
    prompts: Path | None
    form: str
    full: bool


def run_review(repository: Repository, loaded: tuple[Change, Policy] | None, options: ReviewOptions) -> NoReturn:
    """Run the review, print it and exit. `loaded` is None for a run that is resumed or replayed."""
    budget = Budget(options.budget, options.budget_tokens)
    if options.resume:
        _advance_and_exit(options.resume, start.prepare_resume(repository, options.resume, budget), [], options)
    if loaded:
        planned = start.plan_review(*loaded, options.about)
        backend = options.backend or planned.policy.config.review.backend or default_backend()
    else:
        assert options.replay
        planned, original_backend = start.plan_replay(repository, options.replay)
        backend = options.backend or original_backend
    without_members, config = planned.review, planned.policy.config.review
    warnings = planned.warnings + (check_prompts_folder(options.prompts) if options.prompts else [])
    if not without_members.chunks:
        _exit_without_run(without_members, None, warnings, options)
    if not (backend or options.dry_run):
        failure = Unfinished("no model is set up, so nothing was reviewed.", HOW_TO_SET_UP)
        _exit_without_run(without_members, failure, warnings, options)
    if not backend:
        backend = DRY_RUN_BACKEND
        warnings.append(f"no model is set up, so this is for {backend.capitalize()}'s.")
    if backend == HOST and without_members.budget:
        warnings.append("the budget does not count the host's sub-agents.")
    model = options.model and options.model.strip()
    panel = PanelOptions(backend, model, options.effort, second=options.second, prompts=options.prompts, budget=budget)
    planned = start.with_members(planned, panel, fresh=options.fresh or not loaded)
    if options.dry_run:
        report = estimate_report(planned.review, planned.tools(), config.prices)
        print_report(report._replace(warnings=warnings), options.form, options.full)
        sys.exit(0)
    try:
        start.require_ready(repository.root, planned.review.members, planned.review.budget, config)
    except Unfinished as not_ready:
        _exit_without_run(without_members, not_ready, warnings, options)
    _advance_and_exit(start.record_review(planned), planned.policy, warnings, options)


def _exit_without_run(review: Review, failure: Failure | None, warnings: list[str], options: ReviewOptions) -> NoReturn:
    if failure:
        show_failure(failure)
    result = review_result(review, ())
    _print_and_exit(review_report(result, failure=failure)._replace(warnings=warnings), result, options)


def _advance_and_exit(run: int, policy: Policy, warnings: list[str], options: ReviewOptions) -> NoReturn:
    with open_ledger(policy.tree.repository) as ledger:
        is_withheld = released_findings(ledger).is_withheld

    def print_progress(member: Member, status: str) -> None:
        if member.is_reviewer or not is_withheld:  # A validator's progress shows that there are findings (R11).
            print_note(f"run {run}, {member.name}: {status}")

    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        advance(run, policy, print_progress)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    report, result = withheld_review_report(run), None
    with open_ledger(policy.tree.repository) as ledger:
        released = released_findings(ledger)
        for review in store.released_reviews(ledger, released, [run]):
            result = review_result(review, released.findings)
            original = next(store.released_reviews(ledger, released, filter(None, [review.replay_of])), None)
            comparison = compare_replay(review_result(original, released.findings), result) if original else None
            report = review_report(result, own_command(), comparison, repository=policy.tree.repository)
    _print_and_exit(report._replace(warnings=warnings), result, options)


def _print_and_exit(report: Report, result: ReviewResult | None, options: ReviewOptions) -> NoReturn:
    """`result` is None while it is withheld from a junior."""
    print_report(report, render_sarif if options.form == "sarif" else options.form, options.full)
    if result is None or result.verdict is Verdict.INCOMPLETE:
        sys.exit(Unfinished.exit_code)
    if options.fail_on and has_finding_at_least(result, Severity(options.fail_on)):
        print_note(f"failed: a finding is at least as severe as --fail-on {options.fail_on}.")
        sys.exit(1)
    sys.exit(0)
