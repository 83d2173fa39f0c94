"""Taking a run as far as it will go. Its whole state is in the ledger, so starting and resuming are the same."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from review_loop.core.findings.lesson_answers import assess_findings
from review_loop.core.findings.store import record_finding, repeat_ruling, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, open_ledger, transaction, update
from review_loop.core.models.interface import StopReason
from review_loop.core.policy.policy import Policy
from review_loop.panel import store
from review_loop.panel.budget import BudgetTracker
from review_loop.panel.deduplicate import sift
from review_loop.panel.executor import PanelExecutor, Progress
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import awaiting_record, review_result
from review_loop.panel.review import VALIDATOR, Review, is_defect
from review_loop.panel.reviewer import read
from review_loop.panel.validator import checks


def advance(
    repository: Repository,
    run: int,
    policy: Policy,
    today: date,
    progress: Progress,
    is_wanted: Callable[[], bool] = lambda: True,
    file: Path | None = None,
) -> None:
    """The seats of the host are left to it. After Ctrl-C, or once unwanted, it returns with its work recorded.

    `file` is a ledger in place of the repository's.
    """
    writing = partial(transaction, file, write=True) if file else partial(open_ledger, repository, write=True)
    began = time.monotonic()
    with writing() as ledger:
        review = store.load(ledger, run)
        desk = ReviewTools(repository, review, store.changed_files(ledger, run))
        purse = BudgetTracker(review.budget, store.usage_so_far(ledger, review), policy.config.review.prices)
        for seat in filter(review.has_work, review.seats):
            store.record_stop(ledger, seat, None)
    desk.learn_secrets()  # After a resume, this process has seen only the masked copies.
    room, is_interrupted = PanelExecutor(writing, purse, desk, policy.config.review, progress, is_wanted), False
    try:
        working = [seat for seat in review.reviewers if review.has_work(seat) and not seat.is_hosted]
        for seat in working:
            progress(seat, f"starting, on {seat.choice.model or seat.choice.backend}")
        room.run_all([(seat, partial(read, room, review, seat)) for seat in working])
        with room.writing() as ledger:
            review = _sifted(ledger, run, desk)
        room.run_all(list(checks(room, review)))
    except KeyboardInterrupt:
        is_interrupted = True
    finally:
        room.close()
    with writing() as ledger:
        review = _sifted(ledger, run, desk)
        for seat in (each for each in review.seats if each.is_reviewer or each.role == VALIDATOR):
            if not review.has_work(seat):
                store.record_stop(ledger, seat, StopReason.DONE)
            elif seat.stop in (None, StopReason.DONE):
                store.record_stop(
                    ledger, seat, StopReason.INTERRUPTED if is_interrupted and not seat.is_hosted else None
                )
        review = _with_findings(ledger, run, review, desk, policy, today)
        verdict = review_result(review, unguarded_findings(ledger, run)[1]).verdict
        update(ledger, "reviews", run, verdict=verdict, seconds=review.seconds + time.monotonic() - began)


def _sifted(ledger: Ledger, run: int, desk: ReviewTools) -> Review:
    review = store.load(ledger, run)
    sifted = {raw.number: raw for raw in sift(review, desk)}
    for raw in sifted.values():
        store.save_raw(ledger, raw)
    return replace(review, raws=tuple(sifted.get(raw.number, raw) for raw in review.raws))


def _with_findings(ledger: Ledger, run: int, review: Review, desk: ReviewTools, policy: Policy, today: date) -> Review:
    """Those that held become findings like any other, which lessons may answer and people rule on."""
    held, recorded = sorted(awaiting_record(review), key=lambda each: each.precedence), {}
    for raw, weighed in zip(
        held, assess_findings([each.finding for each in held], desk.head, policy, today), strict=True
    ):
        number = record_finding(ledger, run, weighed)
        # To override a nitpick is not to override a blocker that it is later merged into.
        alike = [
            x for x in review.twins_of(raw) if x.finding.severity is raw.finding.severity or not is_defect(raw.finding)
        ]
        repeat_ruling(ledger, [earlier for each in (raw, *alike) for earlier in each.earlier], number)
        recorded[raw.number] = raw._replace(recorded=number)
        store.save_raw(ledger, recorded[raw.number])
    return replace(review, raws=tuple(recorded.get(raw.number, raw) for raw in review.raws))
