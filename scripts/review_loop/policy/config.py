"""`.review-loop.yml`."""

from collections.abc import Mapping
from math import isnan
from typing import Any, Literal, NamedTuple

from review_loop.errors import Failure
from review_loop.globs import Patterns, anchored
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
    mode: Literal["post", "suggest", "drop"] = "post"


class Thresholds(NamedTuple):
    """What a scorecard's verdict rests on. All but `generic` are shares."""

    drop_under: float = 0.3  # Of recall, as is `post_from`.
    post_from: float = 0.6
    precision: float = 0.3
    generic: float = 1.0  # Phrases a case.
    reviewed: float = 0.8  # Of the reviews, those that finished.
    generic_phrases: tuple[str, ...] = ()  # Counted beside the built-in ones.


class Config(NamedTuple):
    floor: Floor = BUILT_IN
    approvals: Mapping[Level, int] = {Level.LOW: 1, Level.MEDIUM: 1, Level.HIGH: 2}
    people: People = People({}, frozenset())
    tests: Testing = Testing()
    review: Reviewing = Reviewing()
    agents: tuple[str, ...] = ()
    apprentices: tuple[str, ...] = ()
    github: Bot = Bot()
    score: Thresholds = Thresholds()
    risk: Mapping[Level, float] = {}  # The score from history at which a change reaches each level.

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
    named = Patterns(map(anchored, review.guidelines or ()))
    guarded = [FloorRule(named, Level.HIGH, "the reviewers' guidelines", guards_rules=True)] * bool(review.guidelines)
    bot = Bot(**data.get("github", {}))
    _refuse_nan({"confidence": bot.confidence})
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
        score=_thresholds(data.get("score", {})),
        risk=_risk(data.get("risk", {})),
    )


def _thresholds(entry: Mapping[str, Any]) -> Thresholds:
    numbers = {key: float(value) for key, value in entry.items() if key != "generic_phrases"}
    _refuse_nan(numbers)
    phrases = tuple(" ".join(phrase.split()) for phrase in entry.get("generic_phrases", ()))
    score = Thresholds(**numbers, generic_phrases=phrases)
    if score.drop_under > score.post_from:
        raise Failure(
            f"{CONFIG_FILE}: `drop_under` ({score.drop_under:g}) is above `post_from` ({score.post_from:g}).",
            "lower `drop_under`, or raise `post_from`",
        )
    return score


def _risk(entry: Mapping[str, float]) -> dict[Level, float]:
    _refuse_nan(entry)
    if entry.get("medium_from", 0) > entry.get("high_from", 1):
        raise Failure(
            f"{CONFIG_FILE}: `medium_from` ({entry['medium_from']:g}) is above `high_from` ({entry['high_from']:g}).",
            "lower `medium_from`, or raise `high_from`",
        )
    return {Level.named(key.removesuffix("_from")): float(least) for key, least in entry.items()}


def _refuse_nan(numbers: Mapping[str, float]) -> None:
    for key, number in numbers.items():
        if isnan(number):  # It is within any bounds that a schema can set.
            raise Failure(f"{CONFIG_FILE}: `{key}` is .nan.", "write a number from 0 to 1")


def _floor_rule(entry: Mapping[str, Any]) -> FloorRule:
    paths = [entry["paths"]] if isinstance(entry["paths"], str) else entry["paths"]
    why = " ".join(entry.get("why", "on the team's floor").split())
    return FloorRule(Patterns(path.strip() for path in paths), Level.named(entry["level"]), why)
