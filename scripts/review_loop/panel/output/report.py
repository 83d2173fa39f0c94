"""A review as a report: the route and the findings, then the receipt."""

from collections import Counter
from collections.abc import Iterable, Iterator

from review_loop.core.errors import Failure
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.models.interface import StopReason
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.panel.budget import USUAL_OUTPUT
from review_loop.panel.comparison import ReplayComparison
from review_loop.panel.estimate import CostEstimate, Forecast
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.output.document import active_members, comparison_document, review_document
from review_loop.panel.output.findings import finding_sections
from review_loop.panel.output.receipt import describe_stop, format_cost, format_spending, model_name, receipt_sections
from review_loop.panel.receipt import ReviewResult, total_spending, unchecked_findings
from review_loop.panel.review import RawFinding, Review, Verdict

_ADVICE = {
    StopReason.BUDGET: "to go on, add a larger --budget or --budget-tokens to `{resume}`.",
    StopReason.DENIED: "check the key or the sign-in, and run `{resume}`.",
    StopReason.RATE_LIMIT: "wait a little, and run `{resume}`. A lower `review.parallel` in the config may help.",
    **dict.fromkeys(
        (StopReason.MALFORMED, StopReason.REFUSAL, StopReason.OVERFLOW, StopReason.CUT_OFF, StopReason.TURN_LIMIT),
        "run `{resume}`, or try another model with `review-loop review --replay {run} --model NAME`.",
    ),
}


def review_report(
    result: ReviewResult,
    program: str = "review-loop",
    comparison: ReplayComparison | None = None,
    failure: Failure | None = None,
) -> Report:
    """`program` is how a sub-agent runs this command, and `failure` is why no model was asked."""
    review, route = result.review, result.review.dossier.route
    waiting = {
        x.name: f"{program} panel next {review.run}/{x.name}"
        for x in review.seats
        if x.is_hosted and review.has_work(x)
    }
    document = review_document(result) | {
        "waiting": [{"seat": name, "command": command} for name, command in waiting.items()],
        "comparison": comparison and comparison_document(comparison),
        "error": failure and {"fault": failure.fault, "fix": failure.fix},
    }
    if not review.pieces:
        return Report(route.headline, [route.about], [], NO_CHANGES_NEXT_STEP, document)
    asked = [ReportItem(each["text"], f"for {each['ask'] or 'the team'}") for each in route.document["questions"]]
    sections = [
        ReportSection(
            "Route",
            [ReportItem(route.headline), *(ReportItem(x["text"], x["level"]) for x in route.document["reasons"][:4])],
        ),
        ReportSection("For sub-agents", [ReportItem("", name, command=command) for name, command in waiting.items()]),
        *finding_sections(result),
        ReportSection("Questions", asked, SEE_ALL),
        ReportSection("Ignored", [ReportItem(each["text"]) for each in route.document["ignored"]], SEE_ALL),
        *_compared(result, comparison),
        *([] if failure else receipt_sections(result)),
    ]
    headline = f"{result.verdict.replace('_', ' ').upper()}: {failure.fault if failure else verdict_reason(result)}"
    replay = f", a replay of run {review.replay_of}" * bool(review.replay_of)
    about = [f"Run {review.run}, on {review.branch}{replay}. " * bool(review.run) + route.about]
    return Report(headline, about, sections, f"{failure.fix}." if failure else _next(result, bool(waiting)), document)


def withheld_review(run: int) -> Report:
    """Even the verdict, or a count, would tell the junior what to expect (R11)."""
    document = {"run": run, "withheld": True, "verdict": Verdict.INCOMPLETE, "findings": []}
    step = f"{WITHHELD_FIX}. Then run `review-loop review --resume {run}`."
    return Report(f"Run {run} is recorded, and not shown: {WITHHELD_REASON}", [], [], step, document)


def estimate_report(review: Review, estimate: CostEstimate) -> Report:
    def fields(each: Forecast) -> dict[str, object]:
        return each._asdict() | {"seat": each.seat.name, **each.seat.choice._asdict(), "prompt": each.seat.version}

    def item(each: Forecast, lead: str) -> ReportItem:
        lines = f"{count(each.lines, 'line')}; " * each.seat.is_reviewer
        return ReportItem(
            f"{lines}{model_name(each.seat)}; {each.input:,} tokens in, {each.output:,} out, {format_cost(each.cost)}",
            lead,
        )

    route, tokens = review.dossier.route, sum(each.input + each.output for each in estimate.reviewers)
    document = {
        "dry_run": True,
        "empty": False,
        "level": review.level,
        "route": route.document,
        "reviewers": list(map(fields, estimate.reviewers)),
        "each_check": fields(estimate.check),
        "tokens": tokens,
        "cost": estimate.cost,
    }
    method = f"It assumes {USUAL_OUTPUT:,} tokens in each reply, no look-ups and no cache shared between reviewers."
    sections = [
        ReportSection("Route", [ReportItem(route.headline)]),
        ReportSection("Reviewers", [item(each, each.seat.name) for each in estimate.reviewers]),
        ReportSection("And for each finding", [item(estimate.check, "validator")]),
    ]
    headline = f"Estimate: {tokens:,} tokens, {format_cost(estimate.cost)}. No model was called."
    return Report(headline, [route.about, method], sections, "run it again without --dry-run.", document)


def verdict_reason(result: ReviewResult) -> str:
    """Why the verdict is what it is, and then its caveats."""
    return " ".join([_reason(result), *caveats(result)])


def caveats(result: ReviewResult) -> Iterator[str]:
    """What a reader must know beside any verdict: what was dropped, not shown, or done without tools."""
    review = result.review
    if dropped := review.dropped_defects:
        yield f"Dropped without a check, since its code was not found: {_tally(dropped)}."
    if review.dossier.unshown and result.verdict is not Verdict.INCOMPLETE:
        yield f"Not shown, or not in full: {list_first(each.path for each in review.dossier.unshown)}."
    if names := [seat.name for seat, _ in active_members(review) if not seat.had_tools]:
        yield f"Had no tools, so could look nothing up: {list_first(names, 12)}."


def _reason(result: ReviewResult) -> str:
    review, tally = result.review, _tally(each.raw for each in result.findings if each.is_open)
    if result.verdict is Verdict.CLEAN:
        read = "what was shown was read" if review.dossier.unshown else "every changed line was read"
        return f"{read}, and no finding is live."
    if result.verdict is not Verdict.INCOMPLETE:
        otherwise = "only findings that a lesson or a person has answered" if result.findings else "no finding held"
        return f"{tally or otherwise}."
    short: dict[str, list[str]] = {}
    for seat in filter(review.has_work, review.seats):
        short.setdefault(describe_stop(seat), []).append(seat.name)
    parts = [
        f"{list_first(names) if len(names) == 1 else f'each of {list_first(names, 8)}'} {ending}"
        for ending, names in short.items()
    ]
    if result.coverage.unread:
        parts.append(f"{count(result.coverage.unread_lines, 'line')} unread")
    if large := [each.path for each in review.dossier.unshown if each.has_lines]:
        parts.append(f"{list_first(large)} could not be shown")
    sentences = [f"{'; '.join(parts) or 'the run was cut short'}."]
    if tally:
        sentences.append(f"So far: {tally}.")
    if waiting := unchecked_findings(review):
        sentences.append(f"Not checked yet: {_tally(waiting)}.")
    return " ".join(sentences)


def _tally(raws: Iterable[RawFinding]) -> str:
    return ", ".join(count(number, name) for name, number in Counter(raw.finding.severity for raw in raws).items())


def _next(result: ReviewResult, is_waiting: bool) -> str:
    review = result.review
    resume = f"review-loop review --resume {review.run}"
    if is_waiting:
        return f"give each command above to a fresh sub-agent, all at once. When they have ended, run `{resume}`."
    if result.verdict is Verdict.INCOMPLETE:
        stops = [seat.stop for seat in review.seats if review.has_work(seat)]
        if not stops and any(each.has_lines for each in review.dossier.unshown):
            return "have a person look at what was not shown, or keep it out of this change."
        advice = next(
            (text for stop, text in _ADVICE.items() if stop in stops), "run `{resume}`. What is done is kept."
        )
        return advice.format(resume=resume, run=review.run)
    if any(each.is_open for each in result.findings):
        return "mend the code and review again, or have a person run `review-loop findings override ID --why TEXT`."
    if review.dropped_defects:
        return "have a person judge what was dropped, or have it all read again with `review-loop review --fresh`."
    return (
        "follow the route: this is no approval. If a defect turns up later, record it with `review-loop ledger miss`."
    )


def _compared(result: ReviewResult, comparison: ReplayComparison | None) -> Iterator[ReportSection]:
    if comparison is None:
        return

    def summary(each: ReviewResult) -> str:
        found = count(len(each.findings), "finding")
        return f"{each.verdict.replace('_', ' ')}, {found}; {format_spending(total_spending(each.review.spent))}"

    def setups(review: Review) -> dict[str, str]:
        return {x.name: f"{model_name(x)}, prompt {x.version}" for x in review.seats}

    old, new = setups(comparison.before.review), setups(result.review)
    items = [ReportItem(summary(comparison.before), "then"), ReportItem(summary(result), "now")]
    items += [
        ReportItem(x.raw.finding.title, f"only then: {x.recorded.id} {x.raw.finding.where}") for x in comparison.gone
    ]
    items += [
        ReportItem(x.raw.finding.title, f"only now: {x.recorded.id} {x.raw.finding.where}") for x in comparison.new
    ]
    items += [
        ReportItem(x.raw.finding.title, f"both: {x.recorded.id} {x.raw.finding.where}") for _, x in comparison.both
    ]
    items += [
        ReportItem(f"{old.get(name, 'absent')}; now {new.get(name, 'absent')}", name)
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    yield ReportSection(f"Compared with run {comparison.before.review.run}", items, SEE_ALL)
