"""Rendering the page: one file, with its style and script inside, that stays under a fixed size whatever it shows."""

import hashlib
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from review_loop.core.errors import Unfinished
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.lines import format_range
from review_loop.core.masking import mask, remember_secrets_in
from review_loop.core.output.escape import printable
from review_loop.core.text import count, list_first, shorten
from review_loop.dashboard.figures import RECENT_RUNS, DashboardFigures, GroupFigures
from review_loop.dashboard.measures import EVERYONE, GroupKind, groups_of
from review_loop.dashboard.page.charts import COLUMNS, LEFT, RIGHT, Chart, comparison_rows
from review_loop.dashboard.page.run_view import CELLS, RunView
from review_loop.dashboard.plots import CANNOT_TELL, PLOTS, as_words, format_whole
from review_loop.dashboard.report import HELD_BACK_NOTE, csv_table, runs_counted

MAX_PAGE_BYTES = 4_500_000
# How many of each thing the page lists. If it comes out too large, these are halved until it fits.
_LIMITS = {"runs": RECENT_RUNS, "groups": 24, "rows": 50, "readers": 24, "lessons": 400}


def render_dashboard(figures: DashboardFigures, *, is_served: bool = False) -> bytes:
    views = list(map(RunView, figures.recent))
    _remember_secrets(figures)
    for halvings in range(10):
        limits = {name: max(1, limit >> halvings) for name, limit in _LIMITS.items()}
        if len(data := _render(figures, views, limits, is_served).encode(errors="backslashreplace")) <= MAX_PAGE_BYTES:
            return data
    raise Unfinished("the page would be too large.", "use --format json")


def _remember_secrets(figures: DashboardFigures) -> None:
    """Register the secrets in each finding's code, so that a title that repeats one is masked too."""
    for detail in figures.recent:
        raws = detail.result.review.raw_findings if detail.result else ()
        for finding in {each.finding for each in raws} | {each.finding for each in detail.entry.findings}:
            remember_secrets_in(f"{finding.quote}\n{finding.body}\n", finding.path)
        for recorded in detail.entry.findings:
            remember_secrets_in(f"{recorded.code}\n", recorded.finding.path)


@cache
def content_sources() -> str:
    hashes = (b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode() for name in ("page.css", "page.js"))
    return "style-src 'sha256-{}'; script-src 'sha256-{}'".format(*hashes)


def _render(figures: DashboardFigures, views: list[RunView], limits: dict[str, int], is_served: bool) -> str:
    timeline, everyone = figures.timeline, figures.everyone
    latest = {kind: figures.groups_of_kind(kind)[: limits["groups"]] for kind in get_args(GroupKind)}
    listed = {kind: sorted(groups, key=_by_role) for kind, groups in latest.items()}
    table = csv_table(timeline, [_clip_names(group) for groups in listed.values() for group in groups])
    return _template().render(
        figures=figures,
        limits=limits,
        is_served=is_served,
        runs_counted=runs_counted(figures),
        views=[view for index, view in enumerate(views) if index < limits["runs"] or view.detail is figures.focus],
        listed=listed,
        ids={each.group: f"{kind}-{number}" for kind in listed for number, each in enumerate(listed[kind], 1)},
        charts_of=lambda group: [Chart(plot, _clip_names(group), timeline, everyone.total) for plot in PLOTS],
        csv_base64=b64encode(table.encode()).decode(),
    )


def _by_role(figures: GroupFigures) -> tuple[bool, str, int, str]:
    """Sort versions of one role together, oldest first. Validators, which read no patches, come last."""
    is_validator = bool(figures.total.panel_runs) and not figures.total.lines
    return is_validator, figures.group.name, min(figures.periods, default=0), figures.group.label


def _clip_names(figures: GroupFigures) -> GroupFigures:
    name, detail = _clip(figures.group.name, 200), figures.group.detail and _clip(figures.group.detail, 200)
    prompts = {period: [_clip(label, 60) for label in labels] for period, labels in figures.new_prompts.items()}
    return figures._replace(group=figures.group._replace(name=name, detail=detail), new_prompts=prompts)


def _clip(text: str, width: int = 160) -> str:
    """Mask, then shorten, text from the ledger. In the other order, a truncated secret would not be recognised."""
    return shorten(printable(" ".join(mask(text)[: 4 * width].split())), width)


def _clip_path(path: str, width: int = 120) -> str:
    path = mask(path)
    shown = printable(path[-width:])
    return shown if len(shown) <= width and len(path) <= width else f"...{shown[3 - width :]}"


@cache
def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def _template() -> Template:
    loader = FileSystemLoader(Path(__file__).parent)
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters.update(clip=_clip, path=_clip_path, whole=format_whole, words=as_words, count=count)
    jinja.globals.update(asset=_asset, content_sources=content_sources, format_range=format_range)
    jinja.globals.update(comparison_rows=comparison_rows, groups_of=groups_of, EVERYONE=EVERYONE, COLUMNS=COLUMNS)
    jinja.globals.update(CELLS=CELLS, LEFT=LEFT, RIGHT=RIGHT, CANNOT_TELL=CANNOT_TELL, HELD_BACK_NOTE=HELD_BACK_NOTE)
    jinja.globals.update(WITHHELD_REASON=WITHHELD_REASON, WITHHELD_FIX=WITHHELD_FIX, list_first=list_first)
    return jinja.get_template("page.html")
