"""Whose figures they are, what is counted, and what follows from the counts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from review_loop.core.models.interface import StopReason
from review_loop.panel.ledger.misses import MissCause
from review_loop.panel.review import Member

ALL, REVIEWER, PROMPT = "all", "reviewer", "prompt"
UNFINISHED = "unfinished"  # A seat with no stop reason: it awaits a sub-agent, or its process was killed.
STOPS = (*(stop.value for stop in StopReason), UNFINISHED)

Tally = defaultdict[str, float]


class ReviewerGroup(NamedTuple):
    kind: str
    name: str  # A role, or the name that `findings submit` was given.
    detail: str | None = None  # The model, or the prompt's version.

    @property
    def label(self) -> str:
        return f"{self.name} · {self.detail}" if self.detail else self.name


EVERYONE = ReviewerGroup(ALL, "All reviewers")


def groups_of(seat: Member) -> tuple[ReviewerGroup, ReviewerGroup]:
    model = seat.choice.model or f"{seat.choice.backend}'s own model"
    effort = f" ({seat.choice.effort})" if seat.choice.effort else ""
    return ReviewerGroup(REVIEWER, seat.role, model + effort), ReviewerGroup(PROMPT, seat.role, seat.version)


def new_tally() -> Tally:
    return defaultdict(int)


def add(into: Tally, other: Tally) -> None:
    for name, value in other.items():
        into[name] += value


def summed(tallies: Iterable[Tally]) -> Tally:
    whole = new_tally()
    for each in tallies:
        add(whole, each)
    return whole


class GroupMeasures(NamedTuple):
    """None is unknown, or a share of nothing."""

    runs: int
    panel_runs: int
    incomplete: int  # Panel runs that were, or in which this reviewer left work.
    lines: int
    lines_read: int
    coverage: float | None  # A file that was not shown counts as one unread line, since its length is unknown.
    raw: int
    misquoted: int
    duplicate: int
    unchecked: int
    rejected: int
    silenced: int
    explained: int
    live: int
    checked: int
    rejection_rate: float | None
    accepted: int
    overridden: int
    override_rate: float | None
    misses: dict[str, int]
    stops: dict[str, int]
    runs_with_tokens: int
    tokens: int | None
    tokens_per_live: float | None
    runs_with_cost: int
    cost: float | None
    files_not_shown: int

    @property
    def missed(self) -> int:
        return sum(self.misses.values())

    @property
    def ruled(self) -> int:
        return self.accepted + self.overridden

    @property
    def stopped_early(self) -> int:
        return sum(self.stops.values()) - self.stops.get(StopReason.DONE, 0)


def measures(tally: Tally) -> GroupMeasures:
    def whole(name: str) -> int:
        return int(tally.get(name, 0))

    counted = {name: whole(name) for name, kind in GroupMeasures.__annotations__.items() if kind is int}
    tokens = whole("tokens") if whole("runs_with_tokens") else None
    return GroupMeasures(
        **counted,
        coverage=ratio(whole("lines_read"), whole("lines") + whole("files_not_shown")),
        rejection_rate=ratio(whole("rejected"), whole("checked")),
        override_rate=ratio(whole("overridden"), whole("accepted") + whole("overridden")),
        misses={cause.value: whole(cause) for cause in MissCause},
        stops={stop: whole(stop) for stop in STOPS if whole(stop)},
        tokens=tokens,
        tokens_per_live=ratio(tokens, whole("live_with_tokens")),
        cost=round(tally.get("cost", 0), 6) if whole("runs_with_cost") else None,
    )


def ratio(part: float | None, whole: float) -> float | None:
    return None if part is None or not whole else part / whole
