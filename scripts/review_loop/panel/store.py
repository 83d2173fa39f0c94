"""Reviews in the ledger. Code that shows a review to a person or a model must get it from `released_reviews` (R11).

The tables keep their released names: a member is a row of `seats`, a chunk of `pieces`, and the context is `dossier`.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from msgspec import convert, to_builtins
from msgspec.structs import asdict, astuple, replace

from review_loop.core.errors import Failure
from review_loop.core.findings.finding import Finding, Run, RunSource
from review_loop.core.findings.store import WITHHELD_FIX, WITHHELD_REASON, ReleasedFindings, RunOrigin, open_run
from review_loop.core.ledger.database import insert, load_text, now, store_text, update
from review_loop.core.ledger.file import Ledger
from review_loop.core.ledger.worktrees import runs_of_other_worktrees
from review_loop.core.lines import Lines
from review_loop.core.models.interface import ModelChoice, Reply, StopReason, TokenUsage
from review_loop.core.text import escape_surrogates
from review_loop.panel.answers import restates
from review_loop.panel.inputs.tools import ToolResult
from review_loop.panel.review import Budget, ChunkRead, Member, RawFinding, RawStatus, Review, Spending, Verdict

_OF_RUN = "seat IN (SELECT number FROM seats WHERE run = ?)"
_RECOVERED_NOTE = "it was recovered from an answer that could not be read"  # This note is stored, and is read back.
_NO_TOOLS = "(no tools)"
_HAD_TOOLS = f"NOT EXISTS (SELECT 1 FROM returns WHERE seat = seats.number AND tool = '{_NO_TOOLS}')"


def create(ledger: Ledger, review: Review, files: Mapping[str, str | None]) -> int:
    """Store a new run, and return its number. `files` has each changed file's new text, or None if it has none."""
    run = open_run(ledger, RunSource.AGENT, "panel", review.origin)
    row: dict[str, Any] = {"branch": review.branch, "level": review.level, "replay_of": review.replay_of}
    row |= {"budget": _json(review.budget), "dossier": store_text(ledger, _json(review.context))}
    insert(ledger, "reviews", run=run, verdict=Verdict.INCOMPLETE, seconds=0, **row)  # A killed run stays incomplete.
    for path, text in files.items():
        key = None if text is None else store_text(ledger, text)
        insert(ledger, "changed_files", run=run, path=os.fsencode(path), text=key)
    for chunk in review.chunks:
        row = {"text": store_text(ledger, chunk.text), "added": _json(chunk.added), "removed": _json(chunk.removed)}
        insert(ledger, "pieces", run=run, **to_builtins(chunk) | row)
    numbers = {}
    for member in review.members:
        row = to_builtins(member) | member.choice._asdict() | {"prompt": store_text(ledger, _json(member.prompt))}
        del row["number"], row["choice"], row["had_tools"], row["spending"]
        numbers[member.number] = insert(ledger, "seats", run=run, **row)
        if not member.had_tools:
            record_lack_of_tools(ledger, replace(member, number=numbers[member.number]))
    record_reads(ledger, (replace(read, member=numbers[read.member]) for read in review.reads))
    for raw in review.raw_findings:
        validator = None if raw.validator is None else numbers[raw.validator]
        insert(ledger, "raws", **_raw_row(replace(raw, member=numbers[raw.member], validator=validator)))
    return run


def load(ledger: Ledger, run: int) -> Review:
    if review := _load(ledger, run, with_texts=True):
        return review
    raise Failure(f"there is no run {run} of the panel in this ledger.", "see `review-loop ledger list`")


def load_outline(ledger: Ledger, run: Run) -> Review | None:
    """Load a panel's review, if any, without its long texts. Check `is_held_back` before showing any of it."""
    return _load(ledger, run.number, with_texts=False)


def _load(ledger: Ledger, run: int, *, with_texts: bool) -> Review | None:
    def rows(query: str) -> list[dict[str, Any]]:
        return list(map(dict, ledger.execute(query, (run,))))

    context = "text" if with_texts else "json_set(text, '$.route.document', json('{}'), '$.guidelines', json('[]'))"
    tables = "reviews JOIN runs ON run = number JOIN texts ON key = dossier"
    query = f"SELECT reviews.*, runs.*, {context} AS context FROM {tables} WHERE run = ?"
    if not (found := next(iter(rows(query)), None)):
        return None
    text = "(SELECT text FROM texts WHERE key = pieces.text)" if with_texts else "''"
    chunks = [
        row | {"text": row["patch"], "added": json.loads(row["added"]), "removed": json.loads(row["removed"])}
        for row in rows(f"SELECT *, {text} AS patch FROM pieces WHERE run = ? ORDER BY number")
    ]
    turns = defaultdict(list)
    for row in rows(f"SELECT seat, input, output, cached, cost, seconds FROM turns WHERE {_OF_RUN} ORDER BY number"):
        turns[row.pop("seat")].append(Spending(turns=1, **row))
    members = rows(f"SELECT *, {_HAD_TOOLS} AS had_tools FROM seats WHERE run = ? ORDER BY number")
    for row in members:
        row["choice"] = [row[name] for name in ModelChoice._fields]
        row["spending"] = asdict(Spending.total(turns[row["number"]]))
        row["prompt"] = json.loads(load_text(ledger, row["prompt"])) if with_texts else {"system": "", "closing": ""}
    fields = found | {
        "origin": [found[name] for name in RunOrigin._fields],
        "context": json.loads(found["context"]),
        "budget": json.loads(found["budget"]),
        "chunks": chunks,
        "members": members,
        "reads": rows(f"SELECT * FROM reads WHERE {_OF_RUN}"),
        "raw_findings": _raw_findings(ledger, _OF_RUN, run),
    }
    return convert(fields, Review, strict=False)  # SQLite has 0 and 1 for booleans.


def released_reviews(ledger: Ledger, released: ReleasedFindings, runs: Iterable[int]) -> Iterator[Review]:
    released_runs = {run.number for run in released.runs}
    reviews = (load(ledger, run) for run in runs if run in released_runs or not released.is_withheld)
    return (review for review in reviews if not is_held_back(review, released))


def released_review(ledger: Ledger, released: ReleasedFindings, run: int) -> Review:
    for review in released_reviews(ledger, released, [run]):
        return review
    raise Failure(WITHHELD_REASON, WITHHELD_FIX)


def is_held_back(review: Review, released: ReleasedFindings) -> bool:
    """Whether a released run must still be hidden: even a rejected raw finding says something about its file."""
    return any(raw.finding.path in released.held_files for raw in review.raw_findings)


def verdicts(ledger: Ledger) -> dict[int, Verdict]:
    """Return each run's stored verdict. A run that dropped a bug is not clean, though an older ledger may say so."""
    stored = {run: Verdict(verdict) for run, verdict in ledger.execute("SELECT run, verdict FROM reviews ORDER BY run")}
    query = "SELECT run, finding FROM raws JOIN seats ON seat = seats.number JOIN reviews USING (run)"
    dropped = ledger.execute(f"{query} WHERE fate = ? AND verdict = ?", (RawStatus.MISQUOTED, Verdict.CLEAN))
    return stored | {run: Verdict.COMMENTS for run, text in dropped if convert(json.loads(text), Finding).is_defect}


def outdated_runs(ledger: Ledger) -> set[int]:
    """Return the replays, and the runs that a later, finished one on the same change has replaced."""
    query = "SELECT run, change_key, verdict, replay_of FROM reviews JOIN runs ON run = number"
    outdated, finished_changes = set(), set()
    for run, change_key, verdict, replay_of in ledger.execute(f"{query} ORDER BY at DESC, run DESC"):
        if replay_of or change_key in finished_changes:
            outdated.add(run)
        elif verdict != Verdict.INCOMPLETE:
            finished_changes.add(change_key)
    return outdated


def latest_on(ledger: Ledger, branch: str) -> Review | None:
    """Return the last local review of this branch. Imported runs are skipped: their reading is never reused (R10)."""
    query = "SELECT run FROM reviews JOIN run_keys USING (run) WHERE branch = ? AND replay_of IS NULL"
    runs = {run for (run,) in ledger.execute(f"{query} AND NOT is_imported", (branch,))}
    if branch == "HEAD":  # Each working tree has a detached HEAD of its own.
        runs -= runs_of_other_worktrees(ledger).keys()
    return load(ledger, max(runs)) if runs else None


def latest_with(ledger: Ledger, path: str) -> int:
    """Return the last run that had this file, preferring this worktree's, or else the last run. Replays are skipped."""
    has_file = "EXISTS (SELECT 1 FROM pieces WHERE pieces.run = reviews.run AND path = ?) AS has_file"
    query = f"SELECT run, {has_file} FROM reviews JOIN runs ON run = number WHERE replay_of IS NULL"
    rows = ledger.execute(f"{query} ORDER BY has_file DESC, at DESC, run DESC", (path,)).fetchall()
    if not rows:
        raise Failure("the panel has reviewed nothing here.", "run `review-loop review`")
    others = runs_of_other_worktrees(ledger)
    return int(next((row for row in rows if row["has_file"] and row["run"] not in others), rows[0])["run"])


def finished_runs_of(ledger: Ledger, head: str) -> list[int]:
    """Return the finished runs on this commit, oldest first, without replays."""
    query = "SELECT run FROM reviews JOIN runs ON run = number WHERE head = ? AND verdict != ? AND replay_of IS NULL"
    return [run for (run,) in ledger.execute(f"{query} ORDER BY at, run", (head, Verdict.INCOMPLETE))]


def require_not_imported(ledger: Ledger, run: int) -> None:
    """Refuse to resume an imported run, whose rules (R1), prompts, back ends and budget cannot be trusted."""
    if ledger.execute("SELECT 1 FROM run_keys WHERE run = ? AND is_imported", (run,)).fetchone():
        fix = "resume it where it began and import it again, or run `review-loop review` on that change"
        raise Failure(f"run {run} was imported, so it cannot go on here.", fix)


def changed_files(ledger: Ledger, run: int) -> dict[str, str | None]:
    query = "SELECT path, texts.text FROM changed_files f LEFT JOIN texts ON key = f.text WHERE run = ?"
    return {os.fsdecode(path): text for path, text in ledger.execute(query, (run,))}


def record_reads(ledger: Ledger, reads: Iterable[ChunkRead]) -> None:
    ledger.executemany(
        "INSERT INTO reads VALUES (?, ?, ?, ?) "
        "ON CONFLICT (seat, piece) DO UPDATE SET is_answered = MAX(is_answered, excluded.is_answered)",
        map(astuple, reads),
    )


def record_findings(ledger: Ledger, member: Member, findings: Sequence[Finding], damaged: Sequence[Finding]) -> None:
    """Store a reviewer's findings. A partly readable bug or blocker is stored too, and replaced when it is restated."""
    stored = _raw_findings(ledger, "seat = ?", member.number)
    untouched = (raw for raw in stored if raw.status is RawStatus.NEW and raw.outcome is None)
    recovered = {raw.number: raw.finding for raw in untouched if raw.note == _RECOVERED_NOTE}
    known = {raw.finding for raw in stored if raw.number not in recovered}
    notes = {finding: _RECOVERED_NOTE for finding in damaged if finding.is_defect} | dict.fromkeys(findings, "")
    new = [finding for finding in dict.fromkeys([*findings, *damaged]) if finding in notes and finding not in known]
    # Match by title first, so that a nearby finding does not replace the wrong recovered finding.
    for needs_same_title in (True, False):
        for finding in list(new):
            restated = (number for number, old in recovered.items() if restates(finding, old))
            if number := next((x for x in restated if recovered[x].title == finding.title or not needs_same_title), 0):
                update(ledger, "raws", number, finding=_json(finding), note=notes[finding])
                del recovered[number]
                new.remove(finding)
    for finding in new:
        insert(ledger, "raws", **_raw_row(RawFinding(0, member.number, finding, note=notes[finding])))


def record_lack_of_tools(ledger: Ledger, member: Member) -> None:
    """Log, once, that the member had no tools. The entry goes in `returns`, which export and import preserve."""
    if ledger.execute(f"SELECT {_HAD_TOOLS} FROM seats WHERE number = ?", (member.number,)).fetchone()[0]:
        record_return(ledger, member, _NO_TOOLS, {}, ToolResult("It had no tools, so it could look nothing up."))


def record_turn(
    ledger: Ledger, member: Member, reply: Reply, cost: float | None = None, seconds: float = 0, estimate: int = 0
) -> None:
    """Log a model's reply. `estimate` is the input tokens, which the budget uses if the back end gives no count."""
    usage = reply.usage._asdict() if reply.usage else {}
    row = {"reason": reply.reason, "stop": reply.stop, "text": store_text(ledger, reply.text), **usage}
    insert(ledger, "turns", seat=member.number, at=now(), seconds=seconds, cost=cost, estimate=estimate, **row)


def record_return(ledger: Ledger, member: Member, tool: str, arguments: object, result: ToolResult) -> None:
    """Log something that a member was given: a tool's result, a message or a page."""
    row = {"tool": ascii(tool)[1:-1][:100], "arguments": json.dumps(arguments), "text": store_text(ledger, result.text)}
    insert(ledger, "returns", seat=member.number, at=now(), **row, **(result.shown._asdict() if result.shown else {}))


def record_stop(ledger: Ledger, member: Member, stop: StopReason | None, note: str = "") -> None:
    update(ledger, "seats", member.number, stop=stop, note=escape_surrogates(note))


def save_budget(ledger: Ledger, run: int, budget: Budget) -> None:
    update(ledger, "reviews", run, budget=_json(budget))


def save_raw(ledger: Ledger, raw: RawFinding) -> None:
    update(ledger, "raws", raw.number, **_raw_row(raw))


def usage_so_far(ledger: Ledger, review: Review) -> list[tuple[str | None, TokenUsage]]:
    """Return the model and the usage of each turn."""
    counts = "IFNULL(input, estimate), IFNULL(output, 0), IFNULL(cached, 0), IFNULL(cache_written, 0)"
    rows = ledger.execute(f"SELECT seat, {counts} FROM turns WHERE {_OF_RUN}", (review.run,))
    return [(review.member(number).choice.model, TokenUsage(*usage)) for number, *usage in rows]


def members_that_opened(ledger: Ledger, review: Review, lines: Lines) -> set[int]:
    query = f'SELECT seat FROM returns WHERE {_OF_RUN} AND path = ? AND start <= ? AND "end" >= ?'
    return {number for (number,) in ledger.execute(query, (review.run, lines.path, lines.end, lines.start))}


def log_rows(ledger: Ledger, review: Review, table: str) -> list[dict[str, Any]]:
    """Return the rows of `turns` or `returns`, each with its text and its member's name."""
    rows = ledger.execute(f"SELECT * FROM {table} WHERE {_OF_RUN} ORDER BY number", (review.run,)).fetchall()
    return [dict(row, seat=review.member(row["seat"]).name, text=load_text(ledger, row["text"])) for row in rows]


def _raw_findings(ledger: Ledger, condition: str, value: int) -> list[RawFinding]:
    rows = ledger.execute(f"SELECT * FROM raws WHERE {condition} ORDER BY number", (value,))
    decoded = [dict(row, finding=json.loads(row["finding"]), earlier=json.loads(row["earlier"])) for row in rows]
    return convert(decoded, list[RawFinding])


def _raw_row(raw: RawFinding) -> dict[str, Any]:
    row: dict[str, Any] = to_builtins(raw) | {"finding": _json(raw.finding), "earlier": _json(raw.earlier)}
    del row["number"]
    return row


def _json(value: object) -> str:
    return json.dumps(to_builtins(value))
