"""`ledger import`. Each source goes in whole or not at all, and a bad one does not stop the others."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.findings.store import pass_on_rulings, released_findings, team_findings
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.core.ledger.external import InvalidSource, NotALedger
from review_loop.core.ledger.file import LedgerUnavailable
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.ledger.merge import LedgerMerge
from review_loop.panel.ledger.reported_misses import attribute, released_reports
from review_loop.panel.transfer.sources import LedgerSource, sources_in
from review_loop.panel.transfer.tables import check_rows, shared_tables

TrialRender = Callable[[Ledger, Collection[int]], None]  # Shows these runs to nobody, and raises if it cannot.


class ImportedLedger(NamedTuple):
    name: str
    added: Counter[str]
    is_partial: bool  # The source holds findings back for an apprentice of its own.
    diverged: list[int]


class RefusedLedger(NamedTuple):
    name: str
    failure: Failure


class LedgerImport(NamedTuple):
    taken: list[ImportedLedger]
    refused: list[RefusedLedger]
    is_withheld: bool  # Here. Even a count would tell the junior what to expect (R11).
    waiting: int  # Reported misses on lines, with no cause yet.


def import_all(repository: Repository, paths: Sequence[Path], rehearse: TrialRender) -> LedgerImport:
    outcomes = [outcome for path in paths for outcome in _outcomes(repository, path, rehearse)]
    with open_ledger(repository) as ledger:
        given = released_findings(ledger)
        waiting = sum(each.has_lines and not each.is_attributed for each in released_reports(ledger, given))
    taken, refused = (
        [x for x in outcomes if isinstance(x, ImportedLedger)],
        [x for x in outcomes if isinstance(x, RefusedLedger)],
    )
    return LedgerImport(taken, refused, given.is_withheld, waiting)


def _outcomes(repository: Repository, path: Path, rehearse: TrialRender) -> list[ImportedLedger | RefusedLedger]:
    outcomes: list[ImportedLedger | RefusedLedger] = []
    for source in sources_in(path):
        try:
            outcomes.append(_take(repository, source, rehearse))
        except NotALedger:
            continue
        except InvalidSource as unfit:
            outcomes.append(_refusal(source.name, unfit))
    return outcomes or [_refusal(str(path), NotALedger())]


def _take(repository: Repository, source: LedgerSource, rehearse: TrialRender) -> ImportedLedger:
    with _reading(), source.staged() as staged, rejecting_bad_rows(), masked_ledger(staged) as masked:
        given = team_findings(released_findings(masked))
        tables = shared_tables(masked, given)
        check_rows(tables)
    with open_ledger(repository, write=True) as ledger, rejecting_bad_rows():
        merge = LedgerMerge(ledger, tables)
        merge.run()
        heads = {row["head"] for row in (*tables["runs"], *tables["reports"])}
        pass_on_rulings(ledger, heads)
        merge.added["attributed"] = attribute(repository, ledger, heads)
        rehearse(ledger, merge.touched)
    return ImportedLedger(source.name, merge.added, given.is_withheld, merge.diverged)


def _refusal(name: str, unfit: InvalidSource) -> RefusedLedger:
    return RefusedLedger(name, Failure(f"{name} {unfit.fault}.", unfit.fix))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise InvalidSource(failure.fault.removeprefix("it ").removesuffix("."), failure.fix) from None
    except OSError as error:
        raise InvalidSource(f"cannot be read: {error.strerror}", "mend that, and run this again") from None


@contextmanager
def rejecting_bad_rows() -> Iterator[None]:
    """The code that reads a ledger trusts it, and may fail in any way. Its words may quote a finding (R11)."""
    try:
        yield
    except (InvalidSource, Unfinished, LedgerUnavailable):
        raise
    except Exception as error:
        raise InvalidSource(f"has a row that review-loop could not show ({type(error).__name__})") from None
