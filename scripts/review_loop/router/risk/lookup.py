"""Asking the index, if there is one. Whatever is wrong with it, the route goes on and says so."""

from pathlib import Path

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.shared_state import SharedState
from review_loop.core.policy.policy import Policy
from review_loop.router.history import INDEX_FILE
from review_loop.router.risk.result import HistoryCoverage, HistoryState, Risk

WITHOUT_HISTORY = Risk(HistoryCoverage("absent", "Without history."))
_BUILD = "Run `review-loop risk index`."


def look_up_risk(change: Change | None, policy: Policy, generated: frozenset[str] = frozenset()) -> Risk:
    """With no change, it only says how much history there is."""
    try:
        if file := SharedState(policy.tree.repository).latest(INDEX_FILE):
            return _consult(change, policy, generated, file)
    except Failure as failure:
        return _without("unreadable", f"{failure.fault} Fix: {failure.fix}")
    except OSError as error:
        return _without("unreadable", f"its index cannot be read ({error.strerror}).")
    return _without("absent", f"it is not indexed. {_BUILD}")


def require_full_history(policy: Policy) -> None:
    """For a gate. Where history can raise the level, it must not pass a change for want of some of it (R13)."""
    if not policy.config.risk:
        return
    from review_loop.router.history.build import build_index

    build_index(policy.tree.repository, policy.ref.commit)
    if not (standing := look_up_risk(None, policy).standing).is_whole:
        raise Unfinished(
            f"the config lets history raise the level, but here it is {standing.state}, so nothing was decided.",
            "use a full clone: one made without --depth or --filter",
        )


def _consult(change: Change | None, policy: Policy, generated: frozenset[str], file: Path) -> Risk:
    # A route without an index need not pay for these imports.
    from review_loop.router.history.query import open_history
    from review_loop.router.history.store import DamagedIndex, is_intact
    from review_loop.router.risk.assess import assess, coverage_of

    try:
        if past := open_history(policy.tree.repository, policy.ref.commit):
            return assess(change, generated, past) if change else Risk(coverage_of(past))
    except (DamagedIndex, TypeError, ValueError, LookupError) as error:
        # Damage that SQLite does not notice gives rows that make no sense. With a sound file, the fault is ours.
        if not isinstance(error, DamagedIndex) and is_intact(file):
            raise
        return _without("unreadable", f"its index is damaged or from another version. {_BUILD}")
    return _without("behind", f"its index is behind {policy.ref.name}. {_BUILD}")


def _without(state: HistoryState, why: str) -> Risk:
    return Risk(HistoryCoverage(state, f"Without history: {why}"))
