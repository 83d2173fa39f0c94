"""Sessions in the ledger. The open one was last started or taken up in this working tree, or else in any."""

import json
from dataclasses import replace

from review_loop.apprentice.session import ApprenticeSession
from review_loop.core.change.frozen import FrozenChange
from review_loop.core.errors import Failure
from review_loop.core.ledger.database import Ledger, insert, update
from review_loop.core.ledger.worktrees import current_session_number, note_opened, sessions_in_use
from review_loop.core.masking import mask_stored
from review_loop.core.records import from_json, to_json


def add_session(ledger: Ledger, session: ApprenticeSession, frozen: FrozenChange) -> ApprenticeSession:
    change = json.dumps(to_json(frozen))
    row = {"person": session.person, "change_key": session.change_key, "stage": session.stage}
    session = replace(session, number=insert(ledger, "sessions", turn=0, change=change, record="", **row))
    take_up(ledger, session)
    return save(ledger, session)


def take_up(ledger: Ledger, session: ApprenticeSession) -> None:
    ledger.execute("UPDATE sessions SET turn = (SELECT max(turn) + 1 FROM sessions) WHERE number = ?", [session.number])
    note_opened(ledger, "sessions", session.number)


def save(ledger: Ledger, session: ApprenticeSession) -> ApprenticeSession:
    """It gives the session as it is stored, with its secrets masked."""
    record = mask_stored(json.dumps(to_json(session)))
    update(ledger, "sessions", session.number, stage=session.stage, record=record)
    return from_json(ApprenticeSession, json.loads(record))


def open_session(ledger: Ledger) -> ApprenticeSession:
    row = ledger.execute("SELECT record FROM sessions WHERE number = ?", [current_session_number(ledger)]).fetchone()
    if row is None:
        raise Failure(
            "no apprentice session is open here.", "run `review-loop apprentice start`, or `apprentice drill`"
        )
    return from_json(ApprenticeSession, json.loads(row["record"]))


def open_sessions(ledger: Ledger) -> list[ApprenticeSession]:
    """Of every working tree."""
    query = "SELECT record FROM sessions WHERE number = ?"
    return [
        from_json(ApprenticeSession, json.loads(ledger.execute(query, [each]).fetchone()[0]))
        for each in sessions_in_use(ledger)
    ]


def sessions_of(ledger: Ledger, person: str) -> list[ApprenticeSession]:
    rows = ledger.execute("SELECT record FROM sessions WHERE person = ? ORDER BY number", [person])
    sessions = [from_json(ApprenticeSession, json.loads(row["record"])) for row in rows]
    return sorted(sessions, key=lambda each: each.started)  # An import numbers old ones last.


def frozen_of(ledger: Ledger, session: ApprenticeSession) -> FrozenChange:
    row = ledger.execute("SELECT change FROM sessions WHERE number = ?", [session.number]).fetchone()
    return from_json(FrozenChange, json.loads(row["change"]))
