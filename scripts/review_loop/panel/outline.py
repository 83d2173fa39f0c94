"""A review without its patches, prompts and route: all that its figures need, and quick to read."""

import json
from collections import defaultdict

from review_loop.findings.model import Finding, Run, Severity
from review_loop.findings.store import Origin
from review_loop.ledger.database import Ledger
from review_loop.models.model import Choice, Stop
from review_loop.panel.model import (
    Budget,
    Dossier,
    Fate,
    Outcome,
    Piece,
    Prompt,
    Raw,
    Read,
    Review,
    RouteShown,
    Seat,
    Spent,
    Taught,
    Unshown,
)
from review_loop.panel.store import HAD_TOOLS

_OF_RUN = "seat IN (SELECT number FROM seats WHERE run = ?)"
_HEAD = (
    "SELECT branch, level, seconds, replay_of, json_extract(text, '$.lessons', '$.unshown') "
    "FROM reviews JOIN texts ON key = dossier WHERE run = ?"
)
_NO_PROMPT, _NO_ROUTE = Prompt("", ""), RouteShown("", "", {})


def outline(ledger: Ledger, run: Run) -> Review | None:
    """None for a run that the panel did not make. Ask `store.is_held` before showing anything of it."""
    head = ledger.execute(_HEAD, (run.number,)).fetchone()
    if head is None:
        return None
    branch, level, seconds, replay_of, told = head
    lessons, unshown = json.loads(told)
    taught = tuple(Taught(each["id"], each["is_active"], (), "") for each in lessons)
    dossier = Dossier("", _NO_ROUTE, (), "", taught, (), tuple(Unshown(**each) for each in unshown))
    origin = Origin(run.change_key, run.head_name, run.base, run.head, run.policy)
    seats, raws = _seats(ledger, run.number), _raws(ledger, run.number)
    reads = tuple(map(Read._make, ledger.execute(f"SELECT * FROM reads WHERE {_OF_RUN}", (run.number,))))
    pieces, spent = _pieces(ledger, run.number), _spent(ledger, run.number)
    each_spent = tuple(spent[seat.number] for seat in seats)
    return Review(
        run.number, origin, branch, level, dossier, pieces, Budget(), seats, reads, raws, each_spent, seconds, replay_of
    )


def _pieces(ledger: Ledger, run: int) -> tuple[Piece, ...]:
    columns = 'number, path, added, removed, start, "end", key, is_generated, is_sensitive'
    rows = ledger.execute(f"SELECT {columns} FROM pieces WHERE run = ? ORDER BY number", (run,))
    return tuple(
        Piece(number, path, "", tuple(json.loads(added)), tuple(json.loads(removed)), *rest)
        for number, path, added, removed, *rest in rows
    )


def _seats(ledger: Ledger, run: int) -> tuple[Seat, ...]:
    columns = "number, name, role, backend, model, effort, family, is_small, takes_generated, version, signature, stop"
    rows = ledger.execute(f"SELECT {columns}, note, {HAD_TOOLS} FROM seats WHERE run = ? ORDER BY number", (run,))
    return tuple(
        Seat._make((*x[:3], Choice(*x[3:6]), *x[6:9], _NO_PROMPT, *x[9:11], x[11] and Stop(x[11]), x[12], bool(x[13])))
        for x in rows
    )


def _raws(ledger: Ledger, run: int) -> tuple[Raw, ...]:
    raws = []
    for row in map(dict, ledger.execute(f"SELECT * FROM raws WHERE {_OF_RUN} ORDER BY number", (run,))):
        said = json.loads(row["finding"])
        said |= {"severity": Severity(said["severity"]), "lessons": tuple(said.get("lessons", ()))}
        row |= {"finding": Finding(**said), "earlier": tuple(json.loads(row["earlier"]))}
        row |= {"fate": Fate(row["fate"]), "outcome": row["outcome"] and Outcome(row["outcome"])}
        raws.append(Raw(**row))
    return tuple(raws)


def _spent(ledger: Ledger, run: int) -> defaultdict[int, Spent]:
    sums = ", ".join(f"IIF(COUNT({x}) = COUNT(*), SUM({x}), NULL)" for x in Spent._fields[1:])
    rows = ledger.execute(f"SELECT seat, COUNT(*), {sums} FROM turns WHERE {_OF_RUN} GROUP BY seat", (run,))
    return defaultdict(Spent, {seat: Spent(*spent) for seat, *spent in rows})
