"""Findings and rulings."""

from collections import Counter
from collections.abc import Sequence

from review_loop.core.findings.finding import AssessedFinding, Finding, RecordedFinding, Run, Standing
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON, ReleasedFindings
from review_loop.core.lessons.document import lesson_document
from review_loop.core.lessons.lesson import LESSONS_FILE
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count
from review_loop.lessons.override import OverrideResult
from review_loop.lessons.report import lesson_item

SEE_ALL = "add --full, or --format json"
TITLES = {
    Standing.LIVE: "Findings",
    Standing.EXPLAINED: "Answered by a lesson",
    Standing.SILENCED: "Silenced by an exception",
}
_ACCEPTED = (
    "mend the code. If this came in a junior's note, tell them: the same command with --by, in their clone, puts it in "
    "their progress."
)
_RULE = "a person rules on each: `review-loop findings accept ID`, or `findings override ID --why TEXT`."


def submitted_report(
    run: int | None, findings: Sequence[RecordedFinding | AssessedFinding], warnings: Sequence[str]
) -> Report:
    """With no `run`, nothing was recorded."""
    document = {"run": run, "withheld": False, "findings": list(map(finding_json, findings))}
    headline = f"Recorded run {run}: {tally(findings)}." if run else f"They hold up: {tally(findings)}."
    step = "run it again without --dry-run." if run is None else _next(findings)
    return Report(headline, [], _sections(findings), step, document, warnings)


def withheld_report(lead: str = "Nothing is shown") -> Report:
    document: dict[str, object] = {"run": None, "withheld": True, "runs": [], "findings": []}
    return Report(f"{lead}: {WITHHELD_REASON}", [], [], f"{WITHHELD_FIX}.", document)


def list_report(given: ReleasedFindings, runs: Sequence[Run]) -> Report:
    findings = _of(given, runs)
    if not runs:
        return _nothing(given)
    about = [*map(run_text, runs[-3:]), *held_back(given)]
    return Report(f"{tally(findings)}.", about, _sections(findings), _next(findings), _document(given, runs))


def ruling_report(
    call: str, identity: str | None, finding: Finding, person: str, taught: OverrideResult | None
) -> Report:
    """`call` is empty if nothing was recorded."""
    checked = taught and taught.lesson
    clashes = taught.clashes if taught else ()
    document = {
        "finding": {"id": identity, **to_json(finding)},
        "ruling": call or None,
        "person": person,
        "lesson": checked and lesson_document(checked, next(iter(checked.lesson.owners), None)),
        "written": bool(taught and taught.is_written),
        "branch": taught and taught.branch,
        "clashes": [{"id": x.checked.lesson.id, "relation": x.relation, "why": x.why} for x in clashes],
    }
    named = identity or finding.where
    if taught is None or checked is None:
        is_override = call == "overridden"
        headline = f"{person} {'overrode' if is_override else 'accepted'} {named}" if call else "Nothing was recorded"
        step = (
            "if there is a lasting reason, run it again with --why, in their own words." if is_override else _ACCEPTED
        )
        return Report(f"{headline}{', with no lesson' * is_override}.", [finding.title], [], step, document)
    lesson = checked.lesson
    sections = [
        ReportSection("The lesson" if taught.is_written else "The draft", [lesson_item(checked, None)]),
        *(
            ReportSection(f"A possible {each.relation}: {each.why}", [lesson_item(each.checked, None, with_code=False)])
            for each in clashes
        ),
    ]
    if not taught.is_written:
        headline = f"Nothing was recorded{': another lesson is in the way' if clashes else ''}."
        step = (
            "ask the person. Then add --replaces ID to retire the old one, --anyway to keep both, or --no-lesson."
            if clashes
            else "run it again without --dry-run."
        )
    elif taught.branch:
        headline = f"{person} overrode {named}, and {lesson.id} is committed on the branch {taught.branch}."
        step = f"`git push -u origin {taught.branch}`, and open a pull request. Your checkout is as it was."
    else:
        headline = f"{person} overrode {named}, and {lesson.id} is in {LESSONS_FILE}."
        step = (
            f"commit it for a pull request: `git switch -c lessons/{lesson.id} && git add {LESSONS_FILE} && "
            f"git commit -m 'Add {lesson.id}' {LESSONS_FILE}`. It applies once it reaches the protected branch."
        )
    return Report(headline, [], sections, step, document, taught.warnings)


def finding_json(each: RecordedFinding | AssessedFinding) -> dict[str, object]:
    found = {**to_json(each.finding), "code": each.code, "standing": each.standing, "answer": to_json(each.answer)}
    if isinstance(each, AssessedFinding):
        return {"id": None, "run": None, **found, "rulings": []}
    return {"id": each.id, "run": each.run.number, **found, "rulings": to_json(each.rulings)}


def _of(given: ReleasedFindings, runs: Sequence[Run]) -> list[RecordedFinding]:
    numbers = {run.number for run in runs}
    return [each for each in given.findings if each.run.number in numbers]


def _document(given: ReleasedFindings, runs: Sequence[Run]) -> dict[str, object]:
    findings = list(map(finding_json, _of(given, runs)))
    return {"withheld": given.is_withheld, "runs": to_json(list(runs)), "findings": findings}


def _nothing(given: ReleasedFindings) -> Report:
    if given.is_withheld:
        return withheld_report()
    step = "run `review-loop review`, or record an agent's with `review-loop findings submit FILE`."
    return Report("No findings are on record here.", [], [], step, _document(given, []))


def held_back(given: ReleasedFindings) -> list[str]:
    return ["Findings are held back for any change that an apprentice has yet to review."] * given.is_withheld


def run_text(run: Run) -> str:
    head = "the working tree" if run.head_name == "WORKTREE" else run.head_name
    return f"Run {run.number}, {run.at[:10]}: {run.reviewer} ({run.source}), on {head}."


def tally(findings: Sequence[RecordedFinding | AssessedFinding]) -> str:
    standing = Counter(each.standing for each in findings)
    rest = (
        f"{standing[each]} {TITLES[each].lower()}" for each in (Standing.EXPLAINED, Standing.SILENCED) if standing[each]
    )
    return ", ".join([count(standing[Standing.LIVE], "finding"), *rest])


def _next(findings: Sequence[RecordedFinding | AssessedFinding]) -> str:
    is_open = any(x.standing is Standing.LIVE and not (isinstance(x, RecordedFinding) and x.ruling) for x in findings)
    return _RULE if is_open else "nothing awaits a ruling. If a lesson was wrongly applied, accept that finding."


def _sections(findings: Sequence[RecordedFinding | AssessedFinding]) -> list[ReportSection]:
    ordered = sorted(findings, key=lambda each: (each.finding.severity.rank, -each.finding.confidence))
    return [
        ReportSection(title, [finding_item(x) for x in ordered if x.standing is kind], SEE_ALL)
        for kind, title in TITLES.items()
    ]


def finding_item(each: RecordedFinding | AssessedFinding) -> ReportItem:
    finding, answer, ruling = each.finding, each.answer, each.ruling if isinstance(each, RecordedFinding) else None
    lead = f"{each.id} {finding.where}" if isinstance(each, RecordedFinding) else finding.where
    said = [f'{answer.lesson} "{answer.title}" ({answer.ask or "the team"}): {answer.why}'] if answer else []
    ruled = (
        [
            f"{ruling.kind.capitalize()} by {ruling.person}"
            + f": {ruling.why}" * bool(ruling.why)
            + f" ({ruling.lesson})" * bool(ruling.lesson)
        ]
        if ruling
        else []
    )
    if each.standing is Standing.SILENCED:
        return ReportItem(finding.title, lead, [*said, *ruled])
    if answer and answer.doubt:
        said = [f'Ask {answer.ask or "the team"}: does "{answer.title}" still hold? {answer.lesson} {answer.doubt}.']
    cites = [f"Cites {', '.join(finding.lessons)}."] * bool(finding.lessons)
    return ReportItem(
        f"{finding.title} ({finding.severity}, {finding.confidence:.0%} sure)",
        lead,
        list(filter(None, [finding.body, *cites, *said, *ruled])),
        [CodeBlock("Rests on", finding.quote.strip("\n").split("\n"))] * bool(finding.quote),
    )
