"""The rows that may leave a ledger, their form in an export, and the checks on rows that arrive."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from msgspec.structs import asdict

from review_loop.core.findings.store import ReleasedFindings
from review_loop.core.ledger.external import InvalidSource, staged_rows
from review_loop.core.ledger.file import Ledger
from review_loop.core.ledger.migrations import MIGRATIONS
from review_loop.core.ledger.rows import RUN_FILTERS, Tables, foreign_keys, rows_of
from review_loop.core.models.interface import StopReason
from review_loop.panel import store
from review_loop.panel.ledger.misses import released_misses, released_reports
from review_loop.panel.review import Verdict

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00", re.ASCII)  # Times are compared as text.
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_MEMBER_NAME = re.compile(r"\w[\w.-]*( of run \d+)?")  # It goes into a file's name, and into a command.
# Each run, with each earlier one that it replays or reuses reading from.
_DEPENDENCIES = (
    "SELECT run, replay_of FROM reviews WHERE replay_of "
    "UNION SELECT run, carried_from FROM reads JOIN seats ON seat = number WHERE carried_from"
)


def shared_tables(ledger: Ledger, released: ReleasedFindings) -> Tables:
    """Return rows that refer to nothing outside themselves, with no sessions and nothing that is withheld (R11)."""
    runs, findings = _exportable_runs(ledger, released), {recorded.number for recorded in released.findings}
    tables = {table: rows_of(ledger, table, runs) for table in RUN_FILTERS}
    tables["findings"] = [row for row in tables["findings"] if row["number"] in findings]
    tables["rulings"] = [row for row in tables["rulings"] if row["finding"] in findings]
    missed = {miss.number for miss in released_misses(ledger, released, runs)}
    tables["misses"] = [row for row in tables["misses"] if row["number"] in missed]
    tables["seats"] = [row | {"relay": None} for row in tables["seats"]]  # Drop each sub-agent's page position.
    # Each ledger works out for itself what became of a report.
    tables["reports"] = [asdict(x) | {"miss": None, "finding": None} for x in released_reports(ledger, released)]
    columns = [(table, name) for table in tables for name, to in foreign_keys(ledger, table).items() if to == "texts"]
    keys = json.dumps(list({row[name] for table, name in columns for row in tables[table]}))
    texts = ledger.execute("SELECT * FROM texts WHERE key IN (SELECT value FROM json_each(?)) ORDER BY key", (keys,))
    return tables | {"texts": list(map(dict, texts))}


def tables_as_json(tables: Tables) -> dict[str, Any]:
    files = [row | {"path": quote(row["path"])} for row in tables["changed_files"]]  # A path is any bytes.
    return {"ledger_version": len(MIGRATIONS), "tables": tables | {"changed_files": files}}


def staged_export(document: dict[str, Any], fix: str, *, with_sessions: bool = False) -> AbstractContextManager[Ledger]:
    version, tables = document.get("ledger_version"), document.get("tables")
    if type(version) is not int or not isinstance(tables, dict):
        raise InvalidSource("lacks the `tables` of a whole export, or an integer for `ledger_version`", fix)
    if not all(isinstance(rows, list) and all(isinstance(row, dict) for row in rows) for rows in tables.values()):
        raise InvalidSource("has a table that is not a list of rows", fix)
    for row in tables.get("changed_files", ()):
        if isinstance(row.get("path"), str):
            row["path"] = unquote_to_bytes(row["path"])
    return staged_rows(version, tables, with_sessions=with_sessions)


def with_earlier_runs(ledger: Ledger, runs: Collection[int]) -> set[int]:
    """Return these runs, and those that they replay or reuse reading from."""
    found, dependencies = set(runs), ledger.execute(_DEPENDENCIES).fetchall()
    while more := {earlier for run, earlier in dependencies if run in found} - found:
        found |= more
    return found


def _exportable_runs(ledger: Ledger, released: ReleasedFindings) -> set[int]:
    runs = {run.number for run in released.runs}
    if released.is_withheld:
        panel = store.verdicts(ledger).keys() & runs
        runs -= panel - {review.run for review in store.released_reviews(ledger, released, panel)}
    dependencies = ledger.execute(_DEPENDENCIES).fetchall()
    while unsupported := {run for run, earlier in dependencies if run in runs and earlier not in runs}:
        runs -= unsupported
    return runs


def check_rows(tables: Tables) -> None:
    """Raise InvalidSource unless the rows are like those that review-loop writes, beyond having the right types."""
    if problem := next(_problems(tables), None):
        raise InvalidSource(f"has {problem}")
    # Refuse future dates: such a ruling would outrank every ruling made here.
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    if (last := max((row.get("at", "") for rows in tables.values() for row in rows), default="")) > tomorrow:
        raise InvalidSource(f"has a row that is dated {last[:10]}, in the future", "check the clocks of both machines")


def _problems(tables: Tables) -> Iterator[str]:
    for table, rows in tables.items():
        if not all(_TIME.fullmatch(row["at"]) for row in rows if "at" in row):
            yield f"a row in `{table}` whose time is not like 2026-03-02T09:30:00+00:00"
    runs = {row["number"]: row for row in tables["runs"]}
    if runs.keys() != {row["run"] for row in tables["run_keys"]}:
        yield "a run with no key"
    for review in tables["reviews"]:
        commits = (runs[review["run"]][name] for name in ("base", "head", "policy"))
        if review["verdict"] not in list(Verdict) or not all(x is None or _COMMIT.fullmatch(x) for x in commits):
            yield f"a wrong verdict or commit in run {review['run']}"
    if not all(_MEMBER_NAME.fullmatch(row["name"]) for row in tables["seats"]):
        yield "a panel member with a name that review-loop does not give"
    if not all(row["stop"] in (None, *StopReason) for row in tables["turns"]):
        yield "a turn with an unknown stop"
    run_of_member = {row["number"]: row["run"] for row in tables["seats"]}
    run_of = {
        "validator": run_of_member,
        "same_as": {row["number"]: run_of_member[row["seat"]] for row in tables["raws"]},
        "recorded": {row["number"]: row["run"] for row in tables["findings"]},
    }
    for raw in tables["raws"]:
        if any(raw[name] is not None and run_of[name].get(raw[name]) != run_of_member[raw["seat"]] for name in run_of):
            yield "a raw finding that refers to another run"
        if not all(type(number) is int for number in json.loads(raw["earlier"])):
            yield "a raw finding with a wrong `earlier`"
