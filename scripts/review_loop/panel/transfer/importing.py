"""`ledger import`. Each source goes in whole or not at all, and a bad one does not stop the others.

An imported ledger is never queried. Its values are copied into tables of our own making, checked and migrated there,
and merged by what each row says. Before the merge commits, the new runs are rendered once, so that a row that would
break a later command refuses its source.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Struct

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings import store
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.external import InvalidSource, NotALedger
from review_loop.core.ledger.file import Ledger, LedgerUnavailable
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.ledger.merge import LedgerMerge
from review_loop.core.output.document import Count, Document, doc
from review_loop.core.output.report import Report, ReportItem, ReportSection
from review_loop.core.text import count
from review_loop.panel.findings.report import SEE_ALL
from review_loop.panel.ledger.misses import attribute_reports, released_reports
from review_loop.panel.ledger.report import trial_render
from review_loop.panel.transfer.sources import LedgerSource, sources_in
from review_loop.panel.transfer.tables import check_rows, shared_tables

_NOUNS = {
    "runs": ("run", "runs"),
    "advanced": ("run taken further", "runs taken further"),
    "findings": ("finding", "findings"),
    "rulings": ("ruling", "rulings"),
    "misses": ("miss", "misses"),
    "reports": ("reported miss", "reported misses"),
    "attributed": ("report attributed", "reports attributed"),
}


class ImportedLedger(NamedTuple):
    name: str
    added: Counter[str]
    is_partial: bool  # The source withholds findings from a junior of its own.
    diverged: list[int]  # Runs that were continued separately in both ledgers.


class RefusedLedger(Struct):
    name: str
    fault: str
    fix: str


def import_all(repository: Repository, paths: Sequence[Path]) -> tuple[list[ImportedLedger], list[RefusedLedger]]:
    imported, refused = list[ImportedLedger](), list[RefusedLedger]()
    for path in paths:
        before = len(imported) + len(refused)
        for source in sources_in(path):
            try:
                imported.append(_import_source(repository, source))
            except NotALedger:
                continue
            except InvalidSource as error:
                refused.append(_refusal(source.name, error))
        if len(imported) + len(refused) == before:
            refused.append(_refusal(str(path), NotALedger()))
    return imported, refused


@contextmanager
def rejecting_bad_rows() -> Iterator[None]:
    """Turn any error from reading imported rows into InvalidSource, without its message, which may quote a finding."""
    try:
        yield
    except (InvalidSource, Unfinished, LedgerUnavailable):
        raise
    except Exception as error:
        raise InvalidSource(f"has a row that review-loop could not show ({type(error).__name__})") from None


def _import_source(repository: Repository, source: LedgerSource) -> ImportedLedger:
    try:
        with source.open_copy() as copy, rejecting_bad_rows(), masked_ledger(copy) as masked:
            released = store.team_findings(store.released_findings(masked))
            tables = shared_tables(masked, released)
            check_rows(tables)
    except Failure as failure:
        raise InvalidSource(failure.fault.removeprefix("it ").removesuffix("."), failure.fix) from None
    except OSError as error:
        raise InvalidSource(f"cannot be read: {error.strerror}", "correct that, and run this again") from None
    with open_ledger(repository, write=True) as ledger, rejecting_bad_rows():
        merge = LedgerMerge(ledger, tables)
        merge.run()
        heads = {row["head"] for row in (*tables["runs"], *tables["reports"])}
        store.pass_on_rulings(ledger, heads)
        merge.added["attributed"] = attribute_reports(repository, ledger, heads)
        trial_render(ledger, merge.touched)
    return ImportedLedger(source.name, merge.added, is_partial=released.is_withheld, diverged=merge.diverged)


def _refusal(name: str, error: InvalidSource) -> RefusedLedger:
    return RefusedLedger(name, f"{name} {error.fault}.", error.fix)


class AddedRows(Struct):
    runs: Count
    advanced: Annotated[Count, doc("Incomplete runs that the source had taken further.")]
    findings: Count
    rulings: Count
    misses: Annotated[Count, doc("New or corrected.")]
    reports: Annotated[Count, doc("Misses reported in comments.")]
    attributed: Annotated[Count, doc("Reports that became a miss, or turned out to be none.")]


class ImportedEntry(Struct):
    name: Annotated[str, doc("A path, or ZIP:MEMBER.")]
    added: AddedRows | None
    partial: Annotated[bool, doc("The source holds findings back for an apprentice of its own.")]


class LedgerImportDocument(Document):
    """What `review-loop ledger import` prints."""

    SCHEMA = "ledger-import"
    withheld: Annotated[bool, doc("An apprentice here has yet to submit, so each `added` is null.")]
    added: AddedRows | None
    sources: list[ImportedEntry]
    refused: Annotated[list[RefusedLedger], doc("Nothing was taken from these.")]


def import_report(ledger: Ledger, imported: list[ImportedLedger], refused: list[RefusedLedger]) -> Report:
    released = store.released_findings(ledger)
    is_withheld = released.is_withheld  # Even a count would tell the junior what to expect (R11).

    def added_rows(added: Counter[str]) -> AddedRows | None:
        return None if is_withheld else AddedRows(**{name: added[name] for name in _NOUNS})

    total, items, warnings = sum((source.added for source in imported), Counter[str]()), [], []
    for source in imported:
        items.append(ReportItem("" if is_withheld else _describe(source.added), source.name))
        if source.is_partial:
            advice = "Import it again once they have submitted."
            warnings.append(f"{source.name} holds findings back for an apprentice. {advice}")
        kept = "It keeps its verdict here, and gains the other's findings."
        warnings += [f"run {run} went on both here and in {source.name}. {kept}" for run in source.diverged]
    faults = [ReportItem(source.fault) for source in refused]
    sections = [ReportSection("Imported", items, SEE_ALL), ReportSection("Refused", faults, SEE_ALL)]
    headline, about = f"Imported {count(len(imported), 'ledger')}", []
    step = "see the runs with `review-loop ledger list`."
    if waiting := sum(report.has_lines and not report.is_attributed for report in released_reports(ledger, released)):
        about = [f"{count(waiting, *_NOUNS['reports'])} with no cause yet."]
        step = "import the ledgers of the reviews that those are about. `review-loop ledger list` gives their commits."
    if is_withheld:
        about, step = [f"What came is not shown: {store.WITHHELD_REASON}", *about], f"{store.WITHHELD_FIX}."
    if refused:
        headline += f", and refused {len(refused):,}"
        step = "fix what was refused, and run this again. Nothing is imported twice."
    headline += "." if is_withheld else f": {_describe(total)}."
    sources = [ImportedEntry(source.name, added_rows(source.added), source.is_partial) for source in imported]
    document = LedgerImportDocument(is_withheld, added_rows(total), sources, refused)
    return Report(headline, about, sections, step, document, warnings)


def _describe(added: Counter[str]) -> str:
    return ", ".join(count(added[name], *nouns) for name, nouns in _NOUNS.items() if added[name]) or "nothing new"
