"""The groups that figures are kept for, the counts behind the figures, and the measures worked out from those."""

from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from review_loop.core.models.interface import StopReason
from review_loop.core.output.document import Count, doc
from review_loop.panel.ledger.misses import MissCause
from review_loop.panel.review import Member

UNFINISHED = "unfinished"  # A member with no stop reason: it awaits a sub-agent, or its process was killed.
STOPS = (*(stop.value for stop in StopReason), UNFINISHED)
GroupKind = Literal["all", "reviewer", "prompt"]
Rate = Annotated[float, Meta(ge=0, le=1)] | None
_MissCounts = Annotated[dict[MissCause, Count], Meta(extra_json_schema={"required": list(MissCause)})]
_StopCounts = Annotated[dict[str, Count], Meta(extra_json_schema={"propertyNames": {"enum": list(STOPS)}})]


class ReviewerGroup(NamedTuple):
    kind: GroupKind
    name: str  # A role, or the name that `findings submit` was given.
    detail: str | None = None  # The model, or the prompt's version.

    @property
    def label(self) -> str:
        return f"{self.name} · {self.detail}" if self.detail else self.name


EVERYONE = ReviewerGroup("all", "All reviewers")


def groups_of(member: Member) -> tuple[ReviewerGroup, ReviewerGroup]:
    model = member.choice.model or f"{member.choice.backend}'s own model"
    effort = f" ({member.choice.effort})" if member.choice.effort else ""
    return ReviewerGroup("reviewer", member.role, model + effort), ReviewerGroup("prompt", member.role, member.version)


class GroupMeasures(Struct, frozen=True, kw_only=True):
    runs: Count
    panel_runs: Annotated[Count, doc("The others were handed in, and have only findings and rulings.")]
    incomplete: Annotated[Count, doc("Panel runs that are incomplete; for a reviewer, those in which it left work.")]
    lines: Annotated[Count, doc("Changed lines; for a reviewer, those that it was to read.")]
    lines_read: Count
    coverage: Annotated[Rate, doc("lines_read over lines, with one unread line for each of files_not_shown.")]
    raw: Annotated[Count, doc("The sum of the next seven.")]
    misquoted: Count
    duplicate: Count
    unchecked: Count
    rejected: Count
    silenced: Count
    explained: Count
    live: Annotated[Count, doc("With those that a person overrode.")]
    checked: Annotated[Count, doc("Findings that a validator gave an outcome.")]
    rejection_rate: Annotated[Rate, doc("rejected over checked.")]
    accepted: Count
    overridden: Count
    override_rate: Annotated[Rate, doc("overridden over accepted and overridden.")]
    misses: _MissCounts
    stops: Annotated[_StopCounts, doc("Panel members, by why they stopped.")]
    runs_with_tokens: Count
    tokens: Annotated[int | None, doc("In and out, of the runs for which they are known.")]
    tokens_per_live: Annotated[float | None, doc("Over the live findings of those same runs.")]
    runs_with_cost: Count
    cost: Annotated[float | None, doc("Dollars, of the runs for which it is known.")]
    files_not_shown: Annotated[Count, doc("Changed files not shown in full. What was not shown is not in `lines`.")]

    @property
    def missed(self) -> int:
        return sum(self.misses.values())

    @property
    def ruled(self) -> int:
        return self.accepted + self.overridden

    @property
    def stopped_early(self) -> int:
        return sum(self.stops.values()) - self.stops.get(StopReason.DONE, 0)


class Tally(dict[str, float]):
    """Counts that can be added up, keyed by a field of `GroupMeasures`, a miss's cause or a stop reason."""

    def __missing__(self, name: str) -> float:
        return 0

    def add(self, other: "Tally") -> None:
        for name, value in other.items():
            self[name] += value

    def measures(self) -> GroupMeasures:
        tokens = int(self["tokens"]) if self["runs_with_tokens"] else None
        fields: dict[str, Any] = {name: int(self.get(name, 0)) for name in GroupMeasures.__struct_fields__}
        fields.update(
            coverage=ratio(self["lines_read"], self["lines"] + self["files_not_shown"]),
            rejection_rate=ratio(self["rejected"], self["checked"]),
            override_rate=ratio(self["overridden"], self["accepted"] + self["overridden"]),
            misses={cause: int(self[cause]) for cause in MissCause},
            stops={stop: int(self[stop]) for stop in STOPS if self.get(stop)},
            tokens=tokens,
            tokens_per_live=ratio(tokens, self["live_with_tokens"]),
            cost=round(self["cost"], 6) if self["runs_with_cost"] else None,
        )
        return GroupMeasures(**fields)


def ratio(part: float | None, whole: float) -> float | None:
    return None if part is None or not whole else part / whole
