"""The validator's work, and the triage, which may only put findings in order."""

from collections.abc import Iterator, Sequence
from functools import partial

from review_loop.core.ledger.database import update
from review_loop.core.models.interface import ModelError, StopReason
from review_loop.core.text import shorten
from review_loop.panel import store
from review_loop.panel.answers import read_order, read_outcome
from review_loop.panel.conversation import Conversation
from review_loop.panel.executor import Job, PanelExecutor
from review_loop.panel.inputs import messages
from review_loop.panel.inputs.tools import LOOK_UPS
from review_loop.panel.review import TRIAGE, Member, RawFinding, RawStatus, Review, ValidatorOutcome

_WORTH_ORDERING = range(3, 200)  # Findings.
_OF_THE_BACK_END = (StopReason.DENIED, StopReason.RATE_LIMIT, StopReason.OVERLOADED, StopReason.TIMEOUT)


def checks(room: PanelExecutor, review: Review) -> Iterator[Job]:
    """The gravest first, in case the budget runs out."""
    waiting = [(seat, raw) for seat in review.seats if not seat.is_hosted for raw in review.checks_of(seat)]
    down = set[int]()
    for seat, raw in sorted(waiting, key=lambda each: each[1].precedence):
        yield seat, partial(_validate, room, review, seat, raw, down)
    candidates = [
        each
        for each in review.raws
        if each.fate is RawStatus.CANDIDATE and each.outcome is not ValidatorOutcome.REJECTED
    ]
    if waiting and len(candidates) in _WORTH_ORDERING:
        yield from ((x, partial(_triage, room, x, candidates)) for x in review.seats if x.role == TRIAGE)


def _validate(room: PanelExecutor, review: Review, seat: Member, raw: RawFinding, down: set[int]) -> None:
    if seat.number in down:
        return
    try:
        case = f"{messages.case(review, raw, room.desk)}\n\n{seat.prompt.closing}"
        outcome, reason = Conversation(room, seat, LOOK_UPS).ask(read_outcome, case)
    except ModelError as fault:
        down.update([seat.number] * (fault.stop in _OF_THE_BACK_END))
        raise
    with room.writing() as ledger:
        update(ledger, "raws", raw.number, outcome=outcome, reason=reason)
    room.tell(seat, f"{raw.id} {outcome}")


def _triage(room: PanelExecutor, seat: Member, raws: Sequence[RawFinding]) -> None:
    listed = "\n".join(
        f"{number}. {x.where} ({x.severity}): {x.title}. {shorten(x.body, 300)}"
        for number, x in enumerate((raw.finding for raw in raws), 1)
    )
    order = Conversation(room, seat, ()).ask(
        partial(read_order, number=len(raws)), f"{listed}\n\n{seat.prompt.closing}"
    )
    with room.writing() as ledger:
        for rank, index in enumerate(order):
            update(ledger, "raws", raws[index].number, rank=rank)
        store.record_stop(ledger, seat, StopReason.DONE)
