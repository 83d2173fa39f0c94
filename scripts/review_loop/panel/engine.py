"""Running a review: reviewers, then deduplication, then the validator, then the verdict.

A run lives in the ledger. Its patches, prompts and changed files are stored before a model is called, and each reply
as it arrives. So new runs, resumed runs and the host's sub-agents all use this engine, and the receipt is computed from
the stored record.
"""

import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from review_loop.core.findings.lesson_answers import assess_findings
from review_loop.core.findings.store import record_finding, repeat_ruling, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger, update
from review_loop.core.ledger.file import Ledger, transaction
from review_loop.core.models.interface import StopReason
from review_loop.core.policy.policy import Policy
from review_loop.panel import store
from review_loop.panel.candidates import deduplicate
from review_loop.panel.executor import BudgetTracker, LedgerWriter, OnProgress, PanelExecutor
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import ReviewResult, awaiting_record, review_result
from review_loop.panel.review import VALIDATOR, RawFinding, Review
from review_loop.panel.reviewer import read_change
from review_loop.panel.validator import validation_jobs


def advance(
    run: int,
    policy: Policy,
    on_progress: OnProgress = lambda _member, _status: None,
    is_wanted: Callable[[], bool] = lambda: True,
    ledger_file: Path | None = None,
) -> ReviewResult:
    """Do all the work that is left, except that of the host's sub-agents.

    After Ctrl-C, or once `is_wanted` is false, it returns with its work recorded. The result may be withheld from a
    junior, so code that shows it must load it with `store.released_review` (R11).
    """
    repository, config, started = policy.tree.repository, policy.config.review, time.monotonic()
    writing = ledger_writer(repository, ledger_file)
    with writing() as ledger:
        review = store.load(ledger, run)
        tools = ReviewTools(repository, review, store.changed_files(ledger, run), policy)
        budget = BudgetTracker(review.budget, store.usage_so_far(ledger, review), config.prices)
        for member in filter(review.has_work, review.members):
            store.record_stop(ledger, member, None)
    tools.learn_secrets()  # After a resume, this process has seen only the masked copies.
    executor, is_interrupted = PanelExecutor(writing, budget, tools, config, on_progress, is_wanted), False
    try:
        reviewers = [member for member in review.reviewers if review.has_work(member) and not member.is_hosted]
        for member in reviewers:
            on_progress(member, f"starting, on {member.choice.model or member.choice.backend}")
        executor.run_all([(member, partial(read_change, executor, review, member)) for member in reviewers])
        with executor.writing() as ledger:
            review = _deduplicate_and_load(ledger, run, tools)
        executor.run_all(list(validation_jobs(executor, review)))
    except KeyboardInterrupt:
        is_interrupted = True
    finally:
        executor.close()
    with writing() as ledger:
        review = _deduplicate_and_load(ledger, run, tools)
        _record_stops(ledger, review, is_interrupted)
        _record_findings(ledger, run, review, tools, policy)
        result = review_result(store.load(ledger, run), unguarded_findings(ledger, run)[1])
        update(ledger, "reviews", run, verdict=result.verdict, seconds=review.seconds + time.monotonic() - started)
    return result


def ledger_writer(repository: Repository, file: Path | None) -> LedgerWriter:
    return partial(transaction, file, write=True) if file else partial(open_ledger, repository, write=True)


def _deduplicate_and_load(ledger: Ledger, run: int, tools: ReviewTools) -> Review:
    for raw in deduplicate(store.load(ledger, run), tools):
        store.save_raw(ledger, raw)
    return store.load(ledger, run)


def _record_stops(ledger: Ledger, review: Review, is_interrupted: bool) -> None:
    """Mark members with no work left as done, and the rest as interrupted or waiting, unless an error stopped them."""
    for member in (member for member in review.members if member.is_reviewer or member.role == VALIDATOR):
        if not review.has_work(member):
            store.record_stop(ledger, member, StopReason.DONE)
        elif member.stop in (None, StopReason.DONE):
            was_stopped = is_interrupted and not member.is_hosted
            store.record_stop(ledger, member, StopReason.INTERRUPTED if was_stopped else None)


def _record_findings(ledger: Ledger, run: int, review: Review, tools: ReviewTools, policy: Policy) -> None:
    """Store the candidates that survived the validator as findings, with their standing and any earlier ruling."""
    kept = sorted(awaiting_record(review), key=RawFinding.precedence)
    assessments = assess_findings([raw.finding for raw in kept], tools.head, policy, date.today())
    for raw, assessed in zip(kept, assessments, strict=True):
        number, reports = record_finding(ledger, run, assessed), [raw, *review.duplicates_of(raw)]
        if raw.finding.is_defect:  # Overriding a nitpick does not override a blocker that it is later merged into.
            reports = [report for report in reports if report.finding.severity is raw.finding.severity]
        repeat_ruling(ledger, [earlier for report in reports for earlier in report.earlier], number)
        store.save_raw(ledger, replace(raw, recorded=number))
