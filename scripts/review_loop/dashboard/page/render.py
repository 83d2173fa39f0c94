"""The page: one file, with its style and script inside it, that stays under a fixed size whatever the ledger holds."""

import hashlib
from base64 import b64encode
from collections import Counter
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from review_loop.core.errors import Unfinished
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.lines import format_range
from review_loop.core.masking import mask, remember_secrets_in
from review_loop.core.output.escape import printable
from review_loop.core.text import count, list_first, percent, shorten
from review_loop.dashboard.csv_table import sheet
from review_loop.dashboard.figures import RECENT, DashboardFigures, GroupFigures
from review_loop.dashboard.measures import ALL, EVERYONE, PROMPT, REVIEWER, groups_of
from review_loop.dashboard.page import charts
from review_loop.dashboard.page.comparison import COLUMNS, cells, comparison
from review_loop.dashboard.page.diff_map import CELLS
from review_loop.dashboard.page.run_view import RunView, run_view
from review_loop.dashboard.plots import LIMITS, PLOTS, whole, words
from review_loop.dashboard.report import HELD, scope

LARGEST = 4_500_000  # Bytes.
_HERE = Path(__file__).parent
# The most of each thing that a page lists. One that would be too large has half as many, and so on.
_MOST = {"runs": RECENT, "groups": 24, "rows": 50, "readers": 24, "lessons": 400}


def page(figures: DashboardFigures, *, is_served: bool = False) -> bytes:
    views = list(map(run_view, figures.recent))
    _learn_secrets(figures)
    for halvings in range(10):
        most = {name: max(1, number >> halvings) for name, number in _MOST.items()}
        if len(data := _render(figures, views, most, is_served).encode(errors="backslashreplace")) <= LARGEST:
            return data
    raise Unfinished("the page would be too large.", "use --format json")


def _learn_secrets(figures: DashboardFigures) -> None:
    """A title may repeat a secret that only its finding's code gives away, and the page shows no code."""
    for shown in figures.recent:
        raws = shown.result.review.raw_findings if shown.result else ()
        for finding in {*(raw.finding for raw in raws), *(each.finding for each in shown.entry.findings)}:
            remember_secrets_in(f"{finding.quote}\n{finding.body}\n", finding.path)
        for recorded in shown.entry.findings:
            remember_secrets_in(f"{recorded.code}\n", recorded.finding.path)


@cache
def sources() -> str:
    """For the content security policy: no style or script runs but these two."""
    hashes = (b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode() for name in ("page.css", "page.js"))
    return "style-src 'sha256-{}'; script-src 'sha256-{}'".format(*hashes)


def _render(figures: DashboardFigures, views: list[RunView], most: dict[str, int], is_served: bool) -> str:
    steps, everyone = figures.timeline, figures.groups[0]
    kinds = {kind: [each for each in figures.groups if each.who.kind == kind] for kind in (ALL, REVIEWER, PROMPT)}
    listed = {kind: sorted(groups[: most["groups"]], key=_by_role) for kind, groups in kinds.items()}
    groups = [_clipped(each) for kind in listed.values() for each in kind] if everyone.periods else []
    return (
        _templates()
        .get_template("page.html")
        .render(
            figures=figures,
            most=most,
            is_served=is_served,
            scope=scope(figures),
            views=[x for at, x in enumerate(views) if at < most["runs"] or x.shown is figures.focus],
            kinds=kinds,
            listed=listed,
            ids={each.who: f"{kind}-{at}" for kind in listed for at, each in enumerate(listed[kind], 1)},
            charts_of=lambda group: [charts.chart(plot, _clipped(group), steps, everyone.whole) for plot in PLOTS],
            states=Counter(each.state for each in figures.lessons if each.state),
            sheet=b64encode(sheet(steps, groups).encode()).decode(),
        )
    )


def _by_role(group: GroupFigures) -> tuple[bool, str, int, str]:
    """Versions of one role stand together, the oldest first. Validators, which read no patches, come last."""
    is_checker = bool(group.whole.panel_runs) and not group.whole.lines
    return is_checker, group.who.name, min(group.periods, default=0), group.who.label


def _clipped(group: GroupFigures) -> GroupFigures:
    who = group.who._replace(name=_clip(group.who.name, 200), detail=group.who.detail and _clip(group.who.detail, 200))
    return group._replace(who=who, prompts={at: [_clip(x, 60) for x in each] for at, each in group.prompts.items()})


def _clip(text: str, width: int = 160) -> str:
    """Every text from outside goes through it. It is masked first, since part of a secret would not be recognised."""
    return shorten(printable(" ".join(mask(text)[: 4 * width].split())), width)


def _clip_path(path: str, width: int = 120) -> str:
    path = mask(path)
    shown = printable(path[-width:])
    return shown if len(shown) <= width and len(path) <= width else f"...{shown[3 - width :]}"


@cache
def _asset(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(_HERE)
    made = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    made.filters.update(
        clip=_clip, path=_clip_path, percent=percent, whole=whole, words=words, count=count, some=list_first
    )
    made.globals.update(
        asset=_asset, sources=sources, span=format_range, cells=cells, comparison=comparison, frame=charts
    )
    made.globals.update(groups_of=groups_of, EVERYONE=EVERYONE, COLUMNS=COLUMNS, CELLS=CELLS, LIMITS=LIMITS)
    made.globals.update(HELD=HELD, WAITING=WITHHELD_REASON, GO_ON=WITHHELD_FIX)
    return made
