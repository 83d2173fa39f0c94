"""The panel's part of the summary. Blockers stay in view, unless it only suggests, and the rest is folded."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from review_loop.bot.escaping import code_link, escape_line, fit_lines
from review_loop.bot.inline_comments import PostedComment, remembered
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.summary import PANEL_ROOM, PanelSection
from review_loop.core.findings.finding import Severity, Standing
from review_loop.core.text import count
from review_loop.panel.findings.report import finding_item
from review_loop.panel.output.receipt import receipt_sections
from review_loop.panel.output.report import caveats, verdict_reason
from review_loop.panel.receipt import KeptFinding, ReviewResult, unchecked_findings
from review_loop.panel.review import Review, ValidatorOutcome, Verdict, is_defect

_RECEIPT, _MEMORY, _UNSETTLED = 4_000, 6_000, 2_000  # Bytes.
_FINDINGS = PANEL_ROOM - _RECEIPT - _UNSETTLED - 2 * _MEMORY
_HEADLINE = 1_000  # Characters.
_HEADLINES = {
    Verdict.CHANGES_NEEDED: "The panel found problems in",
    Verdict.COMMENTS: "The panel has comments on",
    Verdict.CLEAN: "The panel found nothing in",
    Verdict.INCOMPLETE: "Not reviewed in full at",
}


def not_reviewed(why: str, served: int) -> PanelSection:
    """`served` is the time of the last `/review` comment that was answered."""
    return PanelSection(f"**Not reviewed by the panel:** {why}", {"asked": served})


def reviewed(pull: GitHubPull, result: ReviewResult, posted: Mapping[int, PostedComment], asked: int) -> PanelSection:
    """`asked` is the time of the last `/review` comment that this answers."""
    shown = [each for each in result.findings if each.recorded.standing is not Standing.SILENCED]
    mode = pull.policy.config.github.mode
    blockers = [x for x in shown if mode == "post" and x.is_open and x.raw.finding.severity is Severity.BLOCKER]
    rest = [each for each in shown if each not in blockers]
    noun = "suggestion" if mode == "suggest" else "other finding" if blockers else "finding"
    visible = _lines(pull, blockers, posted, _FINDINGS, "- and {:,} more blockers")
    folded = _lines(pull, rest, posted, _FINDINGS - len("\n".join(visible).encode()), "- and {:,} more")
    teach = "To override one that has no thread, comment `/lesson PATH:LINE` and say why."
    blocks = [
        _headline(pull, result),
        "\n".join(visible),
        "\n".join(fit_lines(list(_unsettled(result.review)), _UNSETTLED, "- and {:,} more with no check")),
        *_folded(count(len(rest), noun), folded and [*folded, "", teach]),
        *_folded("Receipt", fit_lines(list(_receipt(result)), _RECEIPT)),
    ]
    unsettled = [
        x for x in (*result.review.dropped_defects, *unchecked_findings(result.review)) if is_defect(x.finding)
    ]
    raws = sorted([*(each.raw for each in shown), *unsettled], key=lambda raw: raw.finding.severity.rank)
    findings = [remembered(raw.finding) for raw in raws]
    kept = sum(size <= _MEMORY for size in accumulate(len(json.dumps(each)) for each in findings))
    memory = {"head": pull.head, "base": pull.change.base.commit, "asked": asked, "findings": findings[:kept]}
    return PanelSection("\n\n".join(filter(None, blocks)), memory | {"mode": mode})


def _headline(pull: GitHubPull, result: ReviewResult) -> str:
    if pull.policy.config.github.mode == "suggest" and result.verdict in (Verdict.CHANGES_NEEDED, Verdict.COMMENTS):
        reason = " ".join(["it is set only to suggest, so check each yourself.", *caveats(result)])
        return f"**The panel has suggestions on {pull.head[:7]}:** {escape_line(reason, _HEADLINE)}"
    again = " Comment `/review` to try again." * (result.verdict is Verdict.INCOMPLETE)
    return f"**{_HEADLINES[result.verdict]} {pull.head[:7]}:** {escape_line(verdict_reason(result), _HEADLINE)}{again}"


def _lines(
    pull: GitHubPull, findings: Sequence[KeptFinding], posted: Mapping[int, PostedComment], room: int, rest: str
) -> list[str]:
    """Where they do not all fit, the explanations go before any finding does."""
    whole = [_line(pull, each, posted.get(each.recorded.number), explain=True) for each in findings]
    if fit_lines(whole, room) == whole:
        return whole
    return fit_lines([_line(pull, x, posted.get(x.recorded.number), explain=False) for x in findings], room, rest)


def _line(pull: GitHubPull, held: KeptFinding, posted: PostedComment | None, *, explain: bool) -> str:
    finding = held.raw.finding
    commit = pull.head if finding.path in pull.change.head.entries else pull.change.base.commit
    about = [f"{finding.confidence:.0%} sure", *["not confirmed"] * (held.outcome is not ValidatorOutcome.CONFIRMED)]
    about += [f"[thread]({posted.url})"] if posted else []
    about += [f"overridden, with {escape_line(posted.lesson)}"] if posted and posted.lesson else []
    place = code_link(pull.site.url, commit, finding.path, finding.start, finding.end)
    details = finding_item(held.recorded).details if explain and not posted else ()
    head = f"- **{finding.severity.capitalize()}** {place}: {escape_line(finding.title, 200)} ({', '.join(about)})"
    return "\n".join([head, *(f"  - {escape_line(each, 800)}" for each in details)])


def _unsettled(review: Review) -> Iterator[str]:
    """Bugs and blockers that no validator has seen. They get no link, since their places may not exist."""
    for raws, fate in (
        (review.dropped_defects, "dropped without a check"),
        (unchecked_findings(review), "not checked yet"),
    ):
        for finding in (raw.finding for raw in raws if is_defect(raw.finding)):
            said = f"{escape_line(finding.where, 200)}: {escape_line(finding.title, 200)}"
            yield f"- **{finding.severity.capitalize()}, {fate}** {said}"


def _receipt(result: ReviewResult) -> Iterator[str]:
    for section in receipt_sections(result):
        title = f"{section.title}: " * (section.title != "Receipt")
        for item in section.items:
            yield f"- {escape_line(title + ' '.join([f'{item.lead}:' * bool(item.lead), item.text, *item.details]))}"


def _folded(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield "\n".join([f"<details><summary>{title}</summary>", "", *lines, "", "</details>"])
