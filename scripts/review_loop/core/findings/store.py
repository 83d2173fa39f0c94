"""Findings and rulings in the ledger.

Code that shows findings must get them from `released_findings`, which withholds any that a junior may not see (R11).
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from msgspec import convert
from msgspec.structs import asdict

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.findings import finding as records
from review_loop.core.findings.finding import AssessedFinding, RecordedFinding, RulingKind, Run, RunSource
from review_loop.core.findings.matching import is_copy_of, pasted_originals
from review_loop.core.ledger.database import Ledger, insert, now
from review_loop.core.ledger.worktrees import note_opened, sessions_in_use
from review_loop.core.masking import mask_record

WITHHELD_REASON = "an apprentice is reviewing first, so findings are held back until they submit."
WITHHELD_FIX = (
    "they finish with `review-loop apprentice submit` in their worktree, where `apprentice status` shows the way"
)
_SHORT_COMMIT_LENGTH = 7  # The fewest characters of a commit that a junior's note gives.


class RunOrigin(NamedTuple):
    """What a run reviewed. `base`, `head` and `policy` are commits."""

    change_key: str
    head_name: str
    base: str | None = None
    head: str | None = None
    policy: str | None = None

    @classmethod
    def of(cls, change: Change, key: str, policy: str) -> "RunOrigin":
        return cls(key, change.head_name, base=change.base.commit, head=change.head.commit, policy=policy)


class ReleasedFindings(NamedTuple):
    runs: list[Run]
    findings: list[RecordedFinding]
    is_withheld: bool  # A junior has yet to submit. This does not reveal whether there are findings.
    held_files: frozenset[str] = frozenset()  # A run that mentions any of these is withheld.


def record_run(
    ledger: Ledger, source: RunSource, reviewer: str, origin: RunOrigin, findings: Sequence[AssessedFinding]
) -> int:
    """Store a run and return its number. Identical findings submitted again reuse the earlier run."""
    findings = mask_record(list(findings))  # So that they compare equal to stored ones.
    runs, stored = unguarded_findings(ledger)
    for run in runs:
        of_run = [AssessedFinding(old.finding, old.code, old.standing, old.answer) for old in stored if old.run is run]
        if (run.source, run.reviewer, run.change_key, of_run) == (source, reviewer, origin.change_key, findings):
            note_opened(ledger, "runs", run.number)
            return run.number
    number = open_run(ledger, source, reviewer, origin)
    for assessed in findings:
        record_finding(ledger, number, assessed)
    return number


def open_run(ledger: Ledger, source: RunSource, reviewer: str, origin: RunOrigin) -> int:
    run = insert(ledger, "runs", at=now(), source=source, reviewer=reviewer, **origin._asdict())
    note_opened(ledger, "runs", run)
    return insert(ledger, "run_keys", run=run, key=os.urandom(16).hex(), is_imported=False)


def record_finding(ledger: Ledger, run: int, assessed: AssessedFinding) -> int:
    row = asdict(assessed.finding) | {"lessons": json.dumps(assessed.finding.lessons)}
    answer = assessed.answer and json.dumps(asdict(assessed.answer))
    return insert(ledger, "findings", run=run, code=assessed.code, standing=assessed.standing, **row, answer=answer)


def record_pasted(ledger: Ledger, pasted: AssessedFinding, commit: str | None) -> int:
    """Store a pasted finding and return its number, or the original's number if this ledger has the original."""
    pasted = mask_record(pasted)
    if not (same := [old for old in unguarded_findings(ledger)[1] if is_copy_of(pasted.finding, old.finding)]):
        origin = RunOrigin("", commit or "a change", head=commit)
        run = record_run(ledger, RunSource.PASTED, "a note or comment", origin, [pasted])
        same = unguarded_findings(ledger, run)[1]
    return max(same, key=lambda old: (old.run.source is not RunSource.PASTED, old.run.at, old.number)).number


def record_ruling(ledger: Ledger, finding: int, kind: RulingKind, person: str, why: str, lesson: str | None) -> None:
    """Store a ruling, dated no earlier than the last one, which may come from a machine whose clock is ahead."""
    last = ledger.execute("SELECT MAX(at) FROM rulings WHERE finding = ?", (finding,)).fetchone()[0]
    at = max(now(), last or "")
    insert(ledger, "rulings", finding=finding, at=at, kind=kind, person=person, why=why, lesson=lesson)


def record_ruling_once(
    ledger: Ledger, finding: int, kind: RulingKind, person: str, why: str, lesson: str | None
) -> None:
    """Store a ruling unless it equals the current ruling, as when a command is run twice."""
    query = "SELECT kind, person, why, lesson FROM rulings WHERE finding = ? ORDER BY at DESC, number DESC"
    if tuple(ledger.execute(query, (finding,)).fetchone() or ()) != mask_record((kind, person, why, lesson)):
        record_ruling(ledger, finding, kind, person, why, lesson)


def repeat_ruling(ledger: Ledger, earlier: Sequence[int], finding: int) -> None:
    """Copy the latest ruling on any of the `earlier` findings, with its date, to `finding`."""
    ledger.execute(
        "INSERT INTO rulings (finding, at, kind, person, why, lesson) SELECT ?, at, kind, person, why, lesson "
        "FROM rulings WHERE finding IN (SELECT value FROM json_each(?)) ORDER BY at DESC, number DESC LIMIT 1",
        (finding, json.dumps(earlier)),
    )


def pass_on_rulings(ledger: Ledger, heads: Collection[str | None]) -> None:
    """Copy each ruling on a pasted finding to its original, for the runs on these commits."""
    commits = {head[:_SHORT_COMMIT_LENGTH] for head in heads if head}
    rows = ledger.execute("SELECT number, head FROM runs").fetchall()
    runs = [number for number, head in rows if (head or "")[:_SHORT_COMMIT_LENGTH] in commits]
    pairs = pasted_originals([recorded for run in runs for recorded in unguarded_findings(ledger, run)[1]])
    missing = ((original.number, x) for copy, original in pairs for x in copy.rulings if x not in original.rulings)
    for finding, ruling in dict.fromkeys(missing):
        insert(ledger, "rulings", finding=finding, **asdict(ruling))


def released_findings(ledger: Ledger) -> ReleasedFindings:
    """Return the runs and findings that may be shown.

    While any working tree's open session awaits the junior's review, nothing is shown: even an old finding could give
    the answer away. A session that was put aside withholds the runs on its files. A drill withholds nothing.
    """
    sessions = {number: json.loads(record) for number, record in ledger.execute("SELECT number, record FROM sessions")}
    waiting = {number: x for number, x in sessions.items() if x["stage"] == "reading" and not x["drill"]}
    if waiting and not sessions_in_use(ledger).isdisjoint(waiting):
        return ReleasedFindings([], [], is_withheld=True)
    keys = {session["change_key"] for session in waiting.values()}
    files = frozenset(path for session in waiting.values() for path in session["files"])
    runs, findings = unguarded_findings(ledger)
    withheld = {run for run in runs if run.change_key in keys} | {x.run for x in findings if x.finding.path in files}
    runs, findings = [run for run in runs if run not in withheld], [x for x in findings if x.run not in withheld]
    return ReleasedFindings(runs, findings, is_withheld=bool(waiting), held_files=files)


def team_findings(released: ReleasedFindings) -> ReleasedFindings:
    """Drop a junior's findings that have no ruling yet, and pasted findings whose original is in this ledger."""
    pairs = pasted_originals(released.findings)
    redundant = {copy.number for copy, original in pairs if set(copy.rulings) <= set(original.rulings)}
    public = (found for found in released.findings if found.run.source is not RunSource.APPRENTICE or found.ruling)
    findings = [recorded for recorded in public if recorded.number not in redundant]
    with_findings = {recorded.run for recorded in findings}
    runs = [run for run in released.runs if run.source is RunSource.AGENT or run in with_findings]
    return released._replace(runs=runs, findings=findings)


def find_released(ledger: Ledger, finding_id: str) -> RecordedFinding:
    released, number = released_findings(ledger), re.fullmatch(r"(?:[Ff]-?)?0*(\d{1,9})", finding_id.strip())
    for recorded in released.findings:
        if number and recorded.number == int(number[1]):
            return recorded
    if released.is_withheld:
        raise Failure(WITHHELD_REASON, WITHHELD_FIX)
    raise Failure(f"there is no finding {finding_id!r} in this ledger.", "see `review-loop findings list --all`")


def unguarded_findings(ledger: Ledger, run: int | None = None) -> tuple[list[Run], list[RecordedFinding]]:
    """Return all runs, or one, and their findings, withheld or not. Ordered by time, since imports renumber runs."""
    bounds = (run or 0, run or inf)
    rows = ledger.execute("SELECT * FROM runs WHERE number BETWEEN ? AND ? ORDER BY at, number", bounds)
    runs = {row["number"]: convert(dict(row), Run) for row in rows}
    rulings = defaultdict(list)
    in_bounds = "finding IN (SELECT number FROM findings WHERE run BETWEEN ? AND ?)"
    for row in ledger.execute(f"SELECT * FROM rulings WHERE {in_bounds} ORDER BY at, number", bounds):
        rulings[row["finding"]].append(convert(dict(row), records.Ruling))
    findings = [
        RecordedFinding(
            number=row["number"],
            run=runs[row["run"]],
            finding=convert(dict(row, lessons=json.loads(row["lessons"])), records.Finding),
            code=row["code"],
            standing=records.Standing(row["standing"]),
            answer=convert(json.loads(row["answer"]), records.LessonAnswer) if row["answer"] else None,
            rulings=tuple(rulings[row["number"]]),
        )
        for row in ledger.execute("SELECT * FROM findings WHERE run BETWEEN ? AND ? ORDER BY number", bounds)
    ]
    return list(runs.values()), findings
