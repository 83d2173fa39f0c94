"""The page for wherever the session stands. Until `submit`, it is given nothing that depends on a finding (R11)."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from review_loop.apprentice import steps, store
from review_loop.apprentice.debrief_report import debrief_report
from review_loop.apprentice.hints import RUNGS
from review_loop.apprentice.page.highlight import Piece, highlighted
from review_loop.apprentice.report import DRILL_WARNING, FAIR_WARNING, WHY_WAIT, agents_view, hints_given, stance_text
from review_loop.apprentice.senior_note import senior_note
from review_loop.apprentice.session import AssignedLesson, SessionStage
from review_loop.apprentice.steps import SessionContext
from review_loop.core.change.change import FileChange
from review_loop.core.change.diff import diff_rows, status_text
from review_loop.core.findings.finding import Finding

_CONTEXT = 12


class PageLine(NamedTuple):
    sign: str
    old: int | None
    new: int | None
    at: int  # The new line that a comment here goes on.
    pieces: list[Piece]
    comment: str
    lessons: list[AssignedLesson]
    is_marked: bool


def render_page(
    seat: SessionContext, judged: str | None = None, fault: str = "", typed: Mapping[str, str] | None = None
) -> str:
    """`judged` is the number of an item whose outcome is to be shown, and `typed` a form that was refused."""
    session, view, marked = seat.session, dict[str, object](), None
    last = next((item for at, item in enumerate(session.items, 1) if str(at) == judged and item.judgement), None)
    if session.stage is SessionStage.READING:
        step = "review"
        view |= {
            "hints": hints_given(session),
            "has_more": len(session.hints) < len(RUNGS),
            "why_wait": WHY_WAIT * session.asks,
        }
    elif last:
        step, marked = "view", last.finding
        view |= {"title": last.finding.title, "stance": stance_text(last), "said": agents_view(last)}
    elif (turn := steps.next_item(seat)).at is not None:
        step, marked = "judge", turn.session.items[turn.at].finding
        view |= {"number": turn.at + 1, "of": len(turn.session.items), "title": marked.title, "where": marked.where}
        view |= {"code": turn.session.items[turn.at].code}
    elif not (turn.session.drill or turn.session.has_agent_review):
        step = "wait"
    else:
        step, done = "debrief", steps.debrief(seat)
        marked = done.real[0].item.finding if session.drill and done.real else None
        report = debrief_report(done)
        view |= {
            "headline": report.headline,
            "made_from": session.drill,
            "sections": report.sections,
            "note": senior_note(done),
        }
        view |= {"fixable": [(each.number, each.is_caught) for each in done.real if session.points]}
    files = [
        (file.path, session.files.index(file.path), status_text(file), _lines(file, seat, marked))
        for file in seat.change.files
        if file.path in session.files
    ]
    return (
        _templates()
        .get_template("page.html")
        .render(
            step=step,
            number=session.number,
            is_drill=bool(session.drill),
            about=session.about,
            warning=DRILL_WARNING if session.drill else FAIR_WARNING,
            tour=session.tour,
            lessons=session.lessons,
            comments=len(session.comments),
            files=files,
            others=store.frozen_of(seat.ledger, session).others,
            fault=fault,
            typed=(typed or {}).get("text", ""),
            view=view,
        )
    )


def _lines(file: FileChange, seat: SessionContext, marked: Finding | None) -> list[PageLine]:
    old, new = highlighted(file.base_path or file.path, file.old_lines), highlighted(file.path, file.new_lines)
    lessons = [each for each in seat.session.lessons if each.beside == file.path]
    comments = {each.start: each.text for each in seat.session.comments if each.path == file.path}
    span = range(marked.start, marked.end + 1) if marked and marked.path == file.path else range(0)
    rows = list(diff_rows(file, _CONTEXT, frozenset({*(each.line for each in lessons), *span})))
    places, following = [], max(1, len(file.new_lines))
    for row in reversed(rows):  # A removed line stands where the next one is.
        places.append(following := row.new or following)
    last = {at: index for index, (row, at) in enumerate(zip(rows, reversed(places), strict=True)) if row.sign}
    return [
        PageLine(
            row.sign,
            row.old,
            row.new,
            at,
            new[row.new - 1] if row.new else old[row.old - 1] if row.old else [],
            comments.get(at, "") if last.get(at) == index else "",
            [each for each in lessons if each.line == row.new],
            row.new in span if row.new else False,
        )
        for index, (row, at) in enumerate(zip(rows, reversed(places), strict=True))
    ]


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
