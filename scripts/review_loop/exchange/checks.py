"""What the rows of any ledger that review-loop wrote are like, beyond their types."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from review_loop.ledger.foreign import Unfit
from review_loop.ledger.rows import Tables
from review_loop.models.model import Stop
from review_loop.panel.model import Verdict

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00", re.ASCII)  # Times are compared as text.
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_SEAT = re.compile(r"\w[\w.-]*( of run \d+)?")  # It goes into a file's name, and into a command.


def check(tables: Tables) -> None:
    if fault := next(_faults(tables), None):
        raise Unfit(f"has {fault}")
    # It would stand as the last word, whatever anyone did here afterwards.
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    if (last := max((row.get("at", "") for rows in tables.values() for row in rows), default="")) > tomorrow:
        raise Unfit(f"has a row that is dated {last[:10]}, in the future", "check the clocks of both machines")


def _faults(tables: Tables) -> Iterator[str]:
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
    if not all(_SEAT.fullmatch(row["name"]) for row in tables["seats"]):
        yield "a seat with a name that review-loop does not give"
    if not all(row["stop"] in (None, *Stop) for row in tables["turns"]):
        yield "a turn with an unknown stop"
    run_of_seat = {row["number"]: row["run"] for row in tables["seats"]}
    run_of = {
        "validator": run_of_seat,
        "same_as": {row["number"]: run_of_seat[row["seat"]] for row in tables["raws"]},
        "recorded": {row["number"]: row["run"] for row in tables["findings"]},
    }
    for raw in tables["raws"]:
        if any(raw[x] is not None and run_of[x].get(raw[x]) != run_of_seat[raw["seat"]] for x in run_of):
            yield "a raw finding that refers to another run"
        if not all(type(each) is int for each in json.loads(raw["earlier"])):
            yield "a raw finding with a wrong `earlier`"
