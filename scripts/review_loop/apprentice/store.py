"""Sessions in the ledger. The open one was last started or taken up in this working tree, or else in any."""

import json
from dataclasses import replace

from review_loop.apprentice.model import Session
from review_loop.change.frozen import Frozen
from review_loop.errors import Failure
from review_loop.ledger.database import Ledger, insert, update
from review_loop.ledger.worktrees import note_opened, session_here, sessions_in_use
from review_loop.masking import mask_stored
from review_loop.records import built, plain


def add_session(ledger: Ledger, session: Session, frozen: Frozen) -> Session:
    change = json.dumps(plain(frozen))
    row = {"person": session.person, "change_key": session.change_key, "stage": session.stage}
    session = replace(session, number=insert(ledger, "sessions", turn=0, change=change, record="", **row))
    take_up(ledger, session)
    return save(ledger, session)


def take_up(ledger: Ledger, session: Session) -> None:
    ledger.execute("UPDATE sessions SET turn = (SELECT max(turn) + 1 FROM sessions) WHERE number = ?", [session.number])
    note_opened(ledger, "sessions", session.number)


def save(ledger: Ledger, session: Session) -> Session:
    """It gives the session as it is stored, with its secrets masked."""
    record = mask_stored(json.dumps(plain(session)))
    update(ledger, "sessions", session.number, stage=session.stage, record=record)
    return built(Session, json.loads(record))


def open_session(ledger: Ledger) -> Session:
    row = ledger.execute("SELECT record FROM sessions WHERE number = ?", [session_here(ledger)]).fetchone()
    if row is None:
        raise Failure(
            "no apprentice session is open here.", "run `review-loop apprentice start`, or `apprentice drill`"
        )
    return built(Session, json.loads(row["record"]))


def open_sessions(ledger: Ledger) -> list[Session]:
    """Of every working tree."""
    query = "SELECT record FROM sessions WHERE number = ?"
    return [built(Session, json.loads(ledger.execute(query, [each]).fetchone()[0])) for each in sessions_in_use(ledger)]


def sessions_of(ledger: Ledger, person: str) -> list[Session]:
    rows = ledger.execute("SELECT record FROM sessions WHERE person = ? ORDER BY number", [person])
    sessions = [built(Session, json.loads(row["record"])) for row in rows]
    return sorted(sessions, key=lambda each: each.started)  # An import numbers old ones last.


def frozen_of(ledger: Ledger, session: Session) -> Frozen:
    row = ledger.execute("SELECT change FROM sessions WHERE number = ?", [session.number]).fetchone()
    return built(Frozen, json.loads(row["change"]))
