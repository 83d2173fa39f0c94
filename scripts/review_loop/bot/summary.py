"""The one summary comment, edited in place. Its top gives the route and the gate, and the rest the panel's review."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec import to_builtins

from review_loop.bot.escaping import MAX_BODY_BYTES, code_link, escape_line, fit_lines
from review_loop.bot.inline_comments import PostedComment
from review_loop.bot.markers import SummaryMarker, abridge, find_marked
from review_loop.bot.pull_request import GitHubPull
from review_loop.bot.repository import login_of
from review_loop.bot.summary_lessons import lesson_items, question_items, related_items
from review_loop.core.findings.finding import Severity, Standing
from review_loop.core.github.api import RefusedError
from review_loop.core.text import count, list_first
from review_loop.panel.findings.report import finding_item
from review_loop.panel.output.report import caveats, receipt_sections, verdict_reason
from review_loop.panel.receipt import KeptFinding, ReviewResult, unchecked_findings
from review_loop.panel.review import RawFinding, ValidatorOutcome, Verdict
from review_loop.router.gate.decide import Gate
from review_loop.router.gate.report import gate_sentence
from review_loop.router.report import approvals_text
from review_loop.router.result import Route, RouteReason

_SEPARATOR = "\n\n<!-- review-loop:panel -->\n"  # Later runs read this back.
# The bytes that each part may take. The top has eight lists and a heading, and base64 makes the marker longer.
_LESSONS_BYTES, _LIST_BYTES, _SHORT_LIST_BYTES = 6_000, 3_000, 2_000
_TOP_BYTES = _LESSONS_BYTES + 5 * _LIST_BYTES + 3 * _SHORT_LIST_BYTES
_RECEIPT_BYTES, _MARKER_BYTES, _UNCHECKED_BYTES = 4_000, 6_000, 2_000
_FINDINGS_BYTES = MAX_BODY_BYTES - _TOP_BYTES - _RECEIPT_BYTES - _UNCHECKED_BYTES - 2 * _MARKER_BYTES
_HEADLINES = {
    Verdict.CHANGES_NEEDED: "The panel found problems in",
    Verdict.COMMENTS: "The panel has comments on",
    Verdict.CLEAN: "The panel found nothing in",
    Verdict.INCOMPLETE: "Not reviewed in full at",
}


class PanelSection(NamedTuple):
    text: str
    marker: SummaryMarker


class SummaryComment:
    def __init__(self, pull: GitHubPull) -> None:
        self._number, self._repo = pull.number, pull.repo
        found = list(find_marked(pull.repo, pull.comments, SummaryMarker))
        self._comment, marker = found[0] if found else ({}, SummaryMarker())
        self._duplicates = [comment for comment, _ in found[1:] if login_of(comment) == login_of(self._comment)]
        _, separator, text = self._body().partition(_SEPARATOR)
        self.previous = PanelSection(text, marker if separator else SummaryMarker())

    def update(self, top: str, section: PanelSection) -> None:
        body, log = section.marker.prepend_to(top + _SEPARATOR + section.text), self._repo.log
        try:
            if not self._comment:
                self._comment = self._repo.send("POST", f"/issues/{self._number}/comments", body=body)
                log.done.append(f"Posted the summary on pull request {self._number}.")
            elif body.strip() != self._body().strip():
                self._comment = self._repo.send("PATCH", f"/issues/comments/{self._comment['id']}", body=body)
                log.done.append(f"Updated the summary on pull request {self._number}.")
        except RefusedError as refusal:
            if refusal.status == 404 and self._comment:  # Someone has deleted it since it was read.
                self._comment = {}
                self.update(top, section)
                return
            if self._number not in log.unposted_summaries:
                log.warnings.append(f"the summary was not posted: {refusal.fault}")
            log.unposted_summaries[self._number] = f"{top}\n\n{section.text}"
        while self._duplicates:  # Two concurrent runs may each have posted a summary.
            with self._repo.warn_if_refused("a second summary was not removed"):
                self._repo.send("DELETE", f"/issues/comments/{self._duplicates.pop()['id']}")

    def _body(self) -> str:
        return str(self._comment.get("body", "")).replace("\r\n", "\n")


def route_text(pull: GitHubPull, gate: Gate) -> str:
    route, ref, gate_text = pull.route, pull.policy.ref, escape_line(gate_sentence(gate))
    footer = f"<sub>At {pull.head[:7]}, by the rules on {escape_line(ref.name)} at {ref.commit[:7]}.</sub>"
    if not pull.change.files:
        return f"### Nothing to review\n\nThis pull request changes no file. {gate_text}.\n\n{footer}"
    size = f"{count(len(pull.change.files), 'file')}, {count(route.size, 'line')}"
    progress = f" **{gate_text}.**" if gate.counted or gate.number > route.approvals.number else ""
    uncounted = [f"Not counted: {approval.by} {approval.why}." for approval in gate.uncounted]
    notes = [escape_line(note) for note in (*_owner_notes(route), *uncounted, *gate.notes)]
    read_first = [f"{pull.place_link(each.place)}: {escape_line(each.why)}" for each in route.read_first]
    lists = [
        ("", notes, _LIST_BYTES),
        ("**Why**\n", [_reason_line(pull, reason) for reason in route.reasons], _LIST_BYTES),
        ("**Read first**\n", read_first, _LIST_BYTES),
        ("**Lessons**\n", list(lesson_items(pull, _LESSONS_BYTES)), _LESSONS_BYTES),
        ("**Related lessons**\n", list(related_items(pull)), _SHORT_LIST_BYTES),
        ("**Questions**\n", list(question_items(pull)), _LIST_BYTES),
        ("**Ignored**\n", list(map(escape_line, route.ignored)), _SHORT_LIST_BYTES),
        ("**Warnings**\n", list(map(escape_line, route.warnings)), _SHORT_LIST_BYTES),
    ]
    needs = escape_line(approvals_text(route.approvals), 600)
    blocks = [f"### Risk: {route.level}", f"This change ({size}) {needs}.{progress}"]
    for heading, items, max_bytes in lists:
        if items:
            blocks.append(heading + "\n".join(fit_lines([f"- {item}" for item in items], max_bytes)))
    return "\n\n".join([*blocks, footer])


def _owner_notes(route: Route) -> Iterator[str]:
    for group in route.approvals.groups:
        if paths := [routed.file.path for routed in route.files if set(group.owners) <= set(routed.owners)]:
            yield f"CODEOWNERS gives {list_first(paths)} to {list_first(group.owners, 5)}."


def _reason_line(pull: GitHubPull, reason: RouteReason) -> str:
    where = f" ({pull.place_link(reason.place)})" if reason.source == "signal" and reason.place else ""
    return f"{reason.level}: {escape_line(reason.text)}{where}"


def not_reviewed_section(why: str, last: SummaryMarker) -> PanelSection:
    return PanelSection(f"**Not reviewed by the panel:** {why}", SummaryMarker(answered_request=last.answered_request))


def reviewed_section(
    pull: GitHubPull, result: ReviewResult, posted: Mapping[int, PostedComment], answered_request: int
) -> PanelSection:
    mode = pull.policy.config.github.mode
    shown = [kept for kept in result.findings if kept.recorded.standing is not Standing.SILENCED]
    is_posting = mode == "post"
    blockers = [kept for kept in shown if is_posting and kept.is_open and kept.raw.finding.severity is Severity.BLOCKER]
    rest = [kept for kept in shown if kept not in blockers]
    visible = "\n".join(_finding_lines(pull, blockers, posted, _FINDINGS_BYTES, "- and {:,} more blockers"))
    folded = _finding_lines(pull, rest, posted, _FINDINGS_BYTES - len(visible.encode()), "- and {:,} more")
    # Bugs and blockers that no validator has seen.
    dropped = result.review.dropped_defects
    waiting = [raw for raw in unchecked_findings(result.review) if raw.finding.is_defect]
    unchecked = [*_unchecked_lines(dropped, "dropped without a check"), *_unchecked_lines(waiting, "not checked yet")]
    noun = "suggestion" if mode == "suggest" else "other finding" if blockers else "finding"
    how_to_override = "To override one that has no thread, comment `/lesson PATH:LINE` and say why."
    blocks = [
        _headline(pull, result),
        visible,
        "\n".join(fit_lines(unchecked, _UNCHECKED_BYTES, "- and {:,} more with no check")),
        _fold(count(len(rest), noun), folded and [*folded, "", how_to_override]),
        _fold("Receipt", fit_lines(list(_receipt_lines(result)), _RECEIPT_BYTES)),
    ]
    findings = [abridge(raw.finding) for raw in (*(kept.raw for kept in shown), *dropped, *waiting)]
    findings.sort(key=lambda finding: finding.severity.rank)
    sizes = accumulate(len(json.dumps(to_builtins(finding))) for finding in findings)
    stored = [finding for finding, size in zip(findings, sizes, strict=True) if size <= _MARKER_BYTES]
    marker = SummaryMarker(
        head=pull.head, base=pull.change.base.commit, answered_request=answered_request, findings=stored, mode=mode
    )
    return PanelSection("\n\n".join(filter(None, blocks)), marker)


def _headline(pull: GitHubPull, result: ReviewResult) -> str:
    if pull.policy.config.github.mode == "suggest" and result.verdict in (Verdict.CHANGES_NEEDED, Verdict.COMMENTS):
        reason = " ".join(["it is set only to suggest, so check each yourself.", *caveats(result)])
        return f"**The panel has suggestions on {pull.head[:7]}:** {escape_line(reason, 1_000)}"
    retry = " Comment `/review` to try again." if result.verdict is Verdict.INCOMPLETE else ""
    return f"**{_HEADLINES[result.verdict]} {pull.head[:7]}:** {escape_line(verdict_reason(result), 1_000)}{retry}"


def _finding_lines(
    pull: GitHubPull,
    findings: Sequence[KeptFinding],
    posted: Mapping[int, PostedComment],
    max_bytes: int,
    overflow: str,
) -> list[str]:
    """If the findings exceed `max_bytes`, drop their explanations before dropping any finding."""
    lines = [_finding_line(pull, kept, posted.get(kept.recorded.number), explain=True) for kept in findings]
    if fit_lines(lines, max_bytes) != lines:
        lines = [_finding_line(pull, kept, posted.get(kept.recorded.number), explain=False) for kept in findings]
    return fit_lines(lines, max_bytes, overflow)


def _finding_line(pull: GitHubPull, kept: KeptFinding, posted: PostedComment | None, *, explain: bool) -> str:
    finding = kept.raw.finding
    notes = [f"{finding.confidence:.0%} sure"]
    if kept.outcome is not ValidatorOutcome.CONFIRMED:
        notes.append("not confirmed")
    if posted:
        notes.append(f"[thread]({posted.url})")
    if posted and posted.lesson:
        notes.append(f"overridden, with {escape_line(posted.lesson)}")
    commit = pull.head if finding.path in pull.change.head.entries else pull.change.base.commit
    link = code_link(pull.repo.url, commit, finding.path, finding.start, finding.end)
    line = f"- **{finding.severity.capitalize()}** {link}: {escape_line(finding.title, 200)} ({', '.join(notes)})"
    details = finding_item(kept.recorded).details if explain and not posted else ()
    return "\n".join([line, *(f"  - {escape_line(detail, 800)}" for detail in details)])


def _unchecked_lines(raws: Sequence[RawFinding], status: str) -> Iterator[str]:
    """Unchecked findings get no link, since their locations may not exist."""
    for finding in (raw.finding for raw in raws):
        text = f"{escape_line(finding.where, 200)}: {escape_line(finding.title, 200)}"
        yield f"- **{finding.severity.capitalize()}, {status}** {text}"


def _receipt_lines(result: ReviewResult) -> Iterator[str]:
    for section in receipt_sections(result):
        prefix = "" if section.title == "Receipt" else f"{section.title}: "
        for item in section.items:
            yield f"- {escape_line(prefix + ' '.join([item.lead and f'{item.lead}:', item.text, *item.details]))}"


def _fold(title: str, lines: Sequence[str]) -> str:
    return "\n".join([f"<details><summary>{title}</summary>", "", *lines, "", "</details>"]) if lines else ""
