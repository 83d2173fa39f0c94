"""`.review-loop.yml`."""

from collections.abc import Mapping
from math import isnan
from typing import Any, NamedTuple

from review_loop.errors import Failure
from review_loop.globs import Patterns, literal
from review_loop.levels import Level
from review_loop.policy.floor import BUILT_IN, CONFIG_FILE, Floor, FloorRule
from review_loop.policy.people import People, person_key
from review_loop.policy.reviewing import Reviewing, parse_reviewing
from review_loop.policy.testing import Testing, parse_testing

LARGEST_CONFIG = 1_000_000


class Bot(NamedTuple):
    """How the pull-request bot behaves."""

    confidence: float = 0.7
    comments: int = 5
    drafts: bool = False
    forks: bool = True
    labels: bool = True
    request_reviewers: bool = True


class Config(NamedTuple):
    floor: Floor = BUILT_IN
    approvals: Mapping[Level, int] = {Level.LOW: 1, Level.MEDIUM: 1, Level.HIGH: 2}
    people: People = People({}, frozenset())
    tests: Testing = Testing()
    review: Reviewing = Reviewing()
    agents: tuple[str, ...] = ()
    apprentices: tuple[str, ...] = ()
    github: Bot = Bot()

    def approvals_for(self, level: Level) -> int:
        # Raising a level must never lower the number.
        return max(number for each, number in self.approvals.items() if each <= level)

    @property
    def is_solo(self) -> bool:
        return not any(self.approvals.values())


def parse_config(text: str) -> Config:
    from review_loop.policy.checked_yaml import load_checked  # Its libraries are slow to import.

    data = load_checked(text, CONFIG_FILE, "config")
    approvals = {Level.named(level): int(number) for level, number in data.get("approvals", {}).items()}
    built_in = BUILT_IN.rules if data.get("built_in_floor", "floor" not in data) else ()
    review = parse_reviewing(data.get("review", {}))
    named = Patterns(f"/{literal(path).lstrip('/')}" for path in review.guidelines or ())
    guarded = [FloorRule(named, Level.HIGH, "the reviewers' guidelines", guards_rules=True)] * bool(review.guidelines)
    bot = Bot(**data.get("github", {}))
    if isnan(bot.confidence):  # It is within any bounds that a schema can set.
        raise Failure(f"{CONFIG_FILE}: `confidence` is .nan.", "write a number from 0 to 1")
    return Config(
        floor=Floor((*map(_floor_rule, data.get("floor", ())), *built_in, *guarded)),
        approvals={**Config().approvals, **approvals},
        people=People(
            {person_key(name): handle for name, handle in data.get("people", {}).items()},
            frozenset(map(person_key, data.get("left", ()))),
        ),
        tests=parse_testing(data.get("tests", {})),
        review=review,
        agents=tuple(data.get("agents", ())),
        apprentices=tuple(data.get("apprentices", ())),
        github=bot._replace(comments=int(bot.comments)),
    )


def _floor_rule(entry: Mapping[str, Any]) -> FloorRule:
    paths = [entry["paths"]] if isinstance(entry["paths"], str) else entry["paths"]
    why = " ".join(entry.get("why", "on the team's floor").split())
    return FloorRule(Patterns(path.strip() for path in paths), Level.named(entry["level"]), why)
