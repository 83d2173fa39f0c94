"""`review --dry-run`: what a run would send and cost, with no model called."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated

from msgspec import Struct, field

from review_loop.core.models.interface import ModelChoice, TokenUsage
from review_loop.core.models.prices import Price, cost_of
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.executor import BYTES_PER_TOKEN, TYPICAL_REPLY_TOKENS
from review_loop.panel.inputs.chunks import batches, byte_size
from review_loop.panel.inputs.messages import change_message, patches_message, role_extras
from review_loop.panel.inputs.tools import REVIEWER_TOOLS, ReviewTools
from review_loop.panel.output.document import AlwaysTrue, BackendName, ReviewLevel, StoredRoute
from review_loop.panel.output.report import format_cost, model_name
from review_loop.panel.receipt import changed_lines
from review_loop.panel.review import VALIDATOR, Member, Review

_CHECK_BYTES = 12_000  # Assumed size of one validator message: the finding, its patch and its file.


class Forecast(Struct, frozen=True):
    member: str = field(name="seat")
    lines: int
    requests: int
    input: int
    output: int
    cost: float | None
    backend: BackendName
    model: str | None
    effort: str | None
    prompt: str


class EstimateDocument(Document):
    """What `review-loop review --dry-run` prints."""

    SCHEMA = "review-estimate"
    dry_run: AlwaysTrue
    empty: bool
    level: ReviewLevel
    route: StoredRoute
    reviewers: list[Forecast]
    each_check: Annotated[Forecast, doc("For one finding. It is not in the totals.")]
    tokens: int
    cost: Annotated[float | None, doc("Dollars at list rates. Null if a price is unknown.")]


def estimate_report(review: Review, tools: ReviewTools, prices: Mapping[str, Price]) -> Report:
    reviewers = []
    for member in review.reviewers:
        lines = len(changed_lines(review.unanswered_chunks(member)))
        reviewers.append(_forecast(member, lines, list(_requests(review, member, tools)), prices))
    validator, route = next(member for member in review.members if member.role == VALIDATOR), review.context.route
    document = EstimateDocument(
        dry_run=True,
        empty=False,
        level=review.level,
        route=route.document,
        reviewers=reviewers,
        each_check=_forecast(validator, 0, [_usage(_prompt_bytes(validator) + _CHECK_BYTES)], prices),
        tokens=sum(forecast.input + forecast.output for forecast in reviewers),
        cost=_sum_if_known([forecast.cost for forecast in reviewers]),
    )
    items = [ReportItem(f"{count(x.lines, 'line')}; {_describe(x)}", x.member) for x in reviewers]
    sections = [
        ReportSection("Route", [ReportItem(route.headline)]),
        ReportSection("Reviewers", items),
        ReportSection("And for each finding", [ReportItem(_describe(document.each_check), "validator")]),
    ]
    headline = f"Estimate: {document.tokens:,} tokens, {format_cost(document.cost)}. No model was called."
    basis = f"It assumes {TYPICAL_REPLY_TOKENS:,} tokens a reply, no look-ups and no cache shared between reviewers."
    return Report(headline, [route.about, basis], sections, "run it again without --dry-run.", document)


def _describe(forecast: Forecast) -> str:
    model = model_name(ModelChoice(forecast.backend, forecast.model))
    return f"{model}; {forecast.input:,} tokens in, {forecast.output:,} out, {format_cost(forecast.cost)}"


def _forecast(member: Member, lines: int, requests: list[TokenUsage], prices: Mapping[str, Price]) -> Forecast:
    return Forecast(
        member=member.name,
        lines=lines,
        requests=len(requests),
        input=sum(request.input for request in requests),
        output=sum(request.output for request in requests),
        cost=_sum_if_known([cost_of(member.choice.model, request, prices) for request in requests]),
        prompt=member.version,
        **member.choice._asdict(),
    )


def _requests(review: Review, member: Member, tools: ReviewTools) -> Iterator[TokenUsage]:
    for chunks in batches(review.unanswered_chunks(member), member.backend.conversation_bytes):
        opening = [change_message(review, chunks), *role_extras(review, member, chunks, tools)]
        sent, cached = _prompt_bytes(member) + sum(map(byte_size, opening)), 0
        for delivery in batches(chunks, member.backend.message_bytes):
            sent += byte_size(patches_message(delivery, 0))
            yield _usage(sent, cached)
            cached = sent


def _sum_if_known(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


def _usage(sent_bytes: int, cached_bytes: int = 0) -> TokenUsage:
    return TokenUsage(sent_bytes // BYTES_PER_TOKEN, TYPICAL_REPLY_TOKENS, cached=cached_bytes // BYTES_PER_TOKEN)


def _prompt_bytes(member: Member) -> int:
    return sum(map(byte_size, (member.prompt.system, member.prompt.closing, json.dumps(REVIEWER_TOOLS))))
