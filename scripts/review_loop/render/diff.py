"""A change as a report."""

from review_loop.change.model import Change
from review_loop.change.rows import Row, rows_of, status_text
from review_loop.render.report import Code, Item, Report, Section

CONTEXT = 6


def diff_report(change: Change, others: tuple[str, ...], context: int, next_step: str) -> Report:
    rows = {file: list(rows_of(file, context)) for file in change.files}
    items = [
        Item(status_text(file), file.path, code=[Code("new line numbers", [_line(row) for row in shown])])
        for file, shown in rows.items()
    ]
    document = {
        "files": [
            {"path": file.path, "status": file.status, "lines": [row._asdict() for row in shown]}
            for file, shown in rows.items()
        ],
        "not_text": list(others),
    }
    sections = [Section("", [*items, *(Item("not text, so not shown", path) for path in others)])]
    return Report("The change, as it was when the session began.", [], sections, next_step, document)


def _line(row: Row) -> str:
    return f"{row.new or '':>4} {row.sign} {row.text}" if row.sign else "     ..."
