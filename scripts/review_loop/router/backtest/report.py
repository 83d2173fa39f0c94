"""The text that `review-loop risk backtest` prints."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import asdict

from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.router.backtest.document import backtest_document
from review_loop.router.backtest.labels import FaultCount
from review_loop.router.backtest.metrics import EFFORT, FEWEST_FAULTY, Curve, Measurement, Ranking
from review_loop.router.backtest.proposals import PROPOSED_LEVEL, TIMES_AVERAGE, FloorProposal
from review_loop.router.backtest.run import Backtest
from review_loop.router.history.commits import IndexedCommit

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


def backtest_report(backtest: Backtest, output: Path | None) -> Report:
    sections = (_rankings_section, _levels_section, _thresholds_section, _floor_section)
    return Report(
        headline=headline(backtest),
        about=list(_about(backtest, output)),
        sections=[section(backtest) for section in sections] if backtest.changes else [],
        next_step=_next_step(backtest),
        document=backtest_document(backtest, output),
        warnings=backtest.policy.warnings,
    )


def headline(backtest: Backtest) -> str:
    tip = f"{backtest.policy.ref.name} at {backtest.policy.ref.commit[:7]}"
    if not backtest.changes:
        return f"No change on {tip} could be replayed."
    days = _date_range([change.commit for change in backtest.changes])
    return f"Replayed {count(backtest.total.changes, 'change')} on {tip}, {days}: {backtest.total.faulty:,} faulty."


def verdict(backtest: Backtest) -> str:
    if not backtest.rankings:
        which = "Every one is faulty" if backtest.total.faulty else "No fix or revert was traced to any of them"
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


def _about(backtest: Backtest, output: Path | None) -> Iterator[str]:
    if backtest.changes:
        yield verdict(backtest)
        days = backtest.median_days_to_fix
        yield f"{CAVEAT} The median fix came after {count(days, 'day')}, so more will come." if days else CAVEAT
    if left_out := [f"{number:,} {_LEFT_OUT[why]}" for why, number in asdict(backtest.left_out).items() if number]:
        yield f"Left out: {'; '.join(left_out)}."
    if backtest.history.state != "used":
        yield backtest.history.text
    if output:
        yield f"Wrote {output}."


def _rankings_section(backtest: Backtest) -> ReportSection:
    title, effort = "Faulty changes caught, against review effort", percent(EFFORT)
    if not backtest.rankings:
        return ReportSection(title, [])
    rows = [["", "AUC", "AUC, code only", f"At {effort} of changes", f"At {effort} of lines"]]
    for ranking in reversed(backtest.rankings):
        figures = ranking.figures
        aucs = (measurement_text(each, ".2f") for each in (figures.auc, figures.auc_in_code))
        caught = (measurement_text(each, ".0%") for each in (figures.caught_by_changes, figures.caught_by_lines))
        rows.append([RANKING_LABELS[ranking.name], *aucs, *caught])
    note = f"Chance has an AUC of 0.50, and catches {effort}. Size is lines added. Tied changes are read in equal part."
    if backtest.rankings[0].figures.auc.interval:
        note += " A range is a 95% interval."
    return ReportSection(title, [ReportItem("", block=[*plot(backtest.rankings), "", *_table(rows)]), ReportItem(note)])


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


def _levels_section(backtest: Backtest) -> ReportSection:
    rows = [["", "Changes", "Faulty", "Rate"]]
    for level, counts in reversed(backtest.levels.items()):
        rows.append([str(level), *_shares(counts, backtest.total), percent(counts.rate) if counts.changes else "-"])
    return ReportSection("Levels under today's policy", [ReportItem("", block=_table(rows))])


def _thresholds_section(backtest: Backtest) -> ReportSection:
    title, total = "If history may raise the level", backtest.total
    if not backtest.thresholds:
        return ReportSection(title, [])
    rows = [["Score from", "Changes", "Faulty", "medium_from raises", "high_from raises"]]
    for threshold in backtest.thresholds:
        raised = threshold.to_medium, threshold.to_high
        cells = (f"{_share(counts.changes, total.changes)}, {counts.faulty:,} faulty" for counts in raised)
        rows.append([f"{threshold.score:g}", *_shares(threshold.reached, total), *cells])
    note = f"It raises none until {CONFIG_FILE} has `medium_from` or `high_from` under `risk`."
    if in_use := backtest.policy.config.risk:
        settings = " and ".join(f"`{level}_from: {score:g}`" for level, score in sorted(in_use.items()))
        note = (
            f"The config has {settings}, which the levels above include. This counts from the levels without history."
        )
    return ReportSection(title, [ReportItem("", block=_table(rows)), ReportItem(note)])


def _floor_section(backtest: Backtest) -> ReportSection:
    title, proposals, snippet = "Proposed floor entries", backtest.proposals, backtest.snippet
    earlier, later = proposals.earlier, proposals.later
    if not proposals.chosen or not later.commits:
        text = f"None. No path off the floor has enough faults, at {TIMES_AVERAGE:g} times the average rate."
        return ReportSection(title, [ReportItem(text)])
    periods = (
        f"Chosen on {_date_range(earlier.commits)}, when {percent(earlier.average.rate)} of changes to code were "
        f"faulty. Checked on {_date_range(later.commits)}, when {percent(later.average.rate)} were."
    )
    items = [ReportItem(periods), *(_proposal_item(proposal, backtest.total) for proposal in proposals.confirmed)]
    if dropped := list_first((proposal.path for proposal in proposals.chosen if not proposal.is_confirmed), 5):
        items.append(ReportItem(f"{'Left out' if snippet else 'None'}, since the check did not confirm {dropped}."))
    if snippet:
        text = f"In all, this raises {_raised_text(proposals.raises, backtest.total)}. {_WHERE_TO_PASTE[snippet.where]}"
        if snippet.yaml.startswith("built_in_floor"):
            text += " Its first line keeps the built-in floor, which yours would replace."
        items.append(ReportItem(text, block=snippet.yaml.splitlines()))
    return ReportSection(title, items)


def _proposal_item(proposal: FloorProposal, total: FaultCount) -> ReportItem:
    earlier, later = (
        f"{each.faulty:,} of {each.changes:,} ({percent(each.rate)})" for each in (proposal.earlier, proposal.later)
    )
    details = [f"Faulty: {earlier}, then {later}. Raises {_raised_text(proposal.raises, total)}."]
    for commit, fix in proposal.evidence:
        details.append(f'{commit.oid[:10]} "{shorten(commit.subject, 50)}", fixed in {fix.oid[:10]}')
    return ReportItem("", proposal.path, details)


def _next_step(backtest: Backtest) -> str:
    if backtest.history.state == "shallow":
        return "run `git fetch --unshallow`, then this again."
    if backtest.left_out.missing > backtest.total.changes:
        return "run this in a full clone. It never fetches."
    if backtest.snippet:
        return "open the commits with `git show`, and propose the entries that you agree with in a pull request."
    if backtest.rankings and backtest.rankings[0].figures.auc.interval:
        return f"if a threshold is worth its reviews, set it under `risk` in {CONFIG_FILE}."
    if backtest.left_out.older:
        return "replay more, with a higher --limit."
    return "keep the floor as it is. Try an earlier --since or a lower --min-age, or come back with more history."


def measurement_text(measurement: Measurement, spec: str) -> str:
    if measurement.value is None:
        return "-"
    value, (low, high) = format(measurement.value, spec), measurement.interval or (0, 0)
    return f"{value} ({low:{spec}}-{high:{spec}})" if low < high else value


def _date_range(newest_first: Sequence[IndexedCommit]) -> str:
    return f"{newest_first[-1].day} to {newest_first[0].day}"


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
