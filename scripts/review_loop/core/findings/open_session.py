"""The open apprentice session's row in the ledger, for commands outside the apprentice feature that act on it."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import convert

from review_loop.core.change.change import Change
from review_loop.core.change.frozen import FrozenChange, thaw
from review_loop.core.errors import Failure
from review_loop.core.findings.store import RunOrigin
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.ledger.database import Ledger, open_ledger
from review_loop.core.ledger.worktrees import current_session_number
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.policy import Policy, load_policy


def open_session_row(ledger: Ledger) -> Mapping[str, Any]:
    """Return the session that was last started or resumed in this working tree, or else in any."""
    row = ledger.execute("SELECT * FROM sessions WHERE number = ?", [current_session_number(ledger)]).fetchone()
    if row is None:
        fix = "run `review-loop apprentice start`, or `apprentice drill`"
        raise Failure("no apprentice session is open here.", fix)
    return dict(row)


def session_change(ledger: Ledger) -> FrozenChange:
    return convert(json.loads(open_session_row(ledger)["change"]), FrozenChange)


def session_policy(repository: Repository, ledger: Ledger) -> Policy:
    """Return the policy as it was when the session began."""
    ref = json.loads(open_session_row(ledger)["record"])["policy"]
    return load_policy(repository, ProtectedBranch(NamedCommit(**ref)))


def open_session_change(repository: Repository) -> tuple[Change, Policy, RunOrigin]:
    """Return the session's change and policy, and the origin to record findings under."""
    with open_ledger(repository) as ledger:
        session = json.loads(open_session_row(ledger)["record"])
        change, policy = thaw(repository, session_change(ledger)), session_policy(repository, ledger)
    return change, policy, RunOrigin.of(change, session["change_key"], policy.ref.commit)._replace(head=session["head"])
