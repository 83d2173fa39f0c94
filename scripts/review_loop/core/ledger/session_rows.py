"""What a merge needs to know about an apprentice session's stored JSON. `apprentice/session.py` defines its fields."""

import json
from collections.abc import Mapping, Sequence

from review_loop.core.ledger.file import Ledger
from review_loop.core.ledger.rows import update_row

_STAGES = ("reading", "judging", "done")


def identity_of(record: str) -> tuple[str, ...]:
    """Return what identifies a session in any ledger."""
    session = json.loads(record)
    return session["person"], session["started"], session["change_key"]


def progress_of(record: str) -> tuple[int, ...]:
    """Return a sort key that is greater for the copy of a session that got further."""
    session = json.loads(record)
    items = session["items"]
    return (
        _STAGES.index(session["stage"]),
        sum(item["judgement"] is not None for item in items),
        sum(item["is_caught"] is not None for item in items),
        len(items),
        len(session["comments"]),
        len(session["hints"]),
    )


def renumbered(record: str, number: int, findings: Mapping[int, int]) -> str:
    session = json.loads(record)
    items = [item | {"recorded": findings.get(item["recorded"])} for item in session["items"]]
    return json.dumps(session | {"number": number, "items": items})


def place_in_turn(ledger: Ledger, new: Sequence[int], *, may_open: bool) -> None:
    """Give newly merged sessions their `turn`, the order in which sessions were opened. The last is the open one.

    They go before ours, unless `may_open` is set and their open session is the only unfinished one or started later.
    """
    if not new:
        return
    records = dict(ledger.execute("SELECT number, record FROM sessions ORDER BY turn").fetchall())
    old = [number for number in records if number not in new]

    def priority(number: int) -> tuple[bool, str]:
        session = json.loads(records[number])
        return session["stage"] != "done", session["started"]

    is_theirs_open = may_open and old and priority(new[-1]) > priority(old[-1])
    for turn, number in enumerate([*old, *new] if is_theirs_open else [*new, *old], 1):
        update_row(ledger, "sessions", number, {"turn": turn})
