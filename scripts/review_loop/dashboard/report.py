"""The figures in a few lines, for a terminal or a CI job's summary."""

from review_loop.core.findings.store import WITHHELD_REASON
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.dashboard.document import dashboard_document
from review_loop.dashboard.figures import DashboardFigures, GroupFigures
from review_loop.dashboard.plots import CANNOT_TELL, PLOTS, cost_summary
from review_loop.panel.findings.report import SEE_ALL

HELD_BACK_NOTE = "Runs are held back for any change that an apprentice has yet to review, and are in no figure here."
_HOW_TO_BEGIN = "run `review-loop review`, or bring in the bot's runs with `review-loop ledger import FILE`."


def dashboard_report(figures: DashboardFigures) -> Report:
    total, document, warnings = figures.everyone.total, dashboard_document(figures), figures.health.warnings
    if figures.is_withheld and not figures.recent:
        return Report(
            f"Nothing is shown: {WITHHELD_REASON}", [], [], "run it again when they have.", document, warnings
        )
    about = list(filter(None, [HELD_BACK_NOTE if figures.is_withheld else "", figures.health.why_unknown]))
    if not total.runs:
        step = "try an earlier --since." if figures.recent else _HOW_TO_BEGIN
        return Report(f"{runs_counted(figures)}.", about, [], step, document, warnings)
    plots = [
        ReportItem(f"{p.title}: {p.summary(total)}.", details=[f"Cannot tell {CANNOT_TELL[p.name]}"]) for p in PLOTS
    ]
    alone = [ReportItem(f"{f.alone:,} alone and {f.shared:,} with another family.", f.family) for f in figures.families]
    sections = [
        ReportSection("In all", plots),
        ReportSection("By reviewer", list(map(_group_item, figures.groups_of_kind("reviewer"))), SEE_ALL),
        ReportSection("By prompt version", list(map(_group_item, figures.groups_of_kind("prompt"))), SEE_ALL),
        ReportSection("Found alone", alone, SEE_ALL),
        ReportSection(
            "Lessons", [ReportItem(f"{number:,} {state}") for state, number in figures.lesson_states.items()]
        ),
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
