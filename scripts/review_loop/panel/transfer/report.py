"""What `ledger import` did."""

from collections import Counter

from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.transfer.importing import ImportedLedger, LedgerImport

_NOUNS = {
    "runs": ("run", "runs"),
    "advanced": ("run taken further", "runs taken further"),
    "findings": ("finding", "findings"),
    "rulings": ("ruling", "rulings"),
    "misses": ("miss", "misses"),
    "reports": ("reported miss", "reported misses"),
    "attributed": ("report attributed", "reports attributed"),
}


def import_report(imported: LedgerImport) -> Report:
    taken, refused, is_withheld, waiting = imported
    total = sum((each.added for each in taken), Counter[str]())

    def counts(added: Counter[str]) -> dict[str, int] | None:
        return None if is_withheld else {name: added[name] for name in _NOUNS}

    document = {
        "withheld": is_withheld,
        "added": counts(total),
        "sources": [{"name": x.name, "added": counts(x.added), "partial": x.is_partial} for x in taken],
        "refused": [{"name": name, "fault": failure.fault, "fix": failure.fix} for name, failure in refused],
    }
    sections = [
        ReportSection("Imported", [ReportItem("" if is_withheld else _said(x.added), x.name) for x in taken], SEE_ALL),
        ReportSection("Refused", [ReportItem(each.failure.fault) for each in refused], SEE_ALL),
    ]
    headline = f"Imported {count(len(taken), 'ledger')}{f', and refused {len(refused):,}' * bool(refused)}"
    about = [f"What came is not shown: {WITHHELD_REASON}"] if is_withheld else []
    about += [f"{count(waiting, *_NOUNS['reports'])} with no cause yet."] * bool(waiting)
    warnings = [warning for each in taken for warning in _warnings(each)]
    headline += "." if is_withheld else f": {_said(total)}."
    return Report(headline, about, sections, _next(imported), document, warnings)


def _said(added: Counter[str]) -> str:
    return ", ".join(count(added[name], *nouns) for name, nouns in _NOUNS.items() if added[name]) or "nothing new"


def _warnings(taken: ImportedLedger) -> list[str]:
    held = f"{taken.name} holds findings back for an apprentice. Import it again once they have submitted."
    both = "went on both here and in {}. It keeps its verdict here, and gains the other's findings."
    return [*[held] * taken.is_partial, *(f"run {run} {both.format(taken.name)}" for run in taken.diverged)]


def _next(imported: LedgerImport) -> str:
    if imported.refused:
        return "mend what was refused, and run this again. Nothing is imported twice."
    if imported.is_withheld:
        return f"{WITHHELD_FIX}."
    if imported.waiting:
        return "import the ledgers of the reviews that those are about. `review-loop ledger list` gives their commits."
    return "see the runs with `review-loop ledger list`."
