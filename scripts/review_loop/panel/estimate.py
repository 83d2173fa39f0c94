"""What a run would send, with no model called."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from review_loop.models.model import Usage
from review_loop.models.prices import Price, cost_of
from review_loop.panel import briefs
from review_loop.panel.desk import Desk
from review_loop.panel.model import VALIDATOR, Review, Seat
from review_loop.panel.pieces import batches, size
from review_loop.panel.purse import BYTES_A_TOKEN, USUAL_OUTPUT
from review_loop.panel.reading import TOOLS, portions
from review_loop.panel.receipt import lines_of

_A_CASE = 12_000  # Bytes of finding, patch and file, for one check.


class Forecast(NamedTuple):
    seat: Seat
    lines: int
    requests: int
    input: int
    output: int
    cost: float | None


class Estimate(NamedTuple):
    reviewers: list[Forecast]
    check: Forecast  # Of one finding.

    @property
    def cost(self) -> float | None:
        return _known_sum([each.cost for each in self.reviewers])


def estimate(review: Review, desk: Desk, prices: Mapping[str, Price]) -> Estimate:
    def forecast(seat: Seat, lines: int, requests: list[Usage]) -> Forecast:
        cost = _known_sum([cost_of(seat.choice.model, each, prices) for each in requests])
        return Forecast(
            seat, lines, len(requests), sum(x.input for x in requests), sum(x.output for x in requests), cost
        )

    validator = next(seat for seat in review.seats if seat.role == VALIDATOR)
    return Estimate(
        [forecast(x, len(lines_of(review.owed_by(x))), list(_requests(review, x, desk))) for x in review.reviewers],
        forecast(validator, 0, [_guess(_fixed(validator) + _A_CASE)]),
    )


def _requests(review: Review, seat: Seat, desk: Desk) -> Iterator[Usage]:
    most, at_once = portions(seat)
    for sitting in batches(review.owed_by(seat), most):
        opening = [briefs.brief(review, sitting), *briefs.for_role(review, seat, sitting, desk)]
        sent, before = _fixed(seat) + sum(map(size, opening)), 0
        for delivery in batches(sitting, at_once):
            sent += size(briefs.patches(delivery, 0))
            yield _guess(sent, before)
            before = sent


def _known_sum(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


def _guess(sent: int, sent_before: int = 0) -> Usage:
    return Usage(sent // BYTES_A_TOKEN, USUAL_OUTPUT, cached=sent_before // BYTES_A_TOKEN)


def _fixed(seat: Seat) -> int:
    return sum(map(size, (*seat.prompt, json.dumps(TOOLS))))
