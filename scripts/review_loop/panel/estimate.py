"""What a run would send, with no model called."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from review_loop.core.models.interface import TokenUsage
from review_loop.core.models.prices import Price, cost_of
from review_loop.panel.budget import BYTES_A_TOKEN, USUAL_OUTPUT
from review_loop.panel.inputs import messages
from review_loop.panel.inputs.chunks import batches, size
from review_loop.panel.inputs.tools import ReviewTools
from review_loop.panel.receipt import changed_lines
from review_loop.panel.review import VALIDATOR, Member, Review
from review_loop.panel.reviewer import TOOLS, portions

_A_CASE = 12_000  # Bytes of finding, patch and file, for one check.


class Forecast(NamedTuple):
    seat: Member
    lines: int
    requests: int
    input: int
    output: int
    cost: float | None


class CostEstimate(NamedTuple):
    reviewers: list[Forecast]
    check: Forecast  # Of one finding.

    @property
    def cost(self) -> float | None:
        return _known_sum([each.cost for each in self.reviewers])


def estimate(review: Review, desk: ReviewTools, prices: Mapping[str, Price]) -> CostEstimate:
    def forecast(seat: Member, lines: int, requests: list[TokenUsage]) -> Forecast:
        cost = _known_sum([cost_of(seat.choice.model, each, prices) for each in requests])
        return Forecast(
            seat, lines, len(requests), sum(x.input for x in requests), sum(x.output for x in requests), cost
        )

    validator = next(seat for seat in review.seats if seat.role == VALIDATOR)
    return CostEstimate(
        [
            forecast(x, len(changed_lines(review.owed_by(x))), list(_requests(review, x, desk)))
            for x in review.reviewers
        ],
        forecast(validator, 0, [_guess(_fixed(validator) + _A_CASE)]),
    )


def _requests(review: Review, seat: Member, desk: ReviewTools) -> Iterator[TokenUsage]:
    most, at_once = portions(seat)
    for sitting in batches(review.owed_by(seat), most):
        opening = [messages.brief(review, sitting), *messages.for_role(review, seat, sitting, desk)]
        sent, before = _fixed(seat) + sum(map(size, opening)), 0
        for delivery in batches(sitting, at_once):
            sent += size(messages.patches(delivery, 0))
            yield _guess(sent, before)
            before = sent


def _known_sum(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


def _guess(sent: int, sent_before: int = 0) -> TokenUsage:
    return TokenUsage(sent // BYTES_A_TOKEN, USUAL_OUTPUT, cached=sent_before // BYTES_A_TOKEN)


def _fixed(seat: Member) -> int:
    return sum(map(size, (*seat.prompt, json.dumps(TOOLS))))
