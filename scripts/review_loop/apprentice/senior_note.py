"""The junior's note for a senior. `findings override --from` parses it on their machine, so its form is fixed."""

from collections.abc import Iterator

from review_loop.apprentice.debrief import Debrief
from review_loop.apprentice.session import Opinion
from review_loop.core.findings.finding import Finding
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable

_INSTRUCTIONS = (
    "To rule on one, save this note and run `review-loop findings override --from NOTE --item 1 --why 'your reason'`, "
    "which drafts the lesson, or `review-loop findings accept --from NOTE --item 1`."
)


def senior_note(debrief: Debrief) -> str:
    """Return an empty string if there is nothing to ask."""
    blocks = [f"## Item {number}. {text}" for number, text in enumerate(_items(debrief), 1)]
    if blocks:
        blocks.append(_INSTRUCTIONS)
    unplaced = [f"- {_one_line(own.point.text)}" for own in debrief.own_points if own.recorded is None]
    if unplaced and debrief.session.has_agent_review:
        blocks += ["## I also said, at no particular line", "\n".join(unplaced)]
    heading = ["# A second opinion, please", f"The change: {_one_line(debrief.session.about)}"]
    return "\n\n".join([*heading, *blocks]) + "\n" if blocks else ""


def _items(debrief: Debrief) -> Iterator[str]:
    head = debrief.session.head
    for item in (assessed.item for assessed in debrief.disagreements):
        assert item.judgement
        finding = item.finding
        facts: dict[str, str] = {"severity": finding.severity}
        if finding.lessons:
            facts["cites"] = ", ".join(finding.lessons)
        opinion = "I disagree" if item.judgement.opinion is Opinion.DISAGREE else "I am unsure"
        facts |= {"the agent says": _one_line(finding.body), opinion: _one_line(item.judgement.because)}
        yield _item(finding, item.code, head, facts)
    for recorded in (own.recorded for own in debrief.own_points):
        if recorded and not recorded.ruling:
            facts = {"I found this, and the agent did not": _one_line(recorded.finding.body)}
            yield _item(recorded.finding, recorded.code, head, facts)


def _item(finding: Finding, code: str, head: str | None, facts: dict[str, str]) -> str:
    where = markdown_code(finding.where) + (f" at {head[:10]}" if head else "")
    bullets = [f"- {label}: {text}" for label, text in {"where": where, **facts}.items()]
    fence, lines = backticks(code, 3), ["\t".join(map(printable, line.split("\t"))) for line in code.split("\n")]
    return "\n".join([_one_line(finding.title), "", *bullets, "", fence, *lines, fence])


def _one_line(text: str) -> str:
    return markdown_text(" ".join(text.split()))
