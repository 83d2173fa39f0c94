"""The junior's note for a senior. `findings.pasted` reads it back, on whatever machine the senior has."""

from collections.abc import Iterator

from review_loop.apprentice.debrief import Debrief
from review_loop.apprentice.session import Opinion
from review_loop.core.findings.finding import Finding
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable

_HOW = (
    "To rule on one, save this note and run `review-loop findings override --from NOTE --item 1 --why 'your reason'`, "
    "which drafts the lesson, or `review-loop findings accept --from NOTE --item 1`."
)


def senior_note(debrief: Debrief) -> str:
    """Empty if there is nothing to ask."""
    entries = list(_entries(debrief))
    lines = ["# A second opinion, please", "", f"The change: {_text(debrief.session.about)}"]
    for number, (finding, code, said) in enumerate(entries, 1):
        at = f" at {debrief.session.head[:10]}" if debrief.session.head else ""
        fence = backticks(code, 3)
        lines += [
            *("", f"## Item {number}. {_text(finding.title)}", ""),
            f"- where: {markdown_code(finding.where)}{at}",
            *[f"- severity: {finding.severity}"] * (len(said) > 1),  # A junior gives none.
            *[f"- cites: {', '.join(finding.lessons)}"] * bool(finding.lessons),
            *(f"- {who}: {_text(text)}" for who, text in said),
            *("", fence, *("\t".join(map(printable, line.split("\t"))) for line in code.split("\n")), fence),
        ]
    unplaced = [f"- {_text(point.text)}" for point, recorded in debrief.own if recorded is None]
    unplaced *= debrief.session.has_agent_review
    lines += ["", _HOW] * bool(entries) + ["", "## I also said, at no particular line", "", *unplaced] * bool(unplaced)
    return "\n".join([*lines, ""]) if entries or unplaced else ""


def _entries(debrief: Debrief) -> Iterator[tuple[Finding, str, list[tuple[str, str]]]]:
    for each in debrief.disagreements:
        item = each.item
        assert item.judgement
        stance = "I disagree" if item.judgement.stance is Opinion.DISAGREE else "I am unsure"
        yield item.finding, item.code, [("the agent says", item.finding.body), (stance, item.judgement.because)]
    for _, recorded in debrief.own:
        if recorded and not recorded.ruling:
            yield recorded.finding, recorded.code, [("I found this, and the agent did not", recorded.finding.body)]


def _text(text: str) -> str:
    return markdown_text(" ".join(text.split()))
