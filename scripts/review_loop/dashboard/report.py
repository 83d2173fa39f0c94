"""The figures as JSON, as a CSV table, and in a few lines for a terminal or a CI job's summary."""

import csv
import io
from collections.abc import Iterable
from datetime import date
from typing import Annotated

from msgspec import UNSET, Struct, UnsetType, convert, field
from msgspec.structs import asdict

from review_loop.core.findings.finding import FindingEntry, Run, finding_entry
from review_loop.core.findings.store import WITHHELD_REASON
from review_loop.core.masking import mask
from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.escape import csv_cell
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.dashboard.figures import DashboardFigures, FamilyFigures, GroupFigures, LessonUsage, RunDetail
from review_loop.dashboard.measures import STOPS, GroupKind, GroupMeasures
from review_loop.dashboard.periods import Timeline, TimelinePeriod
from review_loop.dashboard.plots import CANNOT_TELL, PLOTS, cost_summary
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.ledger.misses import Miss, MissCause
from review_loop.panel.output import document as panel
from review_loop.panel.review import Verdict
from review_loop.router.document import RefRecord

_TOTAL = doc("Null is unknown, or a share of nothing. Each finding counts once, in the run that first made it.")
HELD_BACK_NOTE = "Runs are held back for any change that an apprentice has yet to review, and are in no figure here."
_HOW_TO_BEGIN = "run `review-loop review`, or bring in the bot's runs with `review-loop ledger import FILE`."


class PeriodMeasures(GroupMeasures, frozen=True):
    period: Annotated[Count, doc("An index into the document's periods.")]


class GroupEntry(Struct):
    name: Annotated[str, doc("A role, or the name under which findings were handed in.")]
    detail: Annotated[str | None, doc("The model, or the prompt's version.")]
    total: Annotated[GroupMeasures, _TOTAL]
    periods: Annotated[list[Annotated[PeriodMeasures, _TOTAL]], doc("Only those in which it took part.")]


class EarlierMeasures(Struct):
    kind: GroupKind
    name: str
    detail: str | None
    total: Annotated[GroupMeasures, _TOTAL]


class ReviewExcerpt(Struct):
    verdict: Verdict
    level: panel.ReviewLevel
    coverage: panel.CoverageEntry
    counts: panel.FindingCounts
    findings: list[panel.KeptEntry]
    members: list[panel.MemberEntry] = field(name="seats")
    usage: panel.Usage
    replay_of: int | None


class FocusedRun(Run, frozen=True):
    number: Count
    findings: list[FindingEntry]
    review: Annotated[ReviewExcerpt | None, doc("Null for a run that the panel did not make.")]
    misses: list[Miss]
    before: Annotated[list[EarlierMeasures], doc("How its reviewers and prompts did in all earlier runs.")]


class DashboardDocument(Document):
    """What `review-loop dashboard` prints."""

    SCHEMA = "dashboard"
    at: str
    since: date | None
    withheld: Annotated[bool, doc("An apprentice has yet to submit. Whatever is held back is in no figure.")]
    replays: Annotated[Count, doc("They are in no other figure.")]
    run: Annotated[FocusedRun | None, doc("The run in focus.")]
    unit: Annotated[str, doc("Of a period: run, or a length of time such as day, 2 weeks or month.")]
    periods: list[TimelinePeriod]
    all: GroupEntry
    reviewers: list[GroupEntry]
    prompts: list[GroupEntry]
    families: Annotated[list[FamilyFigures], doc("Live findings.")]
    policy: RefRecord | None
    health_unknown: Annotated[str | None, doc("Why the lessons could not be checked.")]
    lessons: list[LessonUsage]
    cannot_tell: Annotated[dict[str, str], doc("For each figure, what it cannot tell.")]
    output: Annotated[str, doc("The file that was written.")] | UnsetType = UNSET


def _document(figures: DashboardFigures) -> DashboardDocument:
    return DashboardDocument(
        at=figures.at,
        since=figures.since,
        withheld=figures.is_withheld,
        replays=figures.replays,
        run=figures.focus and _focused_run(figures.focus),
        unit=figures.timeline.unit,
        periods=figures.timeline.periods,
        all=_group_entry(figures.everyone),
        reviewers=list(map(_group_entry, figures.groups_of_kind("reviewer"))),
        prompts=list(map(_group_entry, figures.groups_of_kind("prompt"))),
        families=figures.families,
        policy=figures.health.ref and RefRecord(figures.health.ref.name, figures.health.ref.commit),
        health_unknown=figures.health.why_unknown,
        lessons=figures.lessons,
        cannot_tell=CANNOT_TELL,
    )


def _group_entry(figures: GroupFigures) -> GroupEntry:
    periods = [PeriodMeasures(period, **asdict(measures)) for period, measures in figures.periods.items()]
    return GroupEntry(figures.group.name, figures.group.detail, figures.total, periods)


def _focused_run(detail: RunDetail) -> FocusedRun:
    review = detail.result and convert(panel.review_entry(detail.result), ReviewExcerpt, from_attributes=True)
    before = [EarlierMeasures(group.kind, group.name, group.detail, total) for group, total in detail.before.items()]
    findings, misses = list(map(finding_entry, detail.entry.findings)), list(detail.entry.misses)
    return FocusedRun(**asdict(detail.entry.run), findings=findings, review=review, misses=misses, before=before)


def csv_table(timeline: Timeline, groups: Iterable[GroupFigures]) -> str:
    """Return a row for each group and period. Without the byte order mark, Excel would not read it as UTF-8."""
    writer = csv.writer(text := io.StringIO())
    names = [name for name in GroupMeasures.__struct_fields__ if name not in ("misses", "stops", "files_not_shown")]
    breakdown = [*(f"missed_{cause}" for cause in MissCause), *(f"stop_{stop}" for stop in STOPS)]
    writer.writerow(["kind", "name", "model_or_version", "start", "step", *names, *breakdown, "files_not_shown"])
    for figures in groups:
        group = figures.group
        # A bare version such as 123456e78901 would be read as a number.
        detail = f"prompt {group.detail}" if group.kind == "prompt" else group.detail or ""
        labels = [group.kind, _text_cell(group.name), _text_cell(detail)]
        for period, measures in figures.periods.items():
            start = timeline.periods[period].start
            values = [getattr(measures, name) for name in names]
            values = [round(value, 6) if isinstance(value, float) else value for value in values]
            values += [*measures.misses.values(), *(measures.stops.get(stop, 0) for stop in STOPS)]
            writer.writerow([*labels, start, timeline.unit, *values, measures.files_not_shown])
    return "\ufeff" + text.getvalue()


def _text_cell(text: str) -> str:
    """Without a leading quote, a name such as 007 or 3-5 would be read as a number or a date."""
    cell = csv_cell(mask(text))
    return f"'{cell}" if cell[:1].isdigit() else cell


def dashboard_report(figures: DashboardFigures) -> Report:
    total, document, warnings = figures.everyone.total, _document(figures), figures.health.warnings
    if figures.is_withheld and not figures.recent:
        step = "run it again when they have."
        return Report(f"Nothing is shown: {WITHHELD_REASON}", [], [], step, document, warnings)
    about = list(filter(None, [HELD_BACK_NOTE if figures.is_withheld else "", figures.health.why_unknown]))
    if not total.runs:
        step = "try an earlier --since." if figures.recent else _HOW_TO_BEGIN
        return Report(f"{runs_counted(figures)}.", about, [], step, document, warnings)
    plots = [ReportItem(f"{p.title}: {p.summary(total)}.", "", [f"Cannot tell {CANNOT_TELL[p.name]}"]) for p in PLOTS]
    states = [ReportItem(f"{number:,} {state}") for state, number in figures.lesson_states.items()]
    alone = [ReportItem(f"{f.alone:,} alone and {f.shared:,} with another family.", f.family) for f in figures.families]
    sections = [
        ReportSection("In all", plots),
        ReportSection("By reviewer", list(map(_group_item, figures.groups_of_kind("reviewer"))), SEE_ALL),
        ReportSection("By prompt version", list(map(_group_item, figures.groups_of_kind("prompt"))), SEE_ALL),
        ReportSection("Found alone", alone, SEE_ALL),
        ReportSection("Lessons", states),
    ]
    step = "see it over time with `review-loop dashboard`, or add `--output FILE.html` to keep the page."
    return Report(f"{runs_counted(figures)}.", about, sections, step, document, warnings)


def runs_counted(figures: DashboardFigures) -> str:
    runs = figures.everyone.total.runs
    since = f" since {figures.since}" if figures.since else "" if runs else " yet"
    replays = f", leaving out {count(figures.replays, 'replay')}" if figures.replays else ""
    return f"{count(runs, 'run') if runs else 'No runs'}{since}{replays}"


def _group_item(figures: GroupFigures) -> ReportItem:
    total = figures.total
    findings = f"{total.raw:,} raw, {total.live:,} live, {total.rejected:,} rejected, {total.overridden:,} overridden"
    text = f"{count(total.runs, 'run')}; {findings}, {total.missed:,} missed; {cost_summary(total)}."
    return ReportItem(text, figures.group.label)
