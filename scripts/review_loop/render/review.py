"""A review as a report: the route and the findings, then the receipt."""

from collections import Counter
from collections.abc import Iterable, Iterator

from review_loop.errors import Failure
from review_loop.findings.store import GO_ON, WAITING
from review_loop.models.model import Stop
from review_loop.panel.comparison import Comparison
from review_loop.panel.estimate import Estimate, Forecast
from review_loop.panel.model import Raw, Review, Verdict
from review_loop.panel.purse import USUAL_OUTPUT
from review_loop.panel.receipt import Result, total, unchecked
from review_loop.render.findings import ALL
from review_loop.render.receipt import how_it_ended, model_name, money, receipt_sections, spending
from review_loop.render.report import Item, Report, Section
from review_loop.render.review_document import comparison_document, review_document, seats_that_sat
from review_loop.render.review_findings import finding_sections
from review_loop.render.subject import NOTHING_COMPARED
from review_loop.text import count, some

_ADVICE = {
    Stop.BUDGET: "to go on, add a larger --budget or --budget-tokens to `{resume}`.",
    Stop.DENIED: "check the key or the sign-in, and run `{resume}`.",
    Stop.RATE_LIMIT: "wait a little, and run `{resume}`. A lower `review.parallel` in the config may help.",
    **dict.fromkeys(
        (Stop.MALFORMED, Stop.REFUSAL, Stop.OVERFLOW, Stop.CUT_OFF, Stop.TURN_LIMIT),
        "run `{resume}`, or try another model with `review-loop review --replay {run} --model NAME`.",
    ),
}


def review_report(
    result: Result, program: str = "review-loop", comparison: Comparison | None = None, failure: Failure | None = None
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
        return Report(route.headline, [route.about], [], NOTHING_COMPARED, document)
    asked = [Item(each["text"], f"for {each['ask'] or 'the team'}") for each in route.document["questions"]]
    sections = [
        Section("Route", [Item(route.headline), *(Item(x["text"], x["level"]) for x in route.document["reasons"][:4])]),
        Section("For sub-agents", [Item("", name, command=command) for name, command in waiting.items()]),
        *finding_sections(result),
        Section("Questions", asked, ALL),
        Section("Ignored", [Item(each["text"]) for each in route.document["ignored"]], ALL),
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
    step = f"{GO_ON}. Then run `review-loop review --resume {run}`."
    return Report(f"Run {run} is recorded, and not shown: {WAITING}", [], [], step, document)


def estimate_report(review: Review, estimate: Estimate) -> Report:
    def fields(each: Forecast) -> dict[str, object]:
        return each._asdict() | {"seat": each.seat.name, **each.seat.choice._asdict(), "prompt": each.seat.version}

    def item(each: Forecast, lead: str) -> Item:
        lines = f"{count(each.lines, 'line')}; " * each.seat.is_reviewer
        return Item(
            f"{lines}{model_name(each.seat)}; {each.input:,} tokens in, {each.output:,} out, {money(each.cost)}", lead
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
        Section("Route", [Item(route.headline)]),
        Section("Reviewers", [item(each, each.seat.name) for each in estimate.reviewers]),
        Section("And for each finding", [item(estimate.check, "validator")]),
    ]
    headline = f"Estimate: {tokens:,} tokens, {money(estimate.cost)}. No model was called."
    return Report(headline, [route.about, method], sections, "run it again without --dry-run.", document)


def verdict_reason(result: Result) -> str:
    """Why the verdict is what it is, and then its caveats."""
    return " ".join([_reason(result), *caveats(result)])


def caveats(result: Result) -> Iterator[str]:
    """What a reader must know beside any verdict: what was dropped, not shown, or done without tools."""
    review = result.review
    if dropped := review.dropped_defects:
        yield f"Dropped without a check, since its code was not found: {_tally(dropped)}."
    if review.dossier.unshown and result.verdict is not Verdict.INCOMPLETE:
        yield f"Not shown, or not in full: {some(each.path for each in review.dossier.unshown)}."
    if names := [seat.name for seat, _ in seats_that_sat(review) if not seat.had_tools]:
        yield f"Had no tools, so could look nothing up: {some(names, 12)}."


def _reason(result: Result) -> str:
    review, tally = result.review, _tally(each.raw for each in result.findings if each.is_open)
    if result.verdict is Verdict.CLEAN:
        read = "what was shown was read" if review.dossier.unshown else "every changed line was read"
        return f"{read}, and no finding is live."
    if result.verdict is not Verdict.INCOMPLETE:
        otherwise = "only findings that a lesson or a person has answered" if result.findings else "no finding held"
        return f"{tally or otherwise}."
    short: dict[str, list[str]] = {}
    for seat in filter(review.has_work, review.seats):
        short.setdefault(how_it_ended(seat), []).append(seat.name)
    parts = [
        f"{some(names) if len(names) == 1 else f'each of {some(names, 8)}'} {ending}" for ending, names in short.items()
    ]
    if result.coverage.unread:
        parts.append(f"{count(result.coverage.unread_lines, 'line')} unread")
    if large := [each.path for each in review.dossier.unshown if each.has_lines]:
        parts.append(f"{some(large)} could not be shown")
    sentences = [f"{'; '.join(parts) or 'the run was cut short'}."]
    if tally:
        sentences.append(f"So far: {tally}.")
    if waiting := unchecked(review):
        sentences.append(f"Not checked yet: {_tally(waiting)}.")
    return " ".join(sentences)


def _tally(raws: Iterable[Raw]) -> str:
    return ", ".join(count(number, name) for name, number in Counter(raw.finding.severity for raw in raws).items())


def _next(result: Result, is_waiting: bool) -> str:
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


def _compared(result: Result, comparison: Comparison | None) -> Iterator[Section]:
    if comparison is None:
        return

    def summary(each: Result) -> str:
        found = count(len(each.findings), "finding")
        return f"{each.verdict.replace('_', ' ')}, {found}; {spending(total(each.review.spent))}"

    def setups(review: Review) -> dict[str, str]:
        return {x.name: f"{model_name(x)}, prompt {x.version}" for x in review.seats}

    old, new = setups(comparison.before.review), setups(result.review)
    items = [Item(summary(comparison.before), "then"), Item(summary(result), "now")]
    items += [Item(x.raw.finding.title, f"only then: {x.recorded.id} {x.raw.finding.where}") for x in comparison.gone]
    items += [Item(x.raw.finding.title, f"only now: {x.recorded.id} {x.raw.finding.where}") for x in comparison.new]
    items += [Item(x.raw.finding.title, f"both: {x.recorded.id} {x.raw.finding.where}") for _, x in comparison.both]
    items += [
        Item(f"{old.get(name, 'absent')}; now {new.get(name, 'absent')}", name)
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    yield Section(f"Compared with run {comparison.before.review.run}", items, ALL)
