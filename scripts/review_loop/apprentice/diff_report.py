"""A change as a report."""

from review_loop.core.change.change import Change
from review_loop.core.change.diff import DiffRow, diff_rows, status_text
from review_loop.core.output.report import CodeBlock, Report, ReportItem, ReportSection

CONTEXT = 6


def diff_report(change: Change, others: tuple[str, ...], context: int, next_step: str) -> Report:
    rows = {file: list(diff_rows(file, context)) for file in change.files}
    items = [
        ReportItem(status_text(file), file.path, code=[CodeBlock("new line numbers", [_line(row) for row in shown])])
        for file, shown in rows.items()
    ]
    document = {
        "files": [
            {"path": file.path, "status": file.status, "lines": [row._asdict() for row in shown]}
            for file, shown in rows.items()
        ],
        "not_text": list(others),
    }
    sections = [ReportSection("", [*items, *(ReportItem("not text, so not shown", path) for path in others)])]
    return Report("The change, as it was when the session began.", [], sections, next_step, document)


def _line(row: DiffRow) -> str:
    return f"{row.new or '':>4} {row.sign} {row.text}" if row.sign else "     ..."
