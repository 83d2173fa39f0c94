"""The validator, which tries to disprove each finding, and the triage, which may only put findings in order."""

from collections.abc import Iterator, Sequence
from functools import partial

from review_loop.core.ledger.database import update
from review_loop.core.models.interface import ModelError, StopReason
from review_loop.core.text import shorten
from review_loop.panel import store
from review_loop.panel.answers import read_order, read_outcome
from review_loop.panel.conversation import Conversation
from review_loop.panel.executor import Job, PanelExecutor
from review_loop.panel.inputs.messages import validator_message
from review_loop.panel.inputs.tools import LOOK_UP_TOOLS
from review_loop.panel.review import TRIAGE, Member, RawFinding, Review

_FINDING_COUNTS_TO_TRIAGE = range(3, 200)
# After one of these errors, the same validator's other checks would fail too.
_OUTAGES = (StopReason.DENIED, StopReason.RATE_LIMIT, StopReason.OVERLOADED, StopReason.TIMEOUT)


def validation_jobs(executor: PanelExecutor, review: Review) -> Iterator[Job]:
    """Yield a check of each candidate, the most severe first in case the budget runs out, and then the triage."""
    called = (member for member in review.members if not member.is_hosted)
    checks = [(member, raw) for member in called for raw in review.pending_checks(member)]
    unavailable = set[int]()
    for member, raw in sorted(checks, key=lambda check: check[1].precedence()):
        yield member, partial(_validate, executor, review, member, raw, unavailable)
    if checks and len(candidates := review.live_candidates) in _FINDING_COUNTS_TO_TRIAGE:
        yield from ((x, partial(_triage, executor, x, candidates)) for x in review.members if x.role == TRIAGE)


def _validate(executor: PanelExecutor, review: Review, member: Member, raw: RawFinding, unavailable: set[int]) -> None:
    if member.number in unavailable:
        return
    message = f"{validator_message(review, raw, executor.tools)}\n\n{member.prompt.closing}"
    try:
        outcome, reason = Conversation(executor, member, LOOK_UP_TOOLS).ask(read_outcome, message)
    except ModelError as error:
        if error.stop in _OUTAGES:
            unavailable.add(member.number)
        raise
    with executor.writing() as ledger:
        update(ledger, "raws", raw.number, outcome=outcome, reason=reason)
    executor.report_progress(member, f"{raw.id} {outcome}")


def _triage(executor: PanelExecutor, member: Member, candidates: Sequence[RawFinding]) -> None:
    listed = "\n".join(
        f"{number}. {finding.where} ({finding.severity}): {finding.title}. {shorten(finding.body, 300)}"
        for number, finding in enumerate((raw.finding for raw in candidates), 1)
    )
    parse = partial(read_order, length=len(candidates))
    order = Conversation(executor, member, ()).ask(parse, f"{listed}\n\n{member.prompt.closing}")
    with executor.writing() as ledger:
        for rank, index in enumerate(order):
            update(ledger, "raws", candidates[index].number, rank=rank)
        store.record_stop(ledger, member, StopReason.DONE)
