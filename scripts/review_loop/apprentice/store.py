"""Sessions in the ledger.

A session keeps its change as text: the merge base, and the new text of each changed file. So it outlives a rebase,
needs no writable `.git`, and a drill is just a change that no commit has.
"""

import json

from msgspec import convert, to_builtins
from msgspec.structs import replace

from review_loop.apprentice.session import ApprenticeSession
from review_loop.core.change.frozen import FrozenChange
from review_loop.core.findings.open_session import open_session_row
from review_loop.core.ledger.database import Ledger, insert, update
from review_loop.core.ledger.worktrees import note_opened, sessions_in_use
from review_loop.core.masking import mask_stored


def add_session(ledger: Ledger, session: ApprenticeSession, frozen: FrozenChange) -> ApprenticeSession:
    row = {"person": session.person, "change_key": session.change_key, "stage": session.stage}
    number = insert(ledger, "sessions", turn=0, change=json.dumps(to_builtins(frozen)), record="", **row)
    make_current(ledger, number)
    return save_session(ledger, replace(session, number=number))


def make_current(ledger: Ledger, number: int) -> None:
    ledger.execute("UPDATE sessions SET turn = (SELECT max(turn) + 1 FROM sessions) WHERE number = ?", [number])
    note_opened(ledger, "sessions", number)


def save_session(ledger: Ledger, session: ApprenticeSession) -> ApprenticeSession:
    """Return the session as it was stored, with its secrets masked."""
    record = mask_stored(json.dumps(to_builtins(session)))
    update(ledger, "sessions", session.number, stage=session.stage, record=record)
    return decode_session(record)


def decode_session(record: str) -> ApprenticeSession:
    return convert(json.loads(record), ApprenticeSession)


def current_session(ledger: Ledger) -> ApprenticeSession:
    return decode_session(open_session_row(ledger)["record"])


def open_sessions(ledger: Ledger) -> list[ApprenticeSession]:
    query = "SELECT record FROM sessions WHERE number = ?"
    return [decode_session(ledger.execute(query, [number]).fetchone()[0]) for number in sessions_in_use(ledger)]


def sessions_of(ledger: Ledger, person: str) -> list[ApprenticeSession]:
    """Return the sessions oldest first. Sort by time, since imported sessions get the highest numbers."""
    rows = ledger.execute("SELECT record FROM sessions WHERE person = ? ORDER BY number", [person])
    return sorted((decode_session(row["record"]) for row in rows), key=lambda session: session.started)
