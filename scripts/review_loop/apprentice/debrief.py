"""Comparing the junior's review with the agent's, and the note that asks a senior to settle what they disagree on.

The agent is not assumed right: only a lesson or a senior settles a dispute.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.apprentice.judging import override_text
from review_loop.apprentice.matching import match_points
from review_loop.apprentice.session import ApprenticeSession, Opinion, ReviewPoint, SessionItem
from review_loop.core.findings.finding import Finding, RecordedFinding, RulingKind, RunSource
from review_loop.core.output.escape import backticks, markdown_code, markdown_text, printable

_INSTRUCTIONS = (
    "To rule on one, save this note and run `review-loop findings override --from NOTE --item 1 --why 'your reason'`, "
    "which drafts the lesson, or `review-loop findings accept --from NOTE --item 1`."
)


class JudgementResult(StrEnum):
    AGREED = "agreed"
    RIGHTLY_REJECTED = "saw_through"  # They rejected a finding that had been refuted, or that a senior then overrode.
    BACKED = "backed"  # They rejected it, and a lesson backs them.
    WRONGLY_AGREED = "taken_in"  # They agreed with a finding that had been refuted.
    UPHELD = "upheld"  # They rejected it, and a senior accepted it.
    DISPUTED = "disputed"
    UNSURE = "unsure"
    NOT_JUDGED = "not_judged"

    @property
    def is_credit(self) -> bool:
        return self in (JudgementResult.RIGHTLY_REJECTED, JudgementResult.BACKED)


class AssessedItem(NamedTuple):
    number: int  # Counted from 1.
    item: SessionItem
    is_caught: bool  # Whether the junior's own review reported this finding.
    refutation: str  # The current one: a senior may have ruled since the item was judged.
    is_accepted: bool  # By a senior.

    @property
    def result(self) -> JudgementResult:
        judgement = self.item.judgement
        if judgement is None:
            return JudgementResult.NOT_JUDGED
        if judgement.opinion is Opinion.UNSURE:
            return JudgementResult.UNSURE
        if judgement.opinion is Opinion.AGREE:
            return JudgementResult.WRONGLY_AGREED if self.refutation else JudgementResult.AGREED
        if self.refutation or self.is_accepted:
            return JudgementResult.RIGHTLY_REJECTED if self.refutation else JudgementResult.UPHELD
        # Ignore lessons that the finding also cites: those are what the junior and the agent disagree about.
        is_backed = set(judgement.lessons) - set(self.item.finding.lessons)
        return JudgementResult.BACKED if is_backed else JudgementResult.DISPUTED

    @property
    def is_missed(self) -> bool:
        result = self.result
        return result is JudgementResult.WRONGLY_AGREED if self.refutation else not (self.is_caught or result.is_credit)

    @property
    def lessons(self) -> tuple[str, ...]:
        cited = self.item.judgement.lessons if self.item.judgement else ()
        return tuple(dict.fromkeys(filter(None, (*self.item.finding.lessons, self.item.refuting_lesson, *cited))))


class OwnPoint(NamedTuple):
    point: ReviewPoint
    recorded: RecordedFinding | None


class Debrief(NamedTuple):
    session: ApprenticeSession
    items: list[AssessedItem]
    own_points: list[OwnPoint]

    @property
    def unrefuted(self) -> list[AssessedItem]:
        return [assessed for assessed in self.items if not assessed.refutation]

    @property
    def disagreements(self) -> list[AssessedItem]:
        results = (JudgementResult.BACKED, JudgementResult.DISPUTED, JudgementResult.UNSURE)
        return [assessed for assessed in self.unrefuted if assessed.result in results and not assessed.is_accepted]


def make_debrief(session: ApprenticeSession, findings: Sequence[RecordedFinding]) -> Debrief:
    rulings = {recorded.number: recorded.ruling for recorded in findings}
    guesses = match_points(session.points, session.items)
    matches = {point: item for point, item in guesses.items() if session.items[item].is_caught is not False}
    items = []
    for index, item in enumerate(session.items):
        refutation, is_accepted = item.refutation, False
        if ruling := rulings.get(item.finding_number or 0):
            is_accepted = ruling.kind is RulingKind.ACCEPTED
            refutation = "" if is_accepted else override_text(ruling)
        is_caught = item.is_caught or index in matches.values()
        items.append(AssessedItem(index + 1, item, is_caught, refutation, is_accepted))
    by_text = {
        recorded.finding.body: recorded
        for recorded in findings
        if recorded.run.source is RunSource.APPRENTICE and recorded.run.change_key == session.change_key
    }
    unmatched = [point for index, point in enumerate(session.points) if index not in matches]
    return Debrief(session, items, [OwnPoint(point, by_text.get(point.text)) for point in unmatched])


def senior_note(debrief: Debrief) -> str:
    """Return "" if there is nothing to ask. `findings override --from` parses the note, so its form is fixed."""
    blocks = [f"## Item {number}. {text}" for number, text in enumerate(_note_items(debrief), 1)]
    if blocks:
        blocks.append(_INSTRUCTIONS)
    unplaced = [f"- {_one_line(own.point.text)}" for own in debrief.own_points if own.recorded is None]
    if unplaced and debrief.session.has_agent_review:
        blocks += ["## I also said, at no particular line", "\n".join(unplaced)]
    heading = ["# A second opinion, please", f"The change: {_one_line(debrief.session.about)}"]
    return "\n\n".join([*heading, *blocks]) + "\n" if blocks else ""


def _note_items(debrief: Debrief) -> Iterator[str]:
    head = debrief.session.head
    for item in (assessed.item for assessed in debrief.disagreements):
        assert item.judgement
        finding = item.finding
        facts: dict[str, str] = {"severity": finding.severity}
        if finding.lessons:
            facts["cites"] = ", ".join(finding.lessons)
        opinion = "I disagree" if item.judgement.opinion is Opinion.DISAGREE else "I am unsure"
        facts |= {"the agent says": _one_line(finding.body), opinion: _one_line(item.judgement.because)}
        yield _note_item(finding, item.code, head, facts)
    for recorded in (own.recorded for own in debrief.own_points):
        if recorded and not recorded.ruling:
            facts = {"I found this, and the agent did not": _one_line(recorded.finding.body)}
            yield _note_item(recorded.finding, recorded.code, head, facts)


def _note_item(finding: Finding, code: str, head: str | None, facts: dict[str, str]) -> str:
    where = markdown_code(finding.where) + (f" at {head[:10]}" if head else "")
    bullets = [f"- {label}: {text}" for label, text in {"where": where, **facts}.items()]
    fence, lines = backticks(code, 3), ["\t".join(map(printable, line.split("\t"))) for line in code.split("\n")]
    return "\n".join([_one_line(finding.title), "", *bullets, "", fence, *lines, fence])


def _one_line(text: str) -> str:
    return markdown_text(" ".join(text.split()))
