"""The rows that may leave a ledger, whether it is exported or its file is imported."""

import json
from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from review_loop.findings.store import Released
from review_loop.ledger.database import Ledger
from review_loop.ledger.foreign import Unfit, staged_rows
from review_loop.ledger.migrations import MIGRATIONS
from review_loop.ledger.rows import OF_RUNS, Tables, references, rows_of
from review_loop.panel import store
from review_loop.panel.misses import released_misses
from review_loop.panel.reported import released_reports

_LEANS_ON = (
    "SELECT run, replay_of FROM reviews WHERE replay_of "
    "UNION SELECT run, carried_from FROM reads JOIN seats ON seat = number WHERE carried_from"
)


def shared_tables(ledger: Ledger, given: Released) -> Tables:
    """They refer to nothing outside themselves. There are no sessions, and nothing that `given` holds back (R11)."""
    runs, findings = _free_runs(ledger, given), {each.number for each in given.findings}
    tables = {table: rows_of(ledger, table, runs) for table in OF_RUNS}
    tables["findings"] = [row for row in tables["findings"] if row["number"] in findings]
    tables["rulings"] = [row for row in tables["rulings"] if row["finding"] in findings]
    missed = {each.number for each in released_misses(ledger, given, runs)}
    tables["misses"] = [row for row in tables["misses"] if row["number"] in missed]
    tables["seats"] = [row | {"relay": None} for row in tables["seats"]]  # A sub-agent's place in its conversation.
    # Each ledger works out for itself what became of a report.
    tables["reports"] = [x._asdict() | {"miss": None, "finding": None} for x in released_reports(ledger, given)]
    columns = [(table, name) for table in tables for name, to in references(ledger, table).items() if to == "texts"]
    keys = json.dumps(list({row[name] for table, name in columns for row in tables[table]}))
    texts = ledger.execute("SELECT * FROM texts WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key", (keys,))
    return tables | {"texts": list(map(dict, texts))}


def as_json(tables: Tables) -> dict[str, object]:
    files = [row | {"path": quote(row["path"])} for row in tables["changed_files"]]  # A path is any bytes.
    return {"ledger_version": len(MIGRATIONS), "tables": tables | {"changed_files": files}}


def staged_export(document: dict[str, Any], fix: str, *, with_sessions: bool = False) -> AbstractContextManager[Ledger]:
    version, tables = document.get("ledger_version"), document.get("tables")
    if type(version) is not int or not isinstance(tables, dict):
        raise Unfit("lacks the `tables` of a whole export, or an integer for `ledger_version`", fix)
    if not all(isinstance(rows, list) and all(isinstance(row, dict) for row in rows) for rows in tables.values()):
        raise Unfit("has a table that is not a list of rows", fix)
    for row in tables.get("changed_files", ()):
        if isinstance(row.get("path"), str):
            row["path"] = unquote_to_bytes(row["path"])
    return staged_rows(version, tables, with_sessions=with_sessions)


def with_earlier_runs(ledger: Ledger, runs: Collection[int]) -> set[int]:
    """These, and the runs that they replay or carry reading over from."""
    found, leaning = set(runs), ledger.execute(_LEANS_ON).fetchall()
    while more := {earlier for run, earlier in leaning if run in found} - found:
        found |= more
    return found


def _free_runs(ledger: Ledger, given: Released) -> set[int]:
    runs = {each.number for each in given.runs}
    if given.is_withheld:
        panel = store.verdicts(ledger).keys() & runs
        runs -= panel - {each.run for each in store.released_reviews(ledger, given, panel)}
    leaning = ledger.execute(_LEANS_ON).fetchall()
    while unsupported := {run for run, earlier in leaning if run in runs and earlier not in runs}:
        runs -= unsupported
    return runs
