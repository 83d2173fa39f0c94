"""Taking a junior's finished sessions to another clone, with the runs and rulings that progress counts."""

import json
from collections.abc import Callable
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.findings.store import ReleasedFindings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.json_input import read_json
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.core.ledger.external import MAX_BYTES, InvalidSource, too_large
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.ledger.merge import LedgerMerge
from review_loop.core.ledger.rows import all_rows
from review_loop.panel.transfer.importing import TrialRender, rejecting_bad_rows
from review_loop.panel.transfer.tables import (
    check_rows,
    shared_tables,
    staged_export,
    tables_as_json,
    with_earlier_runs,
)

_AGAIN = "give the file that `review-loop apprentice export` printed"


class ExportedProgress(NamedTuple):
    document: dict[str, object]
    left_out: int  # Sessions that are unfinished, or that would tell of an unfinished one's files.


class ImportedProgress(NamedTuple):
    sessions: int
    added: int  # Those that were new here, or further on.


def export_progress(ledger: Ledger, person: str) -> ExportedProgress:
    """An unfinished session holds its answers, and a finding on its files may be one of its decoys (R11)."""
    with masked_ledger(ledger) as masked:
        rows = [dict(row) for row in masked.execute("SELECT * FROM sessions ORDER BY number")]
        records = {row["number"]: json.loads(row["record"]) for row in rows}
        waiting = [each for each in records.values() if each["stage"] == "reading" and not each["drill"]]
        held_keys, held_files = {x["change_key"] for x in waiting}, frozenset(y for x in waiting for y in x["files"])
        theirs = [row for row in rows if row["person"] == person]
        sessions = [
            row
            for row in theirs
            if row["stage"] == "done"
            and (records[row["number"]]["drill"] or held_files.isdisjoint(records[row["number"]]["files"]))
        ]
        runs, findings = unguarded_findings(masked)
        keys = {row["change_key"] for row in sessions}
        wanted = with_earlier_runs(masked, {run.number for run in runs if run.change_key in keys})
        wanted -= {run.number for run in runs if run.change_key in held_keys}
        wanted -= {each.run.number for each in findings if each.finding.path in held_files}
        runs, findings = [x for x in runs if x.number in wanted], [x for x in findings if x.run.number in wanted]
        tables = shared_tables(masked, ReleasedFindings(runs, findings, bool(waiting), held_files))
    document = {"sessions": len(sessions), **tables_as_json(tables | {"reports": [], "sessions": sessions})}
    return ExportedProgress(document, len(theirs) - len(sessions))


def import_progress(
    repository: Repository,
    data: bytes,
    name: str,
    person: str,
    rehearse: TrialRender,
    count: Callable[[Ledger], object],
) -> ImportedProgress:
    """The sessions become `person`'s, whose address may differ from one machine to another. It is all or nothing.

    `count` works out their progress for nobody, and raises if it cannot.
    """
    try:
        if len(data) > MAX_BYTES:
            raise too_large()
        document = read_json(data, name, _AGAIN)
        if not (isinstance(document, dict) and "sessions" in document):
            raise InvalidSource("holds no junior's progress", _AGAIN)
        with staged_export(document, _AGAIN, with_sessions=True) as staged, rejecting_bad_rows():
            with masked_ledger(staged) as masked:
                tables = all_rows(masked)
            check_rows(tables)
            for row in tables["sessions"]:
                record = json.loads(row["record"])
                if {row["stage"], record["stage"]} != {"done"}:
                    raise InvalidSource("holds a session that is not finished", _AGAIN)
                row |= {"person": person, "record": json.dumps(record | {"person": person})}
        with open_ledger(repository, write=True) as ledger, rejecting_bad_rows():
            merge = LedgerMerge(ledger, tables)
            merge.run()
            rehearse(ledger, merge.touched)
            count(ledger)
    except InvalidSource as unfit:
        raise Failure(f"{name} {unfit.fault}, so nothing was imported.", unfit.fix) from None
    return ImportedProgress(len(tables["sessions"]), merge.added["sessions"])
