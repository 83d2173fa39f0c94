"""Looking a change up in the history index. If the index is missing or damaged, the route goes on and says so."""

from pathlib import Path

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.shared_state import SharedState
from review_loop.core.policy.policy import Policy
from review_loop.router.history import INDEX_FILE
from review_loop.router.risk.result import HistoryCoverage, HistoryState, Risk

WITHOUT_HISTORY = Risk(HistoryCoverage("absent", "Without history."))
_BUILD_IT = "Run `review-loop risk index`."


def look_up_risk(change: Change | None, policy: Policy, generated: frozenset[str] = frozenset()) -> Risk:
    """Score the change. Given none, only say how much history there is. It never builds or waits for the index."""
    try:
        if file := SharedState(policy.tree.repository).latest(INDEX_FILE):
            return _read_index(change, policy, generated, file)
    except Failure as failure:
        return _without_history("unreadable", f"{failure.fault} Fix: {failure.fix}")
    except OSError as error:
        return _without_history("unreadable", f"its index cannot be read ({error.strerror}).")
    return _without_history("absent", f"it is not indexed. {_BUILD_IT}")


def require_full_history(policy: Policy) -> None:
    """If history can raise the level, update the index, so that a gate passes nothing for lack of history (R13)."""
    if not policy.config.risk:
        return
    from review_loop.router.history.build import build_index

    build_index(policy.tree.repository, policy.ref.commit)
    coverage = look_up_risk(None, policy).coverage
    if not coverage.is_whole:
        raise Unfinished(
            f"the config lets history raise the level, but here it is {coverage.state}, so nothing was decided.",
            "use a full clone: one made without --depth or --filter",
        )


def _read_index(change: Change | None, policy: Policy, generated: frozenset[str], file: Path) -> Risk:
    # A route without an index need not pay for these imports.
    from review_loop.router.history.query import open_history
    from review_loop.router.history.store import DamagedIndex, is_intact
    from review_loop.router.risk.score import assess, coverage_of

    try:
        if history := open_history(policy.tree.repository, policy.ref.commit):
            return assess(change, generated, history) if change else Risk(coverage_of(history))
    except (DamagedIndex, TypeError, ValueError, LookupError) as error:
        # Damage that SQLite misses can cause any of these errors. If the checksum is right, it is our bug.
        if not isinstance(error, DamagedIndex) and is_intact(file):
            raise
        return _without_history("unreadable", f"its index is damaged or from another version. {_BUILD_IT}")
    return _without_history("behind", f"its index is behind {policy.ref.name}. {_BUILD_IT}")


def _without_history(state: HistoryState, why: str) -> Risk:
    return Risk(HistoryCoverage(state, f"Without history: {why}"))
