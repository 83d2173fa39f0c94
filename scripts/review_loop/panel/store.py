"""Reviews in the ledger. Whatever shows one to a person or a model takes it from `released_reviews` (R11).

A review without its patches, prompts and route: all that its figures need, and quick to read.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Run, RunSource, Severity
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON, ReleasedFindings, RunOrigin, open_run
from review_loop.core.ledger.database import Ledger, insert, load_text, now, store_text, update
from review_loop.core.ledger.worktrees import runs_of_other_worktrees
from review_loop.core.models.interface import ModelChoice, Reply, StopReason, TokenUsage
from review_loop.core.records import from_json, to_json
from review_loop.core.text import escape_surrogates
from review_loop.panel.answers import RECOVERED, restates
from review_loop.panel.review import (
    Budget,
    Chunk,
    ChunkRead,
    LessonText,
    Member,
    OmittedFile,
    Prompt,
    RawFinding,
    RawStatus,
    Review,
    ReviewContext,
    RouteSummary,
    Spending,
    ValidatorOutcome,
    Verdict,
    is_defect,
)

_OF_RUN = "seat IN (SELECT number FROM seats WHERE run = ?)"
_NO_TOOLS = "(no tools)"
HAD_TOOLS = f"NOT EXISTS (SELECT 1 FROM returns WHERE seat = seats.number AND tool = '{_NO_TOOLS}')"  # Of a seat's row.


def create(ledger: Ledger, review: Review, files: Mapping[str, str | None]) -> int:
    """`files` has the new text of each changed file, or None for one that is gone or is not text."""
    run = open_run(ledger, RunSource.AGENT, "panel", review.origin)
    insert(
        ledger,
        "reviews",
        run=run,
        branch=review.branch,
        level=review.level,
        verdict=Verdict.INCOMPLETE,  # So it stands if this process is killed.
        seconds=0,
        replay_of=review.replay_of,
        budget=_json(review.budget),
        dossier=store_text(ledger, _json(review.dossier)),
    )
    for path, text in files.items():
        key = None if text is None else store_text(ledger, text)
        insert(ledger, "changed_files", run=run, path=os.fsencode(path), text=key)
    for piece in review.pieces:
        row = {"text": store_text(ledger, piece.text), "added": _json(piece.added), "removed": _json(piece.removed)}
        insert(ledger, "pieces", run=run, **piece._asdict() | row)
    numbers = {}
    for seat in review.seats:
        row = seat._asdict() | seat.choice._asdict() | {"prompt": store_text(ledger, _json(seat.prompt))}
        del row["number"], row["choice"], row["had_tools"]
        numbers[seat.number] = insert(ledger, "seats", run=run, **row)
        if not seat.had_tools:
            record_lack_of_tools(ledger, seat._replace(number=numbers[seat.number]))
    record_reads(ledger, (each._replace(seat=numbers[each.seat]) for each in review.reads))
    for raw in review.raws:
        validator = None if raw.validator is None else numbers[raw.validator]
        insert(ledger, "raws", **_raw_row(raw._replace(seat=numbers[raw.seat], validator=validator)))
    return run


def load(ledger: Ledger, run: int) -> Review:
    head = ledger.execute("SELECT * FROM reviews JOIN runs ON run = number WHERE run = ?", (run,)).fetchone()
    if head is None:
        raise Failure(f"there is no run {run} of the panel in this ledger.", "see `review-loop ledger list`")

    def rows(query: str) -> list[dict[str, Any]]:
        return [dict(row) for row in ledger.execute(query, (run,))]

    pieces = rows(
        'SELECT number, path, texts.text, added, removed, start, "end", pieces.key, is_generated, is_sensitive '
        "FROM pieces JOIN texts ON texts.key = pieces.text WHERE run = ? ORDER BY number"
    )
    seat_rows = rows(f"SELECT *, {HAD_TOOLS} AS had_tools FROM seats WHERE run = ? ORDER BY number")
    seats = tuple(_seat(ledger, row) for row in seat_rows)
    raws = rows(f"SELECT * FROM raws WHERE {_OF_RUN} ORDER BY number")
    return Review(
        run=run,
        origin=RunOrigin(*(head[name] for name in RunOrigin._fields)),
        branch=head["branch"],
        level=head["level"],
        dossier=from_json(ReviewContext, json.loads(load_text(ledger, head["dossier"]))),
        pieces=tuple(map(_piece, pieces)),
        budget=from_json(Budget, json.loads(head["budget"])),
        seats=seats,
        reads=tuple(ChunkRead(**row) for row in rows(f"SELECT * FROM reads WHERE {_OF_RUN}")),
        raws=tuple(
            from_json(RawFinding, x | {key: json.loads(x[key]) for key in ("finding", "earlier")}) for x in raws
        ),
        spent=tuple(_spent(ledger, seat) for seat in seats),
        seconds=head["seconds"],
        replay_of=head["replay_of"],
    )


def released_reviews(ledger: Ledger, given: ReleasedFindings, runs: Iterable[int]) -> Iterator[Review]:
    free = {each.number for each in given.runs}
    for review in (load(ledger, run) for run in runs if run in free or not given.is_withheld):
        if not is_held_back(review, given):
            yield review


def is_held_back(review: Review, given: ReleasedFindings) -> bool:
    """Of a review whose run is in `given`. A raw finding tells of a file even if it did not hold."""
    return any(raw.finding.path in given.held_files for raw in review.raws)


def released_review(ledger: Ledger, given: ReleasedFindings, run: int) -> Review:
    for review in released_reviews(ledger, given, [run]):
        return review
    raise Failure(WITHHELD_REASON, WITHHELD_FIX)


def verdicts(ledger: Ledger) -> dict[int, Verdict]:
    """As stored, except that a run that dropped a bug is not clean, though an older ledger may say so."""
    stored = {run: Verdict(verdict) for run, verdict in ledger.execute("SELECT run, verdict FROM reviews ORDER BY run")}
    query = "SELECT run, finding FROM raws JOIN seats ON seat = seats.number JOIN reviews USING (run)"
    dropped = ledger.execute(f"{query} WHERE fate = ? AND verdict = ?", (RawStatus.MISQUOTED, Verdict.CLEAN))
    return stored | {run: Verdict.COMMENTS for run, said in dropped if is_defect(from_json(Finding, json.loads(said)))}


def outdated_runs(ledger: Ledger) -> set[int]:
    """Replays, and runs that a later, finished one on the same change has taken the place of."""
    rows = ledger.execute(
        "SELECT run, change_key, verdict, replay_of FROM reviews JOIN runs ON run = number ORDER BY at, run"
    ).fetchall()
    last = {
        x["change_key"]: at for at, x in enumerate(rows) if not x["replay_of"] and x["verdict"] != Verdict.INCOMPLETE
    }
    return {x["run"] for at, x in enumerate(rows) if x["replay_of"] or at < last.get(x["change_key"], 0)}


def latest_on(ledger: Ledger, branch: str) -> Review | None:
    """Of those made here. Another ledger's word that lines were read spares no reviewer from reading them (R10)."""
    query = "SELECT run FROM reviews JOIN run_keys USING (run) WHERE branch = ? AND replay_of IS NULL"
    runs = {row[0] for row in ledger.execute(f"{query} AND NOT is_imported", (branch,))}
    if branch == "HEAD":  # Each working tree has a detached HEAD of its own.
        runs -= runs_of_other_worktrees(ledger).keys()
    run = max(runs, default=None)
    return None if run is None else load(ledger, run)


def check_own(ledger: Ledger, run: int) -> None:
    """To go on with an imported run would be to take its rules (R1), prompts, back ends and budget on trust."""
    if ledger.execute("SELECT 1 FROM run_keys WHERE run = ? AND is_imported", (run,)).fetchone():
        fix = "resume it where it began and import it again, or run `review-loop review` on that change"
        raise Failure(f"run {run} was imported, so it cannot go on here.", fix)


def latest_with(ledger: Ledger, path: str) -> int:
    """The last run that had this file in its change, or else the last. A replay is only an experiment."""
    has_it = "EXISTS (SELECT 1 FROM pieces WHERE pieces.run = reviews.run AND path = ?)"
    query = "SELECT run FROM reviews JOIN runs ON run = number WHERE replay_of IS NULL"
    if row := ledger.execute(f"{query} ORDER BY {has_it} DESC, at DESC, run DESC LIMIT 1", (path,)).fetchone():
        return int(row[0])
    raise Failure("the panel has reviewed nothing here.", "run `review-loop review`")


def finished_runs_of(ledger: Ledger, head: str) -> list[int]:
    """Oldest first, and without replays."""
    query = "SELECT run FROM reviews JOIN runs ON run = number WHERE head = ? AND verdict != ? AND replay_of IS NULL"
    return [row[0] for row in ledger.execute(f"{query} ORDER BY at, run", (head, Verdict.INCOMPLETE))]


def changed_files(ledger: Ledger, run: int) -> dict[str, str | None]:
    query = "SELECT path, texts.text FROM changed_files f LEFT JOIN texts ON key = f.text WHERE run = ?"
    return {os.fsdecode(path): text for path, text in ledger.execute(query, (run,))}


def record_reads(ledger: Ledger, reads: Iterable[ChunkRead]) -> None:
    ledger.executemany(
        "INSERT INTO reads VALUES (?, ?, ?, ?) "
        "ON CONFLICT (seat, piece) DO UPDATE SET is_answered = MAX(is_answered, excluded.is_answered)",
        reads,
    )


def record_findings(ledger: Ledger, seat: Member, findings: Sequence[Finding], damaged: Sequence[Finding] = ()) -> None:
    """A damaged bug or blocker is recorded as far as it could be read, until the reviewer gives it again."""
    given, pending = set[Finding](), dict[int, Finding]()
    for row in ledger.execute("SELECT * FROM raws WHERE seat = ?", (seat.number,)).fetchall():
        finding = from_json(Finding, json.loads(row["finding"]))
        if (row["fate"], row["note"], row["outcome"]) == (RawStatus.NEW, RECOVERED, None):
            pending[row["number"]] = finding
        else:
            given.add(finding)
    notes = dict.fromkeys(filter(is_defect, damaged), RECOVERED) | dict.fromkeys(findings, "")
    new = [each for each in dict.fromkeys([*findings, *damaged]) if each in notes and each not in given]
    # Those with the same title pair off first, so that a neighbour does not take another's place.
    for is_titled_alike in (True, False):
        for finding in list(new):
            restated = (x for x, old in pending.items() if restates(finding, old))
            same = (x for x in restated if pending[x].title == finding.title or not is_titled_alike)
            if number := next(same, None):
                update(ledger, "raws", number, finding=_json(finding), note=notes[finding])
                del pending[number]
                new.remove(finding)
    for finding in new:
        insert(ledger, "raws", **_raw_row(RawFinding(0, seat.number, finding, note=notes[finding])))


def record_lack_of_tools(ledger: Ledger, seat: Member) -> None:
    """It goes in the log of what the seat was handed, which every export and import keeps."""
    if ledger.execute(f"SELECT {HAD_TOOLS} FROM seats WHERE number = ?", (seat.number,)).fetchone()[0]:
        record_return(ledger, seat, _NO_TOOLS, {}, "It had no tools, so it could look nothing up.")


def record_turn(
    ledger: Ledger, seat: Member, reply: Reply, cost: float | None = None, seconds: float = 0, estimate: int = 0
) -> None:
    """`estimate` is of the tokens that were sent. A budget goes by it where the back end gives no count."""
    usage = reply.usage._asdict() if reply.usage else dict.fromkeys(TokenUsage._fields)
    row = {"reason": reply.reason, "stop": reply.stop, "text": store_text(ledger, reply.text), **usage}
    insert(ledger, "turns", seat=seat.number, at=now(), seconds=seconds, cost=cost, estimate=estimate, **row)


def record_return(
    ledger: Ledger, seat: Member, tool: str, arguments: object, text: str, shown: tuple[str, int, int] | None = None
) -> None:
    place = dict(zip(("path", "start", "end"), shown or (), strict=False))
    row = {"tool": ascii(tool)[1:-1][:100], "arguments": json.dumps(arguments), "text": store_text(ledger, text)}
    insert(ledger, "returns", seat=seat.number, at=now(), **row, **place)


def record_stop(ledger: Ledger, seat: Member, stop: StopReason | None, note: str = "") -> None:
    update(ledger, "seats", seat.number, stop=stop, note=escape_surrogates(note))


def save_raw(ledger: Ledger, raw: RawFinding) -> None:
    update(ledger, "raws", raw.number, **_raw_row(raw))


def usage_so_far(ledger: Ledger, review: Review) -> list[tuple[str | None, TokenUsage]]:
    counts = "IFNULL(input, estimate), IFNULL(output, 0), IFNULL(cached, 0), IFNULL(cache_written, 0)"
    rows = ledger.execute(f"SELECT seat, {counts} FROM turns WHERE {_OF_RUN}", (review.run,))
    return [(review.seat(seat).choice.model, TokenUsage(*used)) for seat, *used in rows]


def opened_by_tools(ledger: Ledger, review: Review, path: str) -> list[tuple[int, int, int]]:
    """The seat, and the first and last line, of each part of this file that a tool returned."""
    query = f'SELECT seat, start, "end" FROM returns WHERE {_OF_RUN} AND path = ?'
    return [tuple(row) for row in ledger.execute(query, (review.run, path))]


def log_of(ledger: Ledger, review: Review) -> dict[str, list[dict[str, Any]]]:
    """Every reply of a model, and everything that it was handed."""

    def entries(table: str, columns: str) -> list[dict[str, Any]]:
        query = f"SELECT seat, at, {columns}, texts.text FROM {table} t JOIN texts ON key = t.text WHERE {_OF_RUN}"
        rows = ledger.execute(f"{query} ORDER BY number", (review.run,))
        return [dict(row) | {"seat": review.seat(row["seat"]).name} for row in rows]

    return {
        "turns": entries("turns", "seconds, input, output, cached, cache_written, cost, reason, stop"),
        "returns": [x | {"arguments": json.loads(x["arguments"])} for x in entries("returns", "tool, arguments")],
    }


def _json(value: object) -> str:
    return json.dumps(to_json(value))


def _raw_row(raw: RawFinding) -> dict[str, Any]:
    row = raw._asdict() | {"finding": _json(raw.finding), "earlier": _json(raw.earlier)}
    del row["number"]
    return row


def _piece(row: dict[str, Any]) -> Chunk:
    row |= {name: tuple(json.loads(row[name])) for name in ("added", "removed")}
    return Chunk(**row)


def _seat(ledger: Ledger, row: dict[str, Any]) -> Member:
    row["choice"] = {name: row[name] for name in ModelChoice._fields}
    row["prompt"] = json.loads(load_text(ledger, row["prompt"]))
    return from_json(Member, {name: row[name] for name in Member._fields})


def _spent(ledger: Ledger, seat: Member) -> Spending:
    sums = ", ".join(f"IIF(COUNT({x}) = COUNT(*), TOTAL({x}), NULL) AS {x}" for x in Spending._fields[1:])
    row = ledger.execute(f"SELECT COUNT(*) AS turns, {sums} FROM turns WHERE seat = ?", (seat.number,)).fetchone()
    return from_json(Spending, dict(row))


_OF_THE_RUN = "seat IN (SELECT number FROM seats WHERE run = ?)"
_HEAD = (
    "SELECT branch, level, seconds, replay_of, json_extract(text, '$.lessons', '$.unshown') "
    "FROM reviews JOIN texts ON key = dossier WHERE run = ?"
)
_NO_PROMPT, _NO_ROUTE = Prompt("", ""), RouteSummary("", "", {})


def load_outline(ledger: Ledger, run: Run) -> Review | None:
    """None for a run that the panel did not make. Ask `store.is_held` before showing anything of it."""
    head = ledger.execute(_HEAD, (run.number,)).fetchone()
    if head is None:
        return None
    branch, level, seconds, replay_of, told = head
    lessons, unshown = json.loads(told)
    taught = tuple(LessonText(each["id"], each["is_active"], (), "") for each in lessons)
    dossier = ReviewContext("", _NO_ROUTE, (), "", taught, (), tuple(OmittedFile(**each) for each in unshown))
    origin = RunOrigin(run.change_key, run.head_name, run.base, run.head, run.policy)
    seats, raws = _seats(ledger, run.number), _raws(ledger, run.number)
    reads = tuple(map(ChunkRead._make, ledger.execute(f"SELECT * FROM reads WHERE {_OF_THE_RUN}", (run.number,))))
    pieces, spent = _pieces(ledger, run.number), _spent_by_seat(ledger, run.number)
    each_spent = tuple(spent[seat.number] for seat in seats)
    return Review(
        run.number, origin, branch, level, dossier, pieces, Budget(), seats, reads, raws, each_spent, seconds, replay_of
    )


def _pieces(ledger: Ledger, run: int) -> tuple[Chunk, ...]:
    columns = 'number, path, added, removed, start, "end", key, is_generated, is_sensitive'
    rows = ledger.execute(f"SELECT {columns} FROM pieces WHERE run = ? ORDER BY number", (run,))
    return tuple(
        Chunk(number, path, "", tuple(json.loads(added)), tuple(json.loads(removed)), *rest)
        for number, path, added, removed, *rest in rows
    )


def _seats(ledger: Ledger, run: int) -> tuple[Member, ...]:
    columns = "number, name, role, backend, model, effort, family, is_small, takes_generated, version, signature, stop"
    rows = ledger.execute(f"SELECT {columns}, note, {HAD_TOOLS} FROM seats WHERE run = ? ORDER BY number", (run,))
    return tuple(
        Member._make(
            (
                *x[:3],
                ModelChoice(*x[3:6]),
                *x[6:9],
                _NO_PROMPT,
                *x[9:11],
                x[11] and StopReason(x[11]),
                x[12],
                bool(x[13]),
            )
        )
        for x in rows
    )


def _raws(ledger: Ledger, run: int) -> tuple[RawFinding, ...]:
    raws = []
    for row in map(dict, ledger.execute(f"SELECT * FROM raws WHERE {_OF_THE_RUN} ORDER BY number", (run,))):
        said = json.loads(row["finding"])
        said |= {"severity": Severity(said["severity"]), "lessons": tuple(said.get("lessons", ()))}
        row |= {"finding": Finding(**said), "earlier": tuple(json.loads(row["earlier"]))}
        row |= {"fate": RawStatus(row["fate"]), "outcome": row["outcome"] and ValidatorOutcome(row["outcome"])}
        raws.append(RawFinding(**row))
    return tuple(raws)


def _spent_by_seat(ledger: Ledger, run: int) -> defaultdict[int, Spending]:
    sums = ", ".join(f"IIF(COUNT({x}) = COUNT(*), SUM({x}), NULL)" for x in Spending._fields[1:])
    rows = ledger.execute(f"SELECT seat, COUNT(*), {sums} FROM turns WHERE {_OF_THE_RUN} GROUP BY seat", (run,))
    return defaultdict(Spending, {seat: Spending(*spent) for seat, *spent in rows})
