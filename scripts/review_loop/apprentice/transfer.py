"""`apprentice export` and `import`: moving finished sessions, with their runs and rulings, between clones."""

import json
from typing import Annotated, Any, BinaryIO

from msgspec import Meta, convert

from review_loop.apprentice.progress import measure_progress
from review_loop.apprentice.session import SessionStage
from review_loop.apprentice.store import decode_session, sessions_of
from review_loop.core.errors import Failure
from review_loop.core.findings.store import ReleasedFindings, unguarded_findings
from review_loop.core.git.repository import Repository
from review_loop.core.json_input import read_json
from review_loop.core.ledger.database import open_ledger
from review_loop.core.ledger.external import MAX_BYTES, InvalidSource, too_large
from review_loop.core.ledger.masked import masked_ledger
from review_loop.core.ledger.merge import LedgerMerge
from review_loop.core.ledger.rows import all_rows
from review_loop.core.output.document import Document, doc
from review_loop.core.output.report import Report
from review_loop.core.text import count
from review_loop.panel.ledger.report import trial_render
from review_loop.panel.transfer import tables as ledger_tables
from review_loop.panel.transfer.importing import rejecting_bad_rows

_FIX = "give the file that `review-loop apprentice export` printed"
_Tables = Annotated[dict[str, list[dict[str, Any]]], Meta(extra_json_schema={"required": ["sessions"]})]


class ProgressExportDocument(Document):
    """What `review-loop apprentice export` prints, and `apprentice import` reads."""

    SCHEMA = "apprentice-export"
    sessions: Annotated[int, Meta(ge=0)]
    ledger_version: int
    tables: Annotated[_Tables, doc("The ledger's rows: the finished sessions, and the runs on their changes.")]


class ProgressImportDocument(Document):
    """What `review-loop apprentice import` prints."""

    SCHEMA = "apprentice-import"
    person: str
    sessions: Annotated[int, Meta(ge=0)]
    added: Annotated[int, Meta(ge=0), doc("The sessions that were new here, or further on.")]


def export_progress(repository: Repository, person: str) -> Report:
    """Omit unfinished sessions, which hold answers, and findings on their files, which may be decoys (R11)."""
    with open_ledger(repository) as ledger, masked_ledger(ledger) as masked:
        rows = [dict(row) for row in masked.execute("SELECT * FROM sessions ORDER BY number")]
        sessions = [decode_session(row["record"]) for row in rows]
        reading = [session for session in sessions if session.stage is SessionStage.READING and not session.drill]
        held_keys = {session.change_key for session in reading}
        held_files = frozenset(path for session in reading for path in session.files)
        own = [(row, session) for row, session in zip(rows, sessions, strict=True) if row["person"] == person]
        unrelated = [row for row, session in own if session.drill or held_files.isdisjoint(session.files)]
        done = [row for row in unrelated if row["stage"] == SessionStage.DONE]
        runs, findings = unguarded_findings(masked)
        keys = {row["change_key"] for row in done}
        wanted = ledger_tables.with_earlier_runs(masked, {run.number for run in runs if run.change_key in keys})
        wanted -= {run.number for run in runs if run.change_key in held_keys}
        wanted -= {recorded.run.number for recorded in findings if recorded.finding.path in held_files}
        runs = [run for run in runs if run.number in wanted]
        findings = [recorded for recorded in findings if recorded.run.number in wanted]
        tables = ledger_tables.shared_tables(masked, ReleasedFindings(runs, findings, bool(reading), held_files))
    exported = ledger_tables.tables_as_json(tables | {"reports": [], "sessions": done})
    warnings = [] if own else [f"{person} has no session in this clone."]
    if left_out := len(own) - len(done):
        warnings.append(f"{count(left_out, 'session')} left out: unfinished, or on the files of an unfinished review.")
    return Report("", [], [], "", convert({"sessions": len(done), **exported}, ProgressExportDocument), warnings)


def import_progress(repository: Repository, file: BinaryIO, person: str) -> Report:
    """Import all of the file or nothing. The sessions become `person`'s, whose address may differ between machines."""
    name = getattr(file, "name", "the input")
    try:
        if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large()
        document = read_json(data, name, _FIX)
        if not (isinstance(document, dict) and "sessions" in document):
            raise InvalidSource("holds no junior's progress", _FIX)
        with ledger_tables.staged_export(document, _FIX, with_sessions=True) as staged, rejecting_bad_rows():
            with masked_ledger(staged) as masked:
                tables = all_rows(masked)
            ledger_tables.check_rows(tables)
            for row in tables["sessions"]:
                record = json.loads(row["record"])
                if {row["stage"], record["stage"]} != {"done"}:
                    raise InvalidSource("holds a session that is not finished", _FIX)
                row |= {"person": person, "record": json.dumps(record | {"person": person})}
        with open_ledger(repository, write=True) as ledger, rejecting_bad_rows():
            merge = LedgerMerge(ledger, tables)
            merge.run()
            # Read the new rows once before committing, so that one that would break a later command fails here.
            trial_render(ledger, merge.touched)
            measure_progress(sessions_of(ledger, person), unguarded_findings(ledger)[1], None, "")
    except InvalidSource as invalid:
        raise Failure(f"{name} {invalid.fault}, so nothing was imported.", invalid.fix) from None
    total, added = len(tables["sessions"]), merge.added["sessions"]
    headline = f"Imported {count(total, 'session')} for {person}: {f'{added:,} new' if added else 'nothing new'}."
    imported = ProgressImportDocument(person, total, added)
    return Report(headline, [], [], "run `review-loop apprentice progress`.", imported)
