"""Rendering the page for the session's current step. Until `submit`, nothing here depends on a finding (R11)."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound

from review_loop.apprentice import report, steps
from review_loop.apprentice.hints import HintKind, hints_given
from review_loop.apprentice.session import ApprenticeSession, AssignedLesson, SessionStage
from review_loop.core.change.change import FileChange
from review_loop.core.change.diff import DiffRow, diff_rows, status_text
from review_loop.core.findings.finding import Finding
from review_loop.core.findings.open_session import session_change
from review_loop.core.output.escape import printable

_CONTEXT_LINES = 12
_MAX_HIGHLIGHTED_LENGTH = 300_000
_CSS_CLASSES = {
    Token.Comment: "comment",
    Token.Literal.String: "string",
    Token.Literal.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
}
_LOADER = FileSystemLoader(Path(__file__).parent)
_JINJA = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
StyledText = list[tuple[str, str]]  # Pairs of a CSS class and plain text, which the template escapes.


class PageLine(NamedTuple):
    row: DiffRow
    comment_line: int  # The line of the new file that a comment here goes on.
    text: StyledText
    comment: str
    lessons: list[AssignedLesson]
    notes: list[str]  # In the debrief: what the change does here that a lesson is about.
    is_marked: bool


def render_page(context: steps.SessionContext, judged: str | None = None, error: str = "", typed: str = "") -> str:
    """`judged` is the number of the item that was just judged. `typed` is the text of a form that `error` refused."""
    session, marked, view = context.session, None, dict[str, object]()
    item = next((item for n, item in enumerate(session.items, 1) if str(n) == judged and item.judgement), None)
    if session.stage is SessionStage.READING:
        step, hints = "review", hints_given(session)
        view |= {"hints": hints, "has_more": len(hints) < len(HintKind), "why_wait": report.WHY_WAIT}
    elif item:
        step, marked = "view", item.finding
        view |= {"item": item, "opinion": report.opinion_text(item), "reasoning": list(report.agents_view(item))}
    elif (index := steps.next_item(context)) is not None:
        step, marked = "judge", context.session.items[index].finding
        view |= {"number": index + 1, "item": context.session.items[index]}
    elif context.session.awaits_agent:
        step = "wait"
    else:
        step, debrief = "debrief", steps.debrief(context)
        marked = debrief.unrefuted[0].item.finding if session.drill and debrief.unrefuted else None
        view |= {"report": report.debrief_report(debrief), "correctable": debrief.unrefuted if session.points else []}
    files = [file for file in context.change.files if file.path in session.files]
    return _JINJA.get_template("page.html").render(
        step=step,
        view=view,
        session=context.session,
        what_to_expect=report.what_to_expect(session),
        files=[(file, _page_lines(file, session, marked, step)) for file in files],
        status_text=status_text,
        not_text=session_change(context.ledger).others,
        error=error,
        typed=typed,
    )


def _page_lines(file: FileChange, session: ApprenticeSession, marked: Finding | None, step: str) -> list[PageLine]:
    old, new = _highlight(file.base_path or file.path, file.old_lines), _highlight(file.path, file.new_lines)
    lessons = [lesson for lesson in session.lessons if lesson.beside == file.path]
    comments = {comment.start: comment.text for comment in session.comments if comment.path == file.path}
    marked_lines = range(marked.start, marked.end + 1) if marked and marked.path == file.path else range(0)
    places = [each for each in session.lesson_lines if each.path == file.path and step == "debrief"]  # R11
    wanted = {*(lesson.line for lesson in lessons), *(each.end for each in places), *marked_lines}
    rows = list(diff_rows(file, _CONTEXT_LINES, frozenset(wanted)))
    # Going backwards, a removed line takes the number of the next new line, and a comment goes under its last row.
    lines, comment_line = [], max(1, len(file.new_lines))
    for row in reversed(rows):
        comment_line = row.new or comment_line
        text = new[row.new - 1] if row.new else old[row.old - 1] if row.old else []
        comment = comments.pop(comment_line, "") if row.sign else ""
        here = [lesson for lesson in lessons if lesson.line == row.new]
        notes = [each.text for each in places if each.end == (row.new if file.new_lines else row.old)]
        lines.append(PageLine(row, comment_line, text, comment, here, notes, is_marked=row.new in marked_lines))
    return lines[::-1]


def _highlight(path: str, lines: Sequence[str]) -> list[StyledText]:
    """Split each line into styled tokens. Invisible characters are escaped, so that a reviewer sees them."""
    shown = [printable(line.expandtabs(4)) for line in lines]
    source = "\n".join([*shown, ""])
    with suppress(ClassNotFound):
        if len(source) <= _MAX_HIGHLIGHTED_LENGTH:
            styled: list[StyledText] = [[]]
            for token, text in get_lexer_for_filename(path, stripnl=False).get_tokens(source):
                css_class = next((name for kind, name in _CSS_CLASSES.items() if is_token_subtype(token, kind)), "")
                first, *others = text.split("\n")
                styled[-1].append((css_class, first))
                styled += [[(css_class, other)] for other in others]
            if ["".join(text for _, text in line) for line in styled[: len(shown)]] == shown:  # Some lexers drop text.
                return styled
    return [[("", line)] for line in shown]
