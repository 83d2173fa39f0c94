"""A review as a report: the verdict and why, the route, the findings, the receipt, and what to do next."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from review_loop.core.errors import Failure
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.models.interface import StopReason
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.output import document as entries
from review_loop.panel.output.findings import finding_sections
from review_loop.panel.output.receipt import describe_stop, format_spending, model_name, receipt_sections
from review_loop.panel.receipt import ReplayComparison, ReviewResult, unchecked_findings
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
    review, route = result.review, result.review.context.route
    waiting = [member.name for member in review.members if member.is_hosted and review.has_work(member)]
    document = entries.ReviewDocument(
        **asdict(entries.review_entry(result)),
        waiting=[entries.WaitingMember(name, f"{program} panel next {review.run}/{name}") for name in waiting],
        comparison=entries.comparison_entry(comparison) if comparison else None,
        error=entries.ErrorEntry(failure.fault, failure.fix) if failure else None,
    )
    if not review.chunks:
        return Report(route.headline, [route.about], [], NO_CHANGES_NEXT_STEP, document)
    reasons = [ReportItem(reason["text"], reason["level"]) for reason in route.document["reasons"][:4]]
    questions = [ReportItem(x["text"], f"for {x['ask'] or 'the team'}") for x in route.document["questions"]]
    sections = [
        ReportSection("Route", [ReportItem(route.headline), *reasons]),
        ReportSection("For sub-agents", [ReportItem("", x.member, command=x.command) for x in document.waiting]),
        *finding_sections(result),
        ReportSection("Questions", questions, SEE_ALL),
        ReportSection("Ignored", [ReportItem(ignored["text"]) for ignored in route.document["ignored"]], SEE_ALL),
        *([_comparison_section(result, comparison)] if comparison else []),
        *([] if failure else receipt_sections(result)),
    ]
    headline = f"{result.verdict.replace('_', ' ').upper()}: {failure.fault if failure else verdict_reason(result)}"
    replay = f", a replay of run {review.replay_of}" if review.replay_of else ""
    about = f"Run {review.run}, on {review.branch}{replay}. {route.about}" if review.run else route.about
    return Report(headline, [about], sections, f"{failure.fix}." if failure else _next_step(result), document)


def withheld_review_report(run: int) -> Report:
    """Even the verdict, or a count, would tell the junior what to expect (R11)."""
    headline = f"Run {run} is recorded, and not shown: {WITHHELD_REASON}"
    step = f"{WITHHELD_FIX}. Then run `review-loop review --resume {run}`."
    return Report(headline, [], [], step, entries.WithheldReviewDocument(run))


def verdict_reason(result: ReviewResult) -> str:
    """Say why the verdict is what it is, and then give its caveats."""
    found = _count_by_severity(kept.raw for kept in result.findings if kept.is_open)
    if result.verdict is Verdict.INCOMPLETE:
        reason = _why_incomplete(result, found)
    elif result.verdict is Verdict.CLEAN:
        read = "what was shown was read" if result.review.context.omitted else "every changed line was read"
        reason = f"{read}, and no finding is live."
    elif found:
        reason = f"{found}."
    else:
        reason = "only findings that a lesson or a person has answered." if result.findings else "no finding was kept."
    return " ".join([reason, *caveats(result)])


def caveats(result: ReviewResult) -> Iterator[str]:
    """Yield what a reader must know beside any verdict: what was dropped, not shown, or done without tools."""
    review = result.review
    if dropped := review.dropped_defects:
        yield f"Dropped without a check, since its code was not found: {_count_by_severity(dropped)}."
    if review.context.omitted and result.verdict is not Verdict.INCOMPLETE:
        yield f"Not shown, or not in full: {list_first(file.path for file in review.context.omitted)}."
    if names := [member.name for member in review.active_members if not member.had_tools]:
        yield f"Had no tools, so could look nothing up: {list_first(names, 12)}."


def _why_incomplete(result: ReviewResult, found: str) -> str:
    review, names_by_stop = result.review, defaultdict(list)
    for member in filter(review.has_work, review.members):
        names_by_stop[describe_stop(member)].append(member.name)
    causes = [f"{'each of ' if len(x) > 1 else ''}{list_first(x, 8)} {stop}" for stop, x in names_by_stop.items()]
    if result.coverage.unread:
        causes.append(f"{count(result.coverage.unread_lines, 'line')} unread")
    if unseen := [file.path for file in review.context.omitted if file.has_lines]:
        causes.append(f"{list_first(unseen)} could not be shown")
    text = f"{'; '.join(causes) or 'the run was cut short'}."
    if found:
        text += f" So far: {found}."
    if unchecked := unchecked_findings(review):
        text += f" Not checked yet: {_count_by_severity(unchecked)}."
    return text


def _count_by_severity(raws: Iterable[RawFinding]) -> str:
    return ", ".join(count(number, name) for name, number in Counter(raw.finding.severity for raw in raws).items())


def _next_step(result: ReviewResult) -> str:
    review, resume = result.review, f"review-loop review --resume {result.review.run}"
    unfinished = list(filter(review.has_work, review.members))
    if any(member.is_hosted for member in unfinished):
        return f"give each command above to a fresh sub-agent, all at once. When they have ended, run `{resume}`."
    if result.verdict is Verdict.INCOMPLETE:
        if not unfinished and any(file.has_lines for file in review.context.omitted):
            return "have a person look at what was not shown, or keep it out of this change."
        advice = (text for stop, text in _ADVICE.items() if any(member.stop is stop for member in unfinished))
        return next(advice, "run `{resume}`. What is done is kept.").format(resume=resume, run=review.run)
    if any(kept.is_open for kept in result.findings):
        return "fix the code and review again, or have a person run `review-loop findings override ID --why TEXT`."
    if review.dropped_defects:
        return "have a person judge what was dropped, or have it all read again with `review-loop review --fresh`."
    return (
        "follow the route: this is no approval. If a defect turns up later, record it with `review-loop ledger miss`."
    )


def _comparison_section(result: ReviewResult, comparison: ReplayComparison) -> ReportSection:
    def summary(run: ReviewResult) -> str:
        found = count(len(run.findings), "finding")
        return f"{run.verdict.replace('_', ' ')}, {found}; {format_spending(run.review.spending)}"

    def setups(review: Review) -> dict[str, str]:
        return {member.name: f"{model_name(member.choice)}, prompt {member.version}" for member in review.members}

    items = [ReportItem(summary(comparison.before), "then"), ReportItem(summary(result), "now")]
    groups = {"only then": comparison.gone, "only now": comparison.new, "both": [now for _, now in comparison.both]}
    for label, findings in groups.items():
        items += [ReportItem(x.raw.finding.title, f"{label}: {x.recorded.id} {x.raw.finding.where}") for x in findings]
    old, new = setups(comparison.before.review), setups(result.review)
    changed = (name for name in old | new if old.get(name) != new.get(name))
    items += [ReportItem(f"{old.get(name, 'absent')}; now {new.get(name, 'absent')}", name) for name in changed]
    return ReportSection(f"Compared with run {comparison.before.review.run}", items, SEE_ALL)
