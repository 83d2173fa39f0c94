"""The config's `review` key: who sits on the panel, and what it may spend.

`tests:` in the config: how each package's tests run, and what they may use.

`.review-loop.yml`.
"""

import posixpath
from collections.abc import Mapping
from math import isnan
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.levels import Level
from review_loop.core.models.prices import Price
from review_loop.core.policy.floor import BUILT_IN_FLOOR, CONFIG_FILE, Floor, FloorRule
from review_loop.core.policy.people import People, person_key
from review_loop.core.policy.run_limits import Limits


class ReviewerConfig(NamedTuple):
    role: str
    instances: int = 1
    backend: str | None = None
    model: str | None = None  # A size or a name.
    effort: str | None = None


class ReviewConfig(NamedTuple):
    backend: str | None = None
    second: str | None = None
    budget: float | None = None
    timeout: float = 600
    parallel: int = 8
    guidelines: tuple[str, ...] | None = None  # None: the usual files.
    models: Mapping[str, Mapping[str, str]] = {}
    panel: Mapping[Level, tuple[ReviewerConfig, ...]] = {}
    validator: ReviewerConfig | None = None
    prices: Mapping[str, Price] = {}
    families: Mapping[str, str] = {}


def parse_reviewing(data: Mapping[str, Any]) -> ReviewConfig:
    given = dict(data)
    given["panel"] = {Level.named(level): tuple(map(_seat, seats)) for level, seats in data.get("panel", {}).items()}
    given["prices"] = {model: Price(**rates) for model, rates in data.get("prices", {}).items()}
    given["families"] = {model: family.strip().lower() for model, family in data.get("families", {}).items()}
    if "validator" in data:
        given["validator"] = ReviewerConfig("validator", **data["validator"])
    if "guidelines" in data:
        given["guidelines"] = tuple(posixpath.normpath(path.strip()).lstrip("/") for path in data["guidelines"])
    parsed = ReviewConfig(**given)
    numbers = (parsed.budget, parsed.timeout, *(rate for price in parsed.prices.values() for rate in price))
    if any(isnan(each or 0) for each in numbers):  # It is within any bounds that a schema can set.
        raise Failure(f"{CONFIG_FILE}: `review` holds .nan.", "write a number")
    return parsed._replace(parallel=int(parsed.parallel))


def _seat(entry: str | Mapping[str, Any]) -> ReviewerConfig:
    rule = ReviewerConfig(entry) if isinstance(entry, str) else ReviewerConfig(**entry)
    return rule._replace(instances=int(rule.instances))


class PackageConfig(NamedTuple):
    folder: str = ""  # From the top of the repository, which is "".
    command: str | None = None
    junit: str | None = None  # A glob for the reports that the command writes, from the folder.
    environment: tuple[str, ...] = ()  # Names of variables to pass on.
    services: tuple[int | str, ...] = ()
    parallel: bool = True  # May several copies run their tests at once?
    include: tuple[str, ...] = ()  # Globs, from the folder, for ignored files that the tests need.
    readable: tuple[str, ...] = ()  # Folders outside the repository that they need.


class SuitesConfig(NamedTuple):
    packages: tuple[PackageConfig, ...] = ()
    limits: Limits = Limits()


def parse_testing(data: Mapping[str, Any]) -> SuitesConfig:
    packages = tuple(map(_rule, data.get("packages", ())))
    folders = [package.folder for package in packages]
    for folder in folders:
        if folders.count(folder) > 1:
            raise Failure(f"{CONFIG_FILE}: `tests` has the folder `{folder or '.'}` twice.", "merge the two")
    return SuitesConfig(packages, Limits(**{name: int(value) for name, value in data.get("limits", {}).items()}))


def _rule(entry: Mapping[str, Any]) -> PackageConfig:
    folder = posixpath.normpath(entry.get("folder", ".").strip())
    services = tuple(each if str(each).startswith("/") else _port(each) for each in entry.get("services", ()))
    return PackageConfig(
        folder="" if folder == "." else folder,
        command=entry.get("command"),
        junit=_glob("junit", entry["junit"]) if "junit" in entry else None,
        environment=tuple(entry.get("environment", ())),
        services=services,
        parallel=entry.get("parallel", not services),
        include=tuple(_glob("include", each) for each in entry.get("include", ())),
        readable=tuple(entry.get("readable", ())),
    )


def _glob(key: str, typed: str) -> str:
    parts = PurePosixPath(typed).parts
    if not parts or "\0" in typed or any("**" in part and part != "**" for part in parts):
        raise Failure(f"{CONFIG_FILE}: `{typed}` under `{key}` is not a glob for files.", "write it like out/**/*.xml")
    return typed


def _port(typed: float | str) -> int:
    port = int(typed.rpartition(":")[2] if isinstance(typed, str) else typed)
    if not 0 < port < 65536:
        raise Failure(f"{CONFIG_FILE}: the service `{typed}` is not a port.", "give a number from 1 to 65535")
    return port


LARGEST_CONFIG = 1_000_000


class BotConfig(NamedTuple):
    """How the pull-request bot behaves."""

    confidence: float = 0.7
    comments: int = 5
    drafts: bool = False
    forks: bool = True
    labels: bool = True
    request_reviewers: bool = True
    mode: Literal["post", "suggest", "drop"] = "post"


class ScoreConfig(NamedTuple):
    """What a scorecard's verdict rests on. All but `generic` are shares."""

    drop_under: float = 0.3  # Of recall, as is `post_from`.
    post_from: float = 0.6
    precision: float = 0.3
    generic: float = 1.0  # Phrases a case.
    reviewed: float = 0.8  # Of the reviews, those that finished.
    generic_phrases: tuple[str, ...] = ()  # Counted beside the built-in ones.


class Config(NamedTuple):
    floor: Floor = BUILT_IN_FLOOR
    approvals: Mapping[Level, int] = {Level.LOW: 1, Level.MEDIUM: 1, Level.HIGH: 2}
    people: People = People({}, frozenset())
    tests: SuitesConfig = SuitesConfig()
    review: ReviewConfig = ReviewConfig()
    agents: tuple[str, ...] = ()
    apprentices: tuple[str, ...] = ()
    github: BotConfig = BotConfig()
    score: ScoreConfig = ScoreConfig()
    risk: Mapping[Level, float] = {}  # The score from history at which a change reaches each level.

    def approvals_for(self, level: Level) -> int:
        # Raising a level must never lower the number.
        return max(number for each, number in self.approvals.items() if each <= level)

    @property
    def is_solo(self) -> bool:
        return not any(self.approvals.values())


def parse_config(text: str) -> Config:
    from review_loop.core.policy.checked_yaml import load_checked  # Its libraries are slow to import.

    data = load_checked(text, CONFIG_FILE, "config")
    approvals = {Level.named(level): int(number) for level, number in data.get("approvals", {}).items()}
    built_in = BUILT_IN_FLOOR.rules if data.get("built_in_floor", "floor" not in data) else ()
    review = parse_reviewing(data.get("review", {}))
    named = Patterns(map(anchored_pattern, review.guidelines or ()))
    guarded = [FloorRule(named, Level.HIGH, "the reviewers' guidelines", guards_rules=True)] * bool(review.guidelines)
    bot = BotConfig(**data.get("github", {}))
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


def _thresholds(entry: Mapping[str, Any]) -> ScoreConfig:
    numbers = {key: float(value) for key, value in entry.items() if key != "generic_phrases"}
    _refuse_nan(numbers)
    phrases = tuple(" ".join(phrase.split()) for phrase in entry.get("generic_phrases", ()))
    score = ScoreConfig(**numbers, generic_phrases=phrases)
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
