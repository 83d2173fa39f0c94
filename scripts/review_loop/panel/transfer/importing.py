"""`ledger import`. Each source goes in whole or not at all, and a bad one does not stop the others.

An imported ledger is never queried. Its values are copied into tables of our own making, checked and migrated there,
and merged by what each row says. Before the merge commits, the new runs are rendered once, so that a row that would
break a later command refuses its source.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.store import pass_on_rulings, released_findings, team_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.external import InvalidSource, NotALedger
from review_loop.core.ledger.file import LedgerUnavailable
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.ledger.merge import LedgerMerge
from review_loop.panel.ledger.report import trial_render
from review_loop.panel.ledger.reported_misses import attribute_reports, released_reports
from review_loop.panel.transfer.sources import LedgerSource, sources_in
from review_loop.panel.transfer.tables import check_rows, shared_tables


class ImportedLedger(NamedTuple):
    name: str
    added: Counter[str]
    is_partial: bool  # The source withholds findings from a junior of its own.
    diverged: list[int]  # Runs that went on in both ledgers.


class RefusedLedger(Struct):
    name: str
    fault: str
    fix: str


class LedgerImport(NamedTuple):
    imported: list[ImportedLedger]
    refused: list[RefusedLedger]
    is_withheld: bool  # In this ledger. Even a count would tell the junior what to expect (R11).
    unattributed: int  # Reported misses that name lines, and have no cause yet.


def import_all(repository: Repository, paths: Sequence[Path]) -> LedgerImport:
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
    with open_ledger(repository) as ledger:
        released = released_findings(ledger)
        unattributed = sum(
            report.has_lines and not report.is_attributed for report in released_reports(ledger, released)
        )
    return LedgerImport(imported, refused, released.is_withheld, unattributed)


@contextmanager
def rejecting_bad_rows() -> Iterator[None]:
    """The code that reads a ledger trusts it, and may fail in any way. Its message may quote a finding (R11)."""
    try:
        yield
    except (InvalidSource, Unfinished, LedgerUnavailable):
        raise
    except Exception as error:
        raise InvalidSource(f"has a row that review-loop could not show ({type(error).__name__})") from None


def _import_source(repository: Repository, source: LedgerSource) -> ImportedLedger:
    try:
        with source.open_copy() as copy, rejecting_bad_rows(), masked_ledger(copy) as masked:
            released = team_findings(released_findings(masked))
            tables = shared_tables(masked, released)
            check_rows(tables)
    except Failure as failure:
        raise InvalidSource(failure.fault.removeprefix("it ").removesuffix("."), failure.fix) from None
    except OSError as error:
        raise InvalidSource(f"cannot be read: {error.strerror}", "fix that, and run this again") from None
    with open_ledger(repository, write=True) as ledger, rejecting_bad_rows():
        merge = LedgerMerge(ledger, tables)
        merge.run()
        heads = {row["head"] for row in (*tables["runs"], *tables["reports"])}
        pass_on_rulings(ledger, heads)
        merge.added["attributed"] = attribute_reports(repository, ledger, heads)
        trial_render(ledger, merge.touched)
    return ImportedLedger(source.name, merge.added, is_partial=released.is_withheld, diverged=merge.diverged)


def _refusal(name: str, error: InvalidSource) -> RefusedLedger:
    return RefusedLedger(name, f"{name} {error.fault}.", error.fix)
