"""Asking the index, if there is one. Whatever is wrong with it, the route goes on and says so."""

from pathlib import Path

from review_loop.change.model import Change
from review_loop.errors import Failure, Unfinished
from review_loop.git.shared_state import SharedState
from review_loop.history import FILE
from review_loop.policy.load import Policy
from review_loop.routing.risk.model import Risk, Standing, State

LEFT_OUT = Risk(Standing("absent", "Without history."))
_BUILD = "Run `review-loop risk index`."


def consult_history(change: Change | None, policy: Policy, generated: frozenset[str] = frozenset()) -> Risk:
    """With no change, it only says how much history there is."""
    try:
        if file := SharedState(policy.tree.repository).latest(FILE):
            return _consult(change, policy, generated, file)
    except Failure as failure:
        return _without("unreadable", f"{failure.fault} Fix: {failure.fix}")
    except OSError as error:
        return _without("unreadable", f"its index cannot be read ({error.strerror}).")
    return _without("absent", f"it is not indexed. {_BUILD}")


def keep_index_for(policy: Policy) -> None:
    """For a gate. Where history can raise the level, it must not pass a change for want of some of it (R13)."""
    if not policy.config.risk:
        return
    from review_loop.history.build import build_index

    build_index(policy.tree.repository, policy.ref.commit)
    if not (standing := consult_history(None, policy).standing).is_whole:
        raise Unfinished(
            f"the config lets history raise the level, but here it is {standing.state}, so nothing was decided.",
            "use a full clone: one made without --depth or --filter",
        )


def _consult(change: Change | None, policy: Policy, generated: frozenset[str], file: Path) -> Risk:
    # A route without an index need not pay for these imports.
    from review_loop.history.past import open_past
    from review_loop.history.store import Damaged, is_sound
    from review_loop.routing.risk.assess import assess, standing_of

    try:
        if past := open_past(policy.tree.repository, policy.ref.commit):
            return assess(change, generated, past) if change else Risk(standing_of(past))
    except (Damaged, TypeError, ValueError, LookupError) as error:
        # Damage that SQLite does not notice gives rows that make no sense. With a sound file, the fault is ours.
        if not isinstance(error, Damaged) and is_sound(file):
            raise
        return _without("unreadable", f"its index is damaged or from another version. {_BUILD}")
    return _without("behind", f"its index is behind {policy.ref.name}. {_BUILD}")


def _without(state: State, why: str) -> Risk:
    return Risk(Standing(state, f"Without history: {why}"))
