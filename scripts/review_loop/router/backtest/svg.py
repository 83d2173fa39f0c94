"""The backtest's curves as one SVG that needs no other file, and no script."""

from collections.abc import Iterator, Mapping
from html import escape
from textwrap import wrap

from review_loop.core.output.escape import printable
from review_loop.core.text import percent
from review_loop.router.backtest.metrics import EFFORT, Curve, Measurement
from review_loop.router.backtest.report import CAVEAT, RANKING_LABELS, headline, measurement_text, verdict
from review_loop.router.backtest.run import Backtest

_WIDTH, _PANEL_WIDTH, _PANEL_HEIGHT = 940, 370, 300
# The dashboard's colours. The dashes keep the lines apart on paper.
_STYLE = """
svg { --page: #fff; --ink: #1f2328; --quiet: #5d6570; --rule: #dcdad3; font: 13px system-ui, sans-serif }
@media (prefers-color-scheme: dark) { svg { --page: #1c2027; --ink: #e4e7eb; --quiet: #a0a8b3; --rule: #343a44 } }
rect { fill: var(--page) } text { fill: var(--ink) } path { fill: none; stroke: var(--rule); stroke-linejoin: round }
.head { font-size: 16px; font-weight: 600 } .name { font-weight: 600 } text.quiet { fill: var(--quiet) }
path.quiet { stroke: var(--quiet); stroke-dasharray: 2 4 }
.score, .size, .floor { stroke-width: 2.2 } .dot { stroke-width: 8; stroke-linecap: round; stroke-dasharray: none }
.score { stroke: #0072b2 } .size { stroke: #e69f00 } .floor { stroke: #009e73 }
.size:not(.dot) { stroke-dasharray: 7 3 } .floor:not(.dot) { stroke-dasharray: 12 3 3 3 }
"""


def svg_image(result: Backtest) -> str:
    backtest = result.document
    above = [(line, "head") for line in wrap(headline(backtest), 92)]
    if backtest.changes:
        above += [(line, "") for line in wrap(verdict(backtest), 130)]
    parts = [_text(24, 32 + 22 * row, line, css_class) for row, (line, css_class) in enumerate(above)]
    y = 32 + 22 * len(above)
    notes = [CAVEAT]
    if rankings := result.rankings[::-1]:
        parts += _panel(64, y + 34, "changes", {each.name: each.by_changes for each in rankings})
        parts += _legend(64, y + 34, {each.name: each.figures.caught_by_changes for each in rankings})
        parts += _panel(530, y + 34, "lines", {each.name: each.by_lines for each in rankings})
        parts += _legend(530, y + 34, {each.name: each.figures.caught_by_lines for each in rankings})
        y += _PANEL_HEIGHT + 180
        notes.append("The dotted diagonal is chance. A range is a 95% interval.")
    if backtest.history.state != "used":
        notes += wrap(backtest.history.text, 130)
    parts += [_text(24, y + 19 * row, note, "quiet") for row, note in enumerate(notes)]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y + 19 * len(notes)}" role="img">'
    head = f"<title>Faults caught against review effort</title><style>{_STYLE}</style>"
    return "\n".join([opening, head, '<rect width="100%" height="100%"/>', *parts, "</svg>\n"])


def html_page(result: Backtest) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">\n'
        f'<title>Risk backtest</title><body style="max-width: 1100px; margin: auto">\n{svg_image(result)}'
    )


def _panel(left: int, top: int, effort: str, curves: Mapping[str, Curve]) -> Iterator[str]:
    def point(spent: float, caught: float) -> str:
        return f"{left + spent * _PANEL_WIDTH:.1f} {top + (1 - caught) * _PANEL_HEIGHT:.1f}"

    bottom = top + _PANEL_HEIGHT
    yield _text(left - 40, top - 16, f"Faulty changes caught, by {effort} read", "name")
    for share in (each / 5 for each in range(6)):
        yield f'<path d="M{point(0, share)}h{_PANEL_WIDTH}M{point(share, 1)}v{_PANEL_HEIGHT}"/>'
        yield _text(left - 7, bottom - share * _PANEL_HEIGHT + 4, percent(share), "quiet", "end")
        yield _text(left + share * _PANEL_WIDTH, bottom + 18, percent(share), "quiet", "middle")
    axis = f"Share of {effort} read, from the top of the ranking"
    yield _text(left + _PANEL_WIDTH / 2, bottom + 38, axis, "quiet", "middle")
    yield f'<path class="quiet" d="M{point(0, 0)}L{point(1, 1)}"/>'
    for name, curve in reversed([*curves.items()]):
        yield f'<path class="{name}" d="M{"L".join(dict.fromkeys(map(point, curve.effort, curve.caught)))}"/>'
        yield f'<path class="{name} dot" d="M{point(EFFORT, curve.at(EFFORT))}h0"/>'


def _legend(left: int, top: int, figures: Mapping[str, Measurement]) -> Iterator[str]:
    for row, (name, caught) in enumerate(figures.items()):
        y = top + _PANEL_HEIGHT + 68 + 20 * row
        yield f'<path class="{name}" d="M{left} {y - 4}h34"/>'
        yield _text(left + 44, y, RANKING_LABELS[name], "name")
        yield _text(left + 140, y, f"{measurement_text(caught, '.0%')} at {percent(EFFORT)}")


def _text(x: float, y: float, text: str, css_class: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" class="{css_class}" text-anchor="{anchor}">{escape(printable(text))}</text>'
