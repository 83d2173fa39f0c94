"""What the report and the picture both say.

The curves in plain characters, for a terminal.

A backtest, as a report.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.policy.floor import CONFIG_FILE
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.router.backtest.document import document
from review_loop.router.backtest.labels import FaultCount
from review_loop.router.backtest.metrics import EFFORT, FEWEST_FAULTY, Curve, Measurement, Ranking
from review_loop.router.backtest.proposals import LEVEL, TIMES_AVERAGE, FloorProposal
from review_loop.router.backtest.replay import day_of
from review_loop.router.backtest.run import Backtest
from review_loop.router.history.commits import IndexedCommit

NAMES = {"floor": "Floor alone", "size": "Size alone", "score": "Score"}
ESTIMATE = "Faulty is an estimate: a later commit reverted the change, or calls itself a fix and rewrote its lines."


def headline(backtest: Backtest) -> str:
    at = f"{backtest.policy.ref.name} at {backtest.policy.ref.commit[:7]}"
    if not backtest.changes:
        return f"No change on {at} could be replayed."
    days = between([each.commit for each in backtest.changes])
    return f"Replayed {count(backtest.total.changes, 'change')} on {at}, {days}: {backtest.total.faulty:,} faulty."


def between(commits: Sequence[IndexedCommit]) -> str:
    return f"{day_of(commits[-1])} to {day_of(commits[0])}"


def estimated(estimate: Measurement, form: str) -> str:
    if estimate.value is None:
        return "-"
    value, (low, high) = format(estimate.value, form), estimate.interval or (0, 0)
    return f"{value} ({low:{form}}-{high:{form}})" if low < high else value


def verdict(backtest: Backtest) -> str:
    if not backtest.rankings:
        which = "Every one is faulty" if backtest.total.faulty else "No fix or revert was traced to any of them"
        return f"{which}, so there is nothing to plot."
    floor, size = (each.behind_score for each in backtest.rankings if each.behind_score)
    if not size.auc.interval:
        return f"Too few to tell the rankings apart: that takes {FEWEST_FAULTY} faulty changes, and as many others."
    overall = f"By AUC, the score {_against(floor.auc, 'the floor')}, and {_against(size.auc, 'size')}."
    in_code = f" Among changes to code, it {_against(size.auc_in_code, 'size')}."
    return overall + in_code * bool(size.auc_in_code.interval)


def _against(lead: Measurement, other: str) -> str:
    low, high = lead.interval or (0, 0)
    verb = "beats" if low > 0 else "trails" if high < 0 else "cannot be told from"
    return f"{verb} {other} ({low:+.2f} to {high:+.2f})"


_COLUMNS, _ROWS = 30, 15  # Each divides into fifths.
_MARKS = {"score": "#", "size": "o", "floor": "-"}
_SHARED = "*"


def plot(rankings: Sequence[Ranking]) -> list[str]:
    left = _panel("changes read", {each.name: each.by_changes for each in rankings})
    right = _panel("lines read", {each.name: each.by_lines for each in rankings})
    key = "   ".join(f"{mark} {NAMES[name].lower()}" for name, mark in _MARKS.items())
    lines = [f"{one:<40}{other}".rstrip() for one, other in zip(left, right, strict=True)]
    return [*lines, f"{'':7}{key}   {_SHARED} several   . chance"]


def _panel(effort: str, curves: Mapping[str, Curve]) -> list[str]:
    cells: dict[tuple[int, int], str] = {}
    for name, curve in curves.items():
        for column in range(_COLUMNS + 1):
            cell = round(curve.at(column / _COLUMNS) * _ROWS), column
            cells[cell] = _SHARED if cell in cells else _MARKS[name]
    cells = {(row, row * _COLUMNS // _ROWS): "." for row in range(_ROWS + 1)} | cells
    rows = [
        f"{f'{row / _ROWS:.0%}' * (row % (_ROWS // 5) == 0):>5} |"
        + "".join(cells.get((row, column), " ") for column in range(_COLUMNS + 1))
        for row in range(_ROWS, -1, -1)
    ]
    fifth = _COLUMNS // 5
    ticks = "".join(f"{f'{share}%':<{fifth}}" for share in range(0, 101, 20))
    return [*rows, f"{'':7}{'+'.ljust(fifth, '-') * 5}+", f"{'':6}{ticks}".rstrip(), f"{'':7}{effort:^{_COLUMNS}}"]


_LEFT_OUT = {
    "too_new": "too new to have been blamed (--min-age)",
    "older": "older (--limit)",
    "too_early": "with too little history before them",
    "missing": "whose content this clone lacks",
    "too_large": "too large to route",
}
_WHERE = {
    "end_of_file": f"Paste this at the end of {CONFIG_FILE}.",
    "end_of_floor": f"Paste this below the last entry of `floor` in {CONFIG_FILE}.",
    "in_place_of_floor": f"Paste this in place of `floor` in {CONFIG_FILE}. It holds your own entries too.",
}


def backtest_report(backtest: Backtest, output: Path | None) -> Report:
    sections = [_rankings(backtest), _levels(backtest), _thresholds(backtest), _floor(backtest)]
    return Report(
        headline(backtest),
        [*_about(backtest), *[f"Wrote {output}."] * bool(output)],
        sections if backtest.changes else [],
        _next_step(backtest),
        document(backtest, output),
        backtest.policy.warnings,
    )


def _about(backtest: Backtest) -> Iterator[str]:
    if backtest.changes:
        yield verdict(backtest)
        days = backtest.days_to_fix
        yield ESTIMATE + (f" The median fix came after {count(days, 'day')}, so more will come." if days else "")
    if left_out := [f"{n:,} {_LEFT_OUT[why]}" for why, n in backtest.left_out._asdict().items() if n]:
        yield f"Left out: {'; '.join(left_out)}."
    if backtest.history.state != "used":
        yield backtest.history.text


def _rankings(backtest: Backtest) -> ReportSection:
    title, at = "Faulty changes caught, against review effort", percent(EFFORT)
    if not backtest.rankings:
        return ReportSection(title, [])
    rows = [["", "AUC", "AUC, code only", f"At {at} of changes", f"At {at} of lines"]]
    for each in reversed(backtest.rankings):
        aucs = (estimated(x, ".2f") for x in each.figures[:2])
        rows.append([NAMES[each.name], *aucs, *(estimated(x, ".0%") for x in each.figures[2:])])
    note = f"Chance has an AUC of 0.50, and catches {at}. Size is lines added. Tied changes are read in equal part."
    note += " A range is a 95% interval." * bool(backtest.rankings[0].figures.auc.interval)
    return ReportSection(title, [ReportItem("", block=[*plot(backtest.rankings), "", *_table(rows)]), ReportItem(note)])


def _levels(backtest: Backtest) -> ReportSection:
    rows = [
        [str(level), *_shares(tally, backtest.total), percent(tally.rate) if tally.changes else "-"]
        for level, tally in reversed(backtest.levels.items())
    ]
    return ReportSection(
        "Levels under today's policy", [ReportItem("", block=_table([["", "Changes", "Faulty", "Rate"], *rows]))]
    )


def _thresholds(backtest: Backtest) -> ReportSection:
    in_use, total = backtest.policy.config.risk, backtest.total
    rows = [["Score from", "Changes", "Faulty", "medium_from raises", "high_from raises"]]
    for score, reached, *raised in backtest.thresholds:
        cells = (f"{_share(each.changes, total.changes)}, {each.faulty:,} faulty" for each in raised)
        rows.append([f"{score:g}", *_shares(reached, total), *cells])
    now = " and ".join(f"`{level}_from: {least:g}`" for level, least in sorted(in_use.items()))
    note = (
        f"The config has {now}, which the levels above include. This counts from the levels without history."
        if in_use
        else f"It raises none until {CONFIG_FILE} has `medium_from` or `high_from` under `risk`."
    )
    return ReportSection(
        "If history may raise the level", [ReportItem("", block=_table(rows)), ReportItem(note)] * (len(rows) > 1)
    )


def _floor(backtest: Backtest) -> ReportSection:
    title, (earlier, later, chosen, raises), paste = "Proposed floor entries", backtest.proposals, backtest.paste
    if not chosen or not later.commits:
        none = f"None. No path off the floor has enough faults, at {TIMES_AVERAGE:g} times the average rate."
        return ReportSection(title, [ReportItem(none)])
    items = [
        ReportItem(
            f"Chosen on {between(earlier.commits)}, when {percent(earlier.average.rate)} of changes to code were "
            f"faulty. Checked on {between(later.commits)}, when {percent(later.average.rate)} were."
        ),
        *(_proposal(each, backtest.total) for each in backtest.proposals.held),
    ]
    if dropped := [each.path for each in chosen if not each.holds]:
        items.append(
            ReportItem(f"{'Left out' if paste else 'None'}, since the check did not bear out {list_first(dropped, 5)}.")
        )
    if paste:
        keeps = " Its first line keeps the built-in floor, which yours would replace." * paste.yaml.startswith("built")
        text = f"In all, this raises {_raises(raises, backtest.total)}. {_WHERE[paste.where]}{keeps}"
        items.append(ReportItem(text, block=paste.yaml.splitlines()))
    return ReportSection(title, items)


def _proposal(proposal: FloorProposal, total: FaultCount) -> ReportItem:
    earlier, later = (f"{x.faulty:,} of {x.changes:,} ({percent(x.rate)})" for x in (proposal.earlier, proposal.later))
    cited = (f'{x.oid[:10]} "{shorten(x.subject, 50)}", mended in {fix.oid[:10]}' for x, fix in proposal.evidence)
    return ReportItem(
        "", proposal.path, [f"Faulty: {earlier}, then {later}. Raises {_raises(proposal.raises, total)}.", *cited]
    )


def _raises(raised: FaultCount, total: FaultCount) -> str:
    share = percent(raised.changes / total.changes)
    return f"{share} of changes to {LEVEL} ({raised.changes:,}, with {raised.faulty:,} faulty)"


def _next_step(backtest: Backtest) -> str:
    if backtest.history.state == "shallow":
        return "run `git fetch --unshallow`, then this again."
    if backtest.left_out.missing > backtest.total.changes:
        return "run this in a full clone. It never fetches."
    if backtest.paste:
        return "open the commits with `git show`, and propose the entries that you agree with in a pull request."
    if backtest.rankings and backtest.rankings[0].figures.auc.interval:
        return f"if a threshold is worth its reviews, set it under `risk` in {CONFIG_FILE}."
    if backtest.left_out.older:
        return "replay more, with a higher --limit."
    return "keep the floor as it is. Try an earlier --since or a lower --min-age, or come back with more history."


def _shares(part: FaultCount, total: FaultCount) -> tuple[str, str]:
    return _share(part.changes, total.changes), _share(part.faulty, total.faulty)


def _share(part: int, total: int) -> str:
    return f"{part:,} ({percent(part / total)})" if total else "0"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
