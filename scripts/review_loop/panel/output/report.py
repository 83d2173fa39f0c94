"""A review as a report: the verdict, the route, the findings, the receipt of who read what, and the next step."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby
from math import inf

from msgspec.structs import asdict

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.finding import LessonAnswer, Standing
from review_loop.core.findings.lesson_answers import check_lessons_by_id, lesson_answer
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.git.repository import Repository
from review_loop.core.lines import format_range
from review_loop.core.models.catalogue import HOST, UNKNOWN_FAMILY
from review_loop.core.models.interface import ModelChoice, StopReason
from review_loop.core.output.phrases import NO_CHANGES_NEXT_STEP
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count, list_first
from review_loop.panel import receipt
from review_loop.panel.findings.report import SECTION_TITLES, SEE_ALL, finding_item
from review_loop.panel.inputs.tools import original_policy
from review_loop.panel.output import document as entries
from review_loop.panel.output.document import finding_counts, member_entry
from review_loop.panel.receipt import (
    ChangedRange,
    KeptFinding,
    ReviewResult,
    effective_outcome,
    unchecked_findings,
    votes,
)
from review_loop.panel.review import TRIAGE, Member, RawFinding, RawStatus, Review, Spending, ValidatorOutcome, Verdict

_COUNT_LABELS = {
    "misquoted": "misquoted",
    "duplicate": "said twice",
    "unchecked": "not checked yet",
    "rejected": "rejected",
    "silenced": "silenced",
    "explained": "answered by a lesson",
}
_STOPS = {
    StopReason.RATE_LIMIT: "hit a rate limit",
    StopReason.OVERLOADED: "met an overloaded server",
    StopReason.TIMEOUT: "timed out",
    StopReason.DENIED: "was denied access",
    StopReason.REFUSAL: "refused",
    StopReason.CUT_OFF: "was cut off",
    StopReason.MALFORMED: "gave no readable answer",
    StopReason.OVERFLOW: "ran out of context",
    StopReason.TURN_LIMIT: "ran out of turns",
    StopReason.BUDGET: "was stopped by the budget",
    StopReason.INTERRUPTED: "was interrupted",
    StopReason.FAILED: "failed",
}


def receipt_sections(result: ReviewResult) -> list[ReportSection]:
    review, unread_by_path = result.review, groupby(result.coverage.unread, key=lambda lines: lines.path)
    unread = [ReportItem(list_first(map(_format_lines, ranges), 20), path) for path, ranges in unread_by_path]
    members = [_member_item(review, member) for member in review.active_members]
    return [
        ReportSection("Receipt", [*map(ReportItem, _totals(result)), *members]),
        ReportSection("Read by nobody", unread, SEE_ALL),
        ReportSection("Not shown to anyone", [ReportItem(x.why, x.path) for x in review.context.omitted], SEE_ALL),
    ]


def describe_stop(member: Member) -> str:
    if member.stop in _STOPS:
        return _STOPS[member.stop]
    return "is waiting for a sub-agent" if member.is_hosted else "did not finish"


def model_name(choice: ModelChoice) -> str:
    return choice.model or ("the host's model" if choice.backend == HOST else f"the model that {choice.backend} picks")


def format_cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    if dollars >= 1 or not dollars:
        return f"${dollars:,.2f}"
    return f"${dollars:.3f}" if dollars >= 0.001 else "under $0.001"


def format_spending(spending: Spending) -> str:
    if spending.input is None or spending.output is None:
        return f"tokens unknown, {format_cost(spending.cost)}"
    cached = f" ({spending.cached:,} cached)" if spending.cached else ""
    return f"{spending.input:,} tokens in{cached}, {spending.output:,} out, {format_cost(spending.cost)}"


def _format_lines(lines: ChangedRange) -> str:
    return format_range(lines.start, lines.end) + (" (removed)" if lines.side == "removed" else "")


def _totals(result: ReviewResult) -> Iterator[str]:
    review, coverage, counts = result.review, result.coverage, finding_counts(result)
    read = f"Read: {coverage.changed - coverage.unread_lines:,} of {count(coverage.changed, 'changed line')}"
    if review.context.omitted:
        read += f", with {count(len(review.context.omitted), 'file')} not shown in full"
    sensitive = f"{coverage.sensitive - coverage.sensitive_unread:,} of {coverage.sensitive:,} security-relevant"
    yield f"{read}; {sensitive if coverage.sensitive else 'none looks security-relevant'}."
    if review.run is not None:
        others = [f"{number:,} {label}" for name, label in _COUNT_LABELS.items() if (number := getattr(counts, name))]
        yield f"Findings: {', '.join([f'{counts.raw:,} raw', *others, f'{counts.live:,} live'])}."
        yield f"Spent: {_total_spending(review)}"


def _total_spending(review: Review) -> str:
    total, known_cost = review.spending, sum(member.spending.cost or 0 for member in review.members)
    if total.cost is None and known_cost >= 0.001:
        caveat = f" (at least {format_cost(known_cost)})"
    else:
        caveat = " at list rates" if total.cost else ""
    if any(member.is_hosted for member in review.reviewers):
        return f"unknown, since the host counts its own sub-agents{caveat}."
    tokens = (total.input or 0) + (total.output or 0)
    is_over = known_cost > (review.budget.dollars or inf) or tokens > (review.budget.tokens or inf)
    return f"{format_spending(total)}{caveat}; {review.seconds:,.1f} s.{' That is over the budget.' if is_over else ''}"


def _member_item(review: Review, member: Member) -> ReportItem:
    if member.is_reviewer:
        entry = member_entry(review, member)
        carried = f" ({entry.carried:,} in an earlier run)" if entry.carried else ""
        work = f"read {entry.read:,} of {entry.given:,}{carried}, {entry.raw:,} raw"
    elif member.role == TRIAGE:
        work = "ordered the findings" if member.stop is StopReason.DONE else "gave no order"
    else:
        given = [raw for raw in review.raw_findings if raw.validator == member.number]
        work = f"checked {sum(not raw.awaits_check for raw in given):,} of {len(given):,}"
    text = f"{work}; {model_name(member.choice)}"
    if member.spending.turns and not member.is_hosted:
        text += f"; {format_spending(member.spending)}"
    details = [] if member.had_tools else ["It had no tools, so it could look nothing up."]
    if (review.has_work(member) and not member.is_hosted) or member.stop in _STOPS:
        details.append(f"It {describe_stop(member)}: {member.note}" if member.note else f"It {describe_stop(member)}")
    return ReportItem(text, member.name, details)


_ADVICE = {
    StopReason.BUDGET: "to go on, add a larger --budget or --budget-tokens to `{resume}`.",
    StopReason.DENIED: "check the key or the sign-in, and run `{resume}`.",
    StopReason.RATE_LIMIT: "wait a little, and run `{resume}`. A lower `review.parallel` in the config may help.",
    **dict.fromkeys(
        (stop for stop in StopReason if stop.is_about_the_request),
        "run `{resume}`, or try another model with `review-loop review --replay {run} --model NAME`.",
    ),
}


def review_report(
    result: ReviewResult,
    program: str = "review-loop",
    comparison: receipt.ReplayComparison | None = None,
    failure: Failure | None = None,
    repository: Repository | None = None,
) -> Report:
    """`program` is how a sub-agent runs this command, and `failure` is why no model was asked.

    `repository` is needed to show the cited lessons that the route did not give.
    """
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
        *_finding_sections(result, repository),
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
    """Report only that the run is withheld: even a verdict or a count would tell the junior what to expect (R11)."""
    headline = f"Run {run} is recorded, and not shown: {WITHHELD_REASON}"
    step = f"{WITHHELD_FIX}. Then run `review-loop review --resume {run}`."
    return Report(headline, [], [], step, entries.WithheldReviewDocument(run))


def verdict_reason(result: ReviewResult) -> str:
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
    """Yield the warnings that go with any verdict: what was dropped, not shown, or done without tools."""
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
    return "follow the route: this is no approval. If a defect turns up, record it with `review-loop ledger miss`."


def _comparison_section(result: ReviewResult, comparison: receipt.ReplayComparison) -> ReportSection:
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


def _cited_lessons(result: ReviewResult, repository: Repository | None) -> list[ReportItem]:
    cited = {lesson for kept in result.findings if kept.is_open for lesson in kept.raw.finding.lessons}
    stored = result.review.context.route.document["lessons"]
    lessons = [LessonAnswer(x["id"], x["title"], x["why"], x["ask"]) for x in stored if x["id"] in cited]
    if repository and (others := cited - {lesson.lesson for lesson in lessons}):
        with suppress(Unfinished):  # A run from another clone may lack its commit here. The finding still has the id.
            policy = original_policy(repository, result.review)
            lessons += (lesson_answer(x, policy) for x in check_lessons_by_id(others, policy, date.today()).values())
    return [ReportItem(f"{x.title} ({x.ask or 'the team'}).", x.lesson, [f"Why: {x.why}"]) for x in lessons]


def _finding_sections(result: ReviewResult, repository: Repository | None) -> Iterator[ReportSection]:
    review = result.review
    for standing, title in SECTION_TITLES.items():
        items = [_kept_item(review, kept) for kept in result.findings if kept.recorded.standing is standing]
        yield ReportSection(title, items, SEE_ALL)
    yield ReportSection("Lessons cited", _cited_lessons(result, repository), SEE_ALL)
    items = [_raw_item(review, raw, raw.finding.body) for raw in unchecked_findings(review)]
    yield ReportSection("Not checked yet", items, SEE_ALL)
    items = [_raw_item(review, raw, raw.finding.body, f"Misquoted: {raw.note}.") for raw in review.dropped_defects]
    yield ReportSection("Dropped without a check", items, SEE_ALL)
    rejected = (raw for raw in review.raw_findings if effective_outcome(review, raw) is ValidatorOutcome.REJECTED)
    misquoted = (raw for raw in review.raw_findings if raw.status is RawStatus.MISQUOTED and not raw.finding.is_defect)
    items = [_raw_item(review, raw, f"Rejected: {raw.reason}") for raw in rejected]
    items += [_raw_item(review, raw, f"Misquoted: {raw.note}.") for raw in misquoted]
    yield ReportSection("Dropped", items, SEE_ALL)


def _kept_item(review: Review, kept: KeptFinding) -> ReportItem:
    item, raw = finding_item(kept.recorded), kept.raw
    if kept.recorded.standing is Standing.SILENCED:
        return item
    if kept.outcome is ValidatorOutcome.UNCERTAIN:
        item = item._replace(text=f"{item.text.removesuffix(')')}, not confirmed)")
    finders = ", ".join(entries.found_by(review, raw))
    found = f"Found by {finders} ({count(votes(review, raw), 'vote')}: one for each model family)."
    details = [*item.details, " ".join([found, *_other_titles(review, raw)]), _check_text(review, raw)]
    return item._replace(details=[*details, f"Note: {raw.note}"] if raw.note else details)


def _raw_item(review: Review, raw: RawFinding, *details: str) -> ReportItem:
    text = f"{raw.finding.title} ({raw.finding.severity})"
    return ReportItem(text, f"{raw.id} {raw.finding.where}", [*details, *_other_titles(review, raw)])


def _other_titles(review: Review, raw: RawFinding) -> list[str]:
    titles = dict.fromkeys(x.finding.title for x in review.duplicates_of(raw) if x.finding.title != raw.finding.title)
    return [f"Also put as: {'; '.join(titles)}"] if titles else []


def _check_text(review: Review, raw: RawFinding) -> str:
    assert raw.validator
    validator, finders = review.member(raw.validator), review.families_of(raw)
    if UNKNOWN_FAMILY in (validator.family, *finders):
        family = "family unknown"
    else:
        family = "the same family" if validator.family in finders else "another family"
    text = f"Checked by {model_name(validator.choice)} ({family}), {raw.outcome}: {raw.reason}"
    return text if raw.outcome is effective_outcome(review, raw) else f"{text} It is kept, since two families found it."
