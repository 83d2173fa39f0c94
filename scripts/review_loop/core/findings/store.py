"""Findings in the ledger. They leave it by `released` alone, but for the apprentice's own state machine (R11)."""

import json
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.findings.finding import (
    AssessedFinding,
    Finding,
    LessonAnswer,
    RecordedFinding,
    Ruling,
    RulingKind,
    Run,
    RunSource,
    Standing,
)
from review_loop.core.findings.matching import is_title_of, pasted_originals
from review_loop.core.ledger.database import Ledger, insert, now
from review_loop.core.ledger.worktrees import note_opened, sessions_in_use
from review_loop.core.masking import mask_record
from review_loop.core.records import from_json, to_json

WITHHELD_REASON = "an apprentice is reviewing first, so findings are held back until they submit."
WITHHELD_FIX = (
    "they finish with `review-loop apprentice submit` in their worktree, where `apprentice status` shows the way"
)
_SHORTEST_COMMIT = 7  # Characters, in a note.


class RunOrigin(NamedTuple):
    """What a run reviewed."""

    change_key: str
    head_name: str
    base: str | None = None
    head: str | None = None
    policy: str | None = None

    @classmethod
    def of(cls, change: Change, key: str, policy: str) -> "RunOrigin":
        return cls(key, change.head_name, change.base.commit, change.head.commit, policy)


class ReleasedFindings(NamedTuple):
    runs: list[Run]
    findings: list[RecordedFinding]
    is_withheld: bool  # It says that someone has yet to submit, and nothing of whether there are findings.
    held_files: frozenset[str] = frozenset()  # A run that says anything of these is held back.


def record_run(
    ledger: Ledger, source: RunSource, reviewer: str, origin: RunOrigin, weighed: Sequence[AssessedFinding]
) -> int:
    """The same findings given twice are one run."""
    weighed = mask_record(list(weighed))  # As they are stored.
    runs, known = unguarded_findings(ledger)
    for run in runs:
        theirs = [AssessedFinding(x.finding, x.code, x.standing, x.answer) for x in known if x.run is run]
        if (run.source, run.reviewer, run.change_key, theirs) == (source, reviewer, origin.change_key, weighed):
            note_opened(ledger, "runs", run.number)
            return run.number
    number = open_run(ledger, source, reviewer, origin)
    for each in weighed:
        record_finding(ledger, number, each)
    return number


def open_run(ledger: Ledger, source: RunSource, reviewer: str, origin: RunOrigin) -> int:
    run = insert(ledger, "runs", at=now(), source=source, reviewer=reviewer, **origin._asdict())
    note_opened(ledger, "runs", run)
    return insert(ledger, "run_keys", run=run, key=os.urandom(16).hex(), is_imported=False)


def record_finding(ledger: Ledger, run: int, weighed: AssessedFinding) -> int:
    finding, code, standing, answer = weighed
    row = finding._asdict() | {"lessons": json.dumps(finding.lessons), "answer": answer and json.dumps(to_json(answer))}
    return insert(ledger, "findings", run=run, code=code, standing=standing, **row)


def record_ruling(
    ledger: Ledger, finding: int, kind: RulingKind, person: str, why: str, lesson: str | None = None
) -> None:
    """It is never dated before another on the finding, which may have come from a machine whose clock is ahead."""
    last = ledger.execute("SELECT MAX(at) FROM rulings WHERE finding = ?", (finding,)).fetchone()[0]
    insert(
        ledger, "rulings", finding=finding, at=max(now(), last or ""), kind=kind, person=person, why=why, lesson=lesson
    )


def record_ruling_once(
    ledger: Ledger, finding: int, kind: RulingKind, person: str, why: str, lesson: str | None
) -> None:
    """A command that is run again adds nothing to the ruling that stands."""
    query = "SELECT kind, person, why, lesson FROM rulings WHERE finding = ? ORDER BY at DESC, number DESC"
    if tuple(ledger.execute(query, (finding,)).fetchone() or ()) != mask_record((kind, person, why, lesson)):
        record_ruling(ledger, finding, kind, person, why, lesson)


def repeat_ruling(ledger: Ledger, earlier: Sequence[int], finding: int) -> None:
    """A finding that is carried into a later run keeps the last ruling that it had, with its date."""
    ledger.execute(
        "INSERT INTO rulings (finding, at, kind, person, why, lesson) SELECT ?, at, kind, person, why, lesson "
        "FROM rulings WHERE finding IN (SELECT value FROM json_each(?)) ORDER BY at DESC, number DESC LIMIT 1",
        (finding, json.dumps(earlier)),
    )


def pass_on_rulings(ledger: Ledger, heads: Collection[str | None]) -> None:
    """A ruling on a pasted finding counts for its twin. Only those on these commits are looked at."""
    wanted = {head[:_SHORTEST_COMMIT] for head in heads if head}
    runs = [
        run
        for run, head in ledger.execute("SELECT number, head FROM runs")
        if (head or "")[:_SHORTEST_COMMIT] in wanted
    ]
    pairs = pasted_originals([each for run in runs for each in unguarded_findings(ledger, run)[1]])
    owed = ((twin.number, ruling) for copy, twin in pairs for ruling in copy.rulings if ruling not in twin.rulings)
    for finding, ruling in dict.fromkeys(owed):
        insert(ledger, "rulings", finding=finding, **ruling._asdict())


def released_findings(ledger: Ledger) -> ReleasedFindings:
    """While any working tree's open session awaits its review, nothing: an old finding may give the game away.

    One that was put aside still holds back the runs on its files. A drill uses no finding, and holds none.
    """
    rows = ledger.execute("SELECT number, record FROM sessions")
    sessions = {row["number"]: json.loads(row["record"]) for row in rows}
    reading = {number: each for number, each in sessions.items() if each["stage"] == "reading" and not each["drill"]}
    waiting = reading.values()
    if reading and not sessions_in_use(ledger).isdisjoint(reading):
        return ReleasedFindings([], [], True)
    keys, files = {each["change_key"] for each in waiting}, {path for each in waiting for path in each["files"]}
    runs, findings = unguarded_findings(ledger)
    held = {run for run in runs if run.change_key in keys} | {x.run for x in findings if x.finding.path in files}
    runs, findings = [x for x in runs if x not in held], [x for x in findings if x.run not in held]
    return ReleasedFindings(runs, findings, bool(waiting), frozenset(files))


def team_findings(given: ReleasedFindings) -> ReleasedFindings:
    """What only a junior said is theirs, until someone rules on it. A pasted finding gives way to its twin."""
    spent = {copy.number for copy, twin in pasted_originals(given.findings) if set(copy.rulings) <= set(twin.rulings)}
    findings = [
        x for x in given.findings if x.number not in spent and (x.run.source is not RunSource.APPRENTICE or x.ruling)
    ]
    with_some = {each.run for each in findings}
    runs = [run for run in given.runs if run.source is RunSource.AGENT or run in with_some]
    return given._replace(runs=runs, findings=findings)


def find_released(ledger: Ledger, typed: str) -> RecordedFinding:
    given, number = released_findings(ledger), re.fullmatch(r"(?:[Ff]-?)?0*(\d{1,9})", typed.strip())
    for each in given.findings:
        if number and each.number == int(number[1]):
            return each
    if given.is_withheld:
        raise Failure(WITHHELD_REASON, WITHHELD_FIX)
    raise Failure(f"there is no finding {typed!r} in this ledger.", "see `review-loop findings list --all`")


def unguarded_findings(ledger: Ledger, only: int | None = None) -> tuple[list[Run], list[RecordedFinding]]:
    """Of every run, or of `only` that one. Runs and rulings go by time, since an import numbers old ones last."""
    bounds = (only or 0, only or inf)
    rows = ledger.execute("SELECT * FROM runs WHERE number BETWEEN ? AND ? ORDER BY at, number", bounds)
    runs = {row["number"]: from_json(Run, dict(row)) for row in rows}
    rulings = defaultdict(list)
    of_them = "finding IN (SELECT number FROM findings WHERE run BETWEEN ? AND ?)"
    for row in ledger.execute(f"SELECT * FROM rulings WHERE {of_them} ORDER BY at, number", bounds):
        rulings[row["finding"]].append(
            Ruling(RulingKind(row["kind"]), row["person"], row["why"], row["lesson"], row["at"])
        )
    rows = ledger.execute("SELECT * FROM findings WHERE run BETWEEN ? AND ? ORDER BY number", bounds)
    return list(runs.values()), [_recorded(row, runs[row["run"]], rulings[row["number"]]) for row in rows]


def _recorded(row: sqlite3.Row, run: Run, rulings: list[Ruling]) -> RecordedFinding:
    finding = from_json(
        Finding, {name: row[name] for name in Finding._fields} | {"lessons": json.loads(row["lessons"])}
    )
    answer = from_json(LessonAnswer, json.loads(row["answer"])) if row["answer"] else None
    return RecordedFinding(row["number"], run, finding, row["code"], Standing(row["standing"]), answer, tuple(rulings))


def record_pasted(ledger: Ledger, weighed: AssessedFinding, commit: str | None) -> int:
    """Its number. If the note was written from this very ledger, that of the finding that it tells of."""
    weighed = mask_record(weighed)
    there = (each for each in unguarded_findings(ledger)[1] if each.finding.where == weighed.finding.where)
    if not (same := [each for each in there if is_title_of(weighed.finding.title, each)]):
        run = record_run(
            ledger, RunSource.PASTED, "a note or comment", RunOrigin("", commit or "a change", head=commit), [weighed]
        )
        same = [each for each in unguarded_findings(ledger)[1] if each.run.number == run]
    return max(same, key=lambda x: (x.run.source is not RunSource.PASTED, x.run.at, x.number)).number
