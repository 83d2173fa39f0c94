"""What `ledger import` did."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.transfer.importing import LedgerImport, RefusedLedger

_NOUNS = {
    "runs": ("run", "runs"),
    "advanced": ("run taken further", "runs taken further"),
    "findings": ("finding", "findings"),
    "rulings": ("ruling", "rulings"),
    "misses": ("miss", "misses"),
    "reports": ("reported miss", "reported misses"),
    "attributed": ("report attributed", "reports attributed"),
}
_Count = Annotated[int, Meta(ge=0)]


class AddedRows(Struct):
    runs: _Count
    advanced: Annotated[_Count, doc("Incomplete runs that the source had taken further.")]
    findings: _Count
    rulings: _Count
    misses: Annotated[_Count, doc("New or corrected.")]
    reports: Annotated[_Count, doc("Misses reported in comments.")]
    attributed: Annotated[_Count, doc("Reports that became a miss, or turned out to be none.")]


class ImportedEntry(Struct):
    name: Annotated[str, doc("A path, or ZIP:MEMBER.")]
    added: AddedRows | None
    partial: Annotated[bool, doc("The source holds findings back for an apprentice of its own.")]


class LedgerImportDocument(Document):
    """review-loop ledger import"""

    SCHEMA = "ledger-import"
    withheld: Annotated[bool, doc("An apprentice here has yet to submit, so each `added` is null.")]
    added: AddedRows | None
    sources: list[ImportedEntry]
    refused: Annotated[list[RefusedLedger], doc("Nothing was taken from these.")]


def import_report(outcome: LedgerImport) -> Report:
    def added_rows(added: Counter[str]) -> AddedRows | None:
        return None if outcome.is_withheld else AddedRows(**{name: added[name] for name in _NOUNS})

    total, items, warnings = sum((source.added for source in outcome.imported), Counter[str]()), [], []
    for source in outcome.imported:
        items.append(ReportItem("" if outcome.is_withheld else _describe(source.added), source.name))
        if source.is_partial:
            warnings.append(
                f"{source.name} holds findings back for an apprentice. Import it again once they have submitted."
            )
        kept = "It keeps its verdict here, and gains the other's findings."
        warnings += [f"run {run} went on both here and in {source.name}. {kept}" for run in source.diverged]
    sections = [
        ReportSection("Imported", items, SEE_ALL),
        ReportSection("Refused", [ReportItem(refused.fault) for refused in outcome.refused], SEE_ALL),
    ]
    headline = f"Imported {count(len(outcome.imported), 'ledger')}"
    if outcome.refused:
        headline += f", and refused {len(outcome.refused):,}"
    headline += "." if outcome.is_withheld else f": {_describe(total)}."
    about = [f"What came is not shown: {WITHHELD_REASON}"] if outcome.is_withheld else []
    if outcome.unattributed:
        about.append(f"{count(outcome.unattributed, *_NOUNS['reports'])} with no cause yet.")
    sources = [ImportedEntry(source.name, added_rows(source.added), source.is_partial) for source in outcome.imported]
    document = LedgerImportDocument(outcome.is_withheld, added_rows(total), sources, outcome.refused)
    return Report(headline, about, sections, _next_step(outcome), document, warnings)


def _describe(added: Counter[str]) -> str:
    return ", ".join(count(added[name], *nouns) for name, nouns in _NOUNS.items() if added[name]) or "nothing new"


def _next_step(outcome: LedgerImport) -> str:
    if outcome.refused:
        return "fix what was refused, and run this again. Nothing is imported twice."
    if outcome.is_withheld:
        return f"{WITHHELD_FIX}."
    if outcome.unattributed:
        return "import the ledgers of the reviews that those are about. `review-loop ledger list` gives their commits."
    return "see the runs with `review-loop ledger list`."
