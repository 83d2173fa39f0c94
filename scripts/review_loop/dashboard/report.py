"""The figures as JSON, and in a few lines for a terminal or a job's summary."""

from collections import Counter
from typing import Any

from review_loop.core.findings.finding import finding_entry
from review_loop.core.findings.store import WITHHELD_REASON
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.records import to_json
from review_loop.core.text import count
from review_loop.dashboard.figures import DashboardFigures, GroupFigures, RunDetail
from review_loop.dashboard.measures import PROMPT, REVIEWER
from review_loop.dashboard.plots import LIMITS, PLOTS
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.output.document import review_entry

_OF_A_REVIEW = ("verdict", "level", "coverage", "counts", "findings", "seats", "usage", "replay_of")
HELD = "Runs are held back for any change that an apprentice has yet to review, and are in no figure here."
_HOW_TO_BEGIN = "run `review-loop review`, or bring in the bot's runs with `review-loop ledger import FILE`."


def figures_report(figures: DashboardFigures) -> Report:
    whole, document = figures.groups[0].whole, figures_document(figures)
    about = list(filter(None, [HELD * figures.is_withheld, figures.health.fault]))
    if not whole.runs:
        is_held = figures.is_withheld and not figures.recent
        headline = f"Nothing is shown: {WITHHELD_REASON}" if is_held else f"{scope(figures)}."
        step = "run it again when they have." if is_held else "try an earlier --since." if figures.recent else ""
        return Report(headline, [] if is_held else about, [], step or _HOW_TO_BEGIN, document, figures.health.warnings)
    states = Counter(each.state for each in figures.lessons if each.state)
    sections = [
        ReportSection(
            "In all", [ReportItem(f"{x.title}: {x.summary(whole)}.", details=[cannot_tell(x.name)]) for x in PLOTS]
        ),
        ReportSection("By reviewer", [_item(each) for each in figures.groups if each.who.kind == REVIEWER], SEE_ALL),
        ReportSection(
            "By prompt version", [_item(each) for each in figures.groups if each.who.kind == PROMPT], SEE_ALL
        ),
        ReportSection(
            "Found alone",
            [
                ReportItem(f"{x.alone:,} alone and {x.shared:,} with another family.", x.family)
                for x in figures.families
            ],
            SEE_ALL,
        ),
        ReportSection("Lessons", [ReportItem(f"{number:,} {state}") for state, number in states.items()]),
    ]
    step = "see it over time with `review-loop dashboard`, or add `--output FILE.html` to keep the page."
    return Report(f"{scope(figures)}.", about, sections, step, document, figures.health.warnings)


def scope(figures: DashboardFigures) -> str:
    runs = figures.groups[0].whole.runs
    since = f" since {figures.since}" if figures.since else "" if runs else " yet"
    replays = f", leaving out {count(figures.replays, 'replay')}" * bool(figures.replays)
    return f"{count(runs, 'run') if runs else 'No runs'}{since}{replays}"


def cannot_tell(name: str) -> str:
    return f"Cannot tell {LIMITS[name]}"


def figures_document(figures: DashboardFigures) -> dict[str, Any]:
    return {
        "at": figures.at,
        "since": figures.since and str(figures.since),
        "withheld": figures.is_withheld,
        "replays": figures.replays,
        "run": figures.focus and _run(figures.focus),
        "unit": figures.timeline.unit,
        "periods": to_json(figures.timeline.periods),
        "all": _group(figures.groups[0]),
        "reviewers": [_group(each) for each in figures.groups if each.who.kind == REVIEWER],
        "prompts": [_group(each) for each in figures.groups if each.who.kind == PROMPT],
        "families": to_json(figures.families),
        "policy": figures.health.ref and {"ref": figures.health.ref.name, "commit": figures.health.ref.commit},
        "health_unknown": figures.health.fault,
        "lessons": to_json(figures.lessons),
        "cannot_tell": LIMITS,
    }


def _group(group: GroupFigures) -> dict[str, Any]:
    periods = [{"period": at, **each._asdict()} for at, each in group.periods.items()]
    return {"name": group.who.name, "detail": group.who.detail, "total": group.whole._asdict(), "periods": periods}


def _run(shown: RunDetail) -> dict[str, Any]:
    review = shown.result and to_json(review_entry(shown.result))
    return {
        **to_json(shown.entry.run),
        "findings": to_json(list(map(finding_entry, shown.entry.findings))),
        "review": review and {name: review[name] for name in _OF_A_REVIEW},
        "misses": to_json(list(shown.entry.misses)),
        "before": [who._asdict() | {"total": each._asdict()} for who, each in shown.before.items()],
    }


def _item(group: GroupFigures) -> ReportItem:
    each = group.whole
    said = f"{each.raw:,} raw, {each.live:,} live, {each.rejected:,} rejected, {each.overridden:,} overridden"
    cost = next(plot for plot in PLOTS if plot.name == "cost").summary(each)
    return ReportItem(f"{count(each.runs, 'run')}; {said}, {each.missed:,} missed; {cost}.", group.who.label)
