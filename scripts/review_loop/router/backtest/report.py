"""The text that `review-loop risk backtest` prints."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import asdict

from review_loop.core.levels import Level
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.router.backtest.metrics import EFFORT, FEWEST_FAULTY, Curve, Measurement, Ranking
from review_loop.router.backtest.proposals import PROPOSED_LEVEL, TIMES_AVERAGE, StudyPeriod
from review_loop.router.backtest.replay import FaultCount
from review_loop.router.backtest.run import Backtest, BacktestDocument

RANKING_LABELS = {"floor": "Floor alone", "size": "Size alone", "score": "Score"}
CAVEAT = "Faulty is an estimate: a later commit reverted the change, or calls itself a fix and rewrote its lines."
_LEFT_OUT = {
    "too_new": "too new to have been blamed (--min-age)",
    "older": "older (--limit)",
    "too_early": "with too little history before them",
    "missing": "whose content this clone lacks",
    "too_large": "too large to route",
}
_WHERE_TO_PASTE = {
    "end_of_file": f"Paste this at the end of {CONFIG_FILE}.",
    "end_of_floor": f"Paste this below the last entry of `floor` in {CONFIG_FILE}.",
    "in_place_of_floor": f"Paste this in place of `floor` in {CONFIG_FILE}. It holds your own entries too.",
}
_PLOT_COLUMNS, _PLOT_ROWS = 30, 15  # Each divides into fifths.
_PLOT_MARKS = {"score": "#", "size": "o", "floor": "-"}


def backtest_report(result: Backtest) -> Report:
    backtest, sections = result.document, []
    if backtest.changes:
        sections = [
            ReportSection("Faulty changes caught, against review effort", _ranking_items(result.rankings)),
            ReportSection("Levels under today's policy", _level_items(backtest)),
            ReportSection("If history may raise the level", _threshold_items(backtest, result.thresholds_in_use)),
            ReportSection("Proposed floor entries", list(_proposal_items(backtest, result.subjects))),
        ]
    warnings = [warning.text for warning in backtest.warnings]
    return Report(headline(backtest), list(_about(backtest)), sections, _next_step(backtest), backtest, warnings)


def headline(backtest: BacktestDocument) -> str:
    tip = f"{backtest.policy.ref} at {backtest.policy.commit[:7]}"
    if not backtest.changes:
        return f"No change on {tip} could be replayed."
    total, days = backtest.replayed, f"{backtest.changes[-1].date} to {backtest.changes[0].date}"
    return f"Replayed {count(total.changes, 'change')} on {tip}, {days}: {total.faulty:,} faulty."


def verdict(backtest: BacktestDocument) -> str:
    if not backtest.rankings:
        which = "Every one is faulty" if backtest.replayed.faulty else "No fix or revert was traced to any of them"
        return f"{which}, so there is nothing to plot."
    leads = {ranking.name: ranking.behind_score for ranking in backtest.rankings if ranking.behind_score}
    floor, size = leads["floor"], leads["size"]
    if not size.auc.interval:
        return f"Too few to tell the rankings apart: that takes {FEWEST_FAULTY} faulty changes, and as many others."
    text = f"By AUC, the score {_comparison(floor.auc, 'the floor')}, and {_comparison(size.auc, 'size')}."
    if size.auc_in_code.interval:
        text += f" Among changes to code, it {_comparison(size.auc_in_code, 'size')}."
    return text


def _comparison(lead: Measurement, other: str) -> str:
    low, high = lead.interval or (0, 0)
    verb = "beats" if low > 0 else "trails" if high < 0 else "cannot be told from"
    return f"{verb} {other} ({low:+.2f} to {high:+.2f})"


def _about(backtest: BacktestDocument) -> Iterator[str]:
    if backtest.changes:
        yield verdict(backtest)
        days = backtest.median_days_to_fix
        yield f"{CAVEAT} The median fix came after {count(days, 'day')}, so more will come." if days else CAVEAT
    if left_out := [f"{number:,} {_LEFT_OUT[why]}" for why, number in asdict(backtest.left_out).items() if number]:
        yield f"Left out: {'; '.join(left_out)}."
    if backtest.history.state != "used":
        yield backtest.history.text
    if backtest.output:
        yield f"Wrote {backtest.output}."


def _ranking_items(rankings: Sequence[Ranking]) -> list[ReportItem]:
    if not rankings:
        return []
    effort = percent(EFFORT)
    rows = [["", "AUC", "AUC, code only", f"At {effort} of changes", f"At {effort} of lines"]]
    for ranking in reversed(rankings):
        figures = ranking.figures
        aucs = (measurement_text(each, ".2f") for each in (figures.auc, figures.auc_in_code))
        caught = (measurement_text(each, ".0%") for each in (figures.caught_by_changes, figures.caught_by_lines))
        rows.append([RANKING_LABELS[ranking.name], *aucs, *caught])
    note = f"Chance has an AUC of 0.50, and catches {effort}. Size is lines added. Tied changes are read in equal part."
    if rankings[0].figures.auc.interval:
        note += " A range is a 95% interval."
    return [ReportItem("", block=[*plot(rankings), "", *_table(rows)]), ReportItem(note)]


def plot(rankings: Sequence[Ranking]) -> list[str]:
    """Draw the curves in plain characters."""
    left = _plot_panel("changes read", {ranking.name: ranking.by_changes for ranking in rankings})
    right = _plot_panel("lines read", {ranking.name: ranking.by_lines for ranking in rankings})
    legend = "   ".join(f"{mark} {RANKING_LABELS[name].lower()}" for name, mark in _PLOT_MARKS.items())
    lines = [f"{one:<40}{other}".rstrip() for one, other in zip(left, right, strict=True)]
    return [*lines, f"{'':7}{legend}   * several   . chance"]


def _plot_panel(axis: str, curves: Mapping[str, Curve]) -> Iterator[str]:
    cells: dict[tuple[int, int], str] = {}
    for name, curve in curves.items():
        for column in range(_PLOT_COLUMNS + 1):
            cell = round(curve.at(column / _PLOT_COLUMNS) * _PLOT_ROWS), column
            cells[cell] = "*" if cell in cells else _PLOT_MARKS[name]
    for row in range(_PLOT_ROWS, -1, -1):
        cells.setdefault((row, row * _PLOT_COLUMNS // _PLOT_ROWS), ".")
        tick = "" if row % (_PLOT_ROWS // 5) else f"{row / _PLOT_ROWS:.0%}"
        yield f"{tick:>5} |" + "".join(cells.get((row, column), " ") for column in range(_PLOT_COLUMNS + 1))
    fifth = _PLOT_COLUMNS // 5
    yield f"{'':7}{'+'.ljust(fifth, '-') * 5}+"
    yield f"{'':6}" + "".join(f"{share}%".ljust(fifth) for share in range(0, 101, 20)).rstrip()
    yield f"{'':7}{axis:^{_PLOT_COLUMNS}}"


def _level_items(backtest: BacktestDocument) -> list[ReportItem]:
    rows = [["", "Changes", "Faulty", "Rate"]]
    for level, counts in reversed(asdict(backtest.levels).items()):
        rows.append([level, *_shares(counts, backtest.replayed), percent(counts.rate) if counts.changes else "-"])
    return [ReportItem("", block=_table(rows))]


def _threshold_items(backtest: BacktestDocument, in_use: Mapping[Level, float]) -> list[ReportItem]:
    total = backtest.replayed
    rows = [["Score from", "Changes", "Faulty", "medium_from raises", "high_from raises"]]
    for threshold in backtest.thresholds:
        raised = threshold.to_medium, threshold.to_high
        cells = (f"{_share(counts.changes, total.changes)}, {counts.faulty:,} faulty" for counts in raised)
        rows.append([f"{threshold.score:g}", *_shares(threshold.reached, total), *cells])
    note = f"It raises none until {CONFIG_FILE} has `medium_from` or `high_from` under `risk`."
    if in_use:
        settings = " and ".join(f"`{level}_from: {score:g}`" for level, score in sorted(in_use.items()))
        note = f"The config has {settings}, which the levels above include. This counts from levels without history."
    return [ReportItem("", block=_table(rows)), ReportItem(note)] if backtest.thresholds else []


def _proposal_items(backtest: BacktestDocument, subjects: Mapping[str, str]) -> Iterator[ReportItem]:
    floor, total = backtest.floor, backtest.replayed
    if not (floor.proposed or floor.not_borne_out) or not floor.earlier or not floor.later:
        yield ReportItem(f"None. No path off the floor has enough faults, at {TIMES_AVERAGE:g} times the average rate.")
        return
    yield ReportItem(
        f"Chosen on {_period_text(floor.earlier)} of changes to code were faulty. "
        f"Checked on {_period_text(floor.later)} were."
    )
    for proposal in floor.proposed:
        rates = f"Faulty: {_rate_text(proposal.earlier)}, then {_rate_text(proposal.later)}."
        details = [f"{rates} Raises {_raised_text(proposal.raises, total)}."]
        for cited in proposal.evidence:
            details.append(f'{cited.commit[:10]} "{shorten(subjects[cited.commit], 50)}", fixed in {cited.fix[:10]}')
        yield ReportItem("", proposal.path, details)
    if dropped := list_first((proposal.path for proposal in floor.not_borne_out), 5):
        yield ReportItem(f"{'Left out' if floor.paste else 'None'}, since the check did not confirm {dropped}.")
    if floor.paste:
        text = f"In all, this raises {_raised_text(floor.raises, total)}. {_WHERE_TO_PASTE[floor.paste.where]}"
        if floor.paste.yaml.startswith("built_in_floor"):
            text += " Its first line keeps the built-in floor, which yours would replace."
        yield ReportItem(text, block=floor.paste.yaml.splitlines())


def _next_step(backtest: BacktestDocument) -> str:
    if backtest.history.state == "shallow":
        return "run `git fetch --unshallow`, then this again."
    if backtest.left_out.missing > backtest.replayed.changes:
        return "run this in a full clone. It never fetches."
    if backtest.floor.paste:
        return "open the commits with `git show`, and propose the entries that you agree with in a pull request."
    if backtest.rankings and backtest.rankings[0].auc.interval:
        return f"if a threshold is worth its reviews, set it under `risk` in {CONFIG_FILE}."
    if backtest.left_out.older:
        return "replay more, with a higher --limit."
    return "keep the floor as it is. Try an earlier --since or a lower --min-age, or come back with more history."


def measurement_text(measurement: Measurement, spec: str) -> str:
    if measurement.value is None:
        return "-"
    value, (low, high) = format(measurement.value, spec), measurement.interval or (0, 0)
    return f"{value} ({low:{spec}}-{high:{spec}})" if low < high else value


def _period_text(period: StudyPeriod) -> str:
    return f"{period.first_day} to {period.last_day}, when {percent(FaultCount(period.changes, period.faulty).rate)}"


def _rate_text(counts: FaultCount) -> str:
    return f"{counts.faulty:,} of {counts.changes:,} ({percent(counts.rate)})"


def _raised_text(raised: FaultCount, total: FaultCount) -> str:
    share = percent(raised.changes / total.changes)
    return f"{share} of changes to {PROPOSED_LEVEL} ({raised.changes:,}, with {raised.faulty:,} faulty)"


def _shares(part: FaultCount, total: FaultCount) -> tuple[str, str]:
    return _share(part.changes, total.changes), _share(part.faulty, total.faulty)


def _share(part: int, total: int) -> str:
    return f"{part:,} ({percent(part / total)})" if total else "0"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
