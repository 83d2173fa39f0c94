"""`ledger import`. Each source goes in whole or not at all, and a bad one does not stop the others."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from review_loop.errors import Failure, Unfinished
from review_loop.exchange.checks import check
from review_loop.exchange.sources import Source, sources_in
from review_loop.exchange.tables import shared_tables
from review_loop.findings.store import pass_on_rulings, released, shared
from review_loop.git.repository import Repository
from review_loop.ledger.database import Ledger, open_ledger
from review_loop.ledger.file import LedgerTrouble
from review_loop.ledger.foreign import NoLedger, Unfit
from review_loop.ledger.masked import masked_ledger
from review_loop.ledger.merge import Merge
from review_loop.panel.reported import attribute, released_reports

Rehearsal = Callable[[Ledger, Collection[int]], None]  # Shows these runs to nobody, and raises if it cannot.


class Taken(NamedTuple):
    name: str
    added: Counter[str]
    is_partial: bool  # The source holds findings back for an apprentice of its own.
    diverged: list[int]


class Refused(NamedTuple):
    name: str
    failure: Failure


class Imported(NamedTuple):
    taken: list[Taken]
    refused: list[Refused]
    is_withheld: bool  # Here. Even a count would tell the junior what to expect (R11).
    waiting: int  # Reported misses on lines, with no cause yet.


def import_all(repository: Repository, paths: Sequence[Path], rehearse: Rehearsal) -> Imported:
    outcomes = [outcome for path in paths for outcome in _outcomes(repository, path, rehearse)]
    with open_ledger(repository) as ledger:
        given = released(ledger)
        waiting = sum(each.has_lines and not each.is_attributed for each in released_reports(ledger, given))
    taken, refused = [x for x in outcomes if isinstance(x, Taken)], [x for x in outcomes if isinstance(x, Refused)]
    return Imported(taken, refused, given.is_withheld, waiting)


def _outcomes(repository: Repository, path: Path, rehearse: Rehearsal) -> list[Taken | Refused]:
    outcomes: list[Taken | Refused] = []
    for source in sources_in(path):
        try:
            outcomes.append(_take(repository, source, rehearse))
        except NoLedger:
            continue
        except Unfit as unfit:
            outcomes.append(_refusal(source.name, unfit))
    return outcomes or [_refusal(str(path), NoLedger())]


def _take(repository: Repository, source: Source, rehearse: Rehearsal) -> Taken:
    with _reading(), source.staged() as staged, blaming_the_rows(), masked_ledger(staged) as masked:
        given = shared(released(masked))
        tables = shared_tables(masked, given)
        check(tables)
    with open_ledger(repository, write=True) as ledger, blaming_the_rows():
        merge = Merge(ledger, tables)
        merge.run()
        heads = {row["head"] for row in (*tables["runs"], *tables["reports"])}
        pass_on_rulings(ledger, heads)
        merge.added["attributed"] = attribute(repository, ledger, heads)
        rehearse(ledger, merge.touched)
    return Taken(source.name, merge.added, given.is_withheld, merge.diverged)


def _refusal(name: str, unfit: Unfit) -> Refused:
    return Refused(name, Failure(f"{name} {unfit.fault}.", unfit.fix))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise Unfit(failure.fault.removeprefix("it ").removesuffix("."), failure.fix) from None
    except OSError as error:
        raise Unfit(f"cannot be read: {error.strerror}", "mend that, and run this again") from None


@contextmanager
def blaming_the_rows() -> Iterator[None]:
    """The code that reads a ledger trusts it, and may fail in any way. Its words may quote a finding (R11)."""
    try:
        yield
    except (Unfit, Unfinished, LedgerTrouble):
        raise
    except Exception as error:
        raise Unfit(f"has a row that review-loop could not show ({type(error).__name__})") from None
