"""The config, `.review-loop.yml`. `schemas/config.schema.json` describes each key, and is checked before parsing."""

import posixpath
import re
from collections.abc import Mapping
from math import isnan
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from review_loop.core.errors import Failure
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.levels import Level
from review_loop.core.models.prices import Price
from review_loop.core.policy.floor import BUILT_IN_FLOOR, CONFIG_FILE, Floor, FloorRule
from review_loop.core.policy.run_limits import Limits

_ACCOUNT = re.compile(r"@\S+|[^\s@]+@[^\s@]+")


def person_key(person: str) -> str:
    return " ".join(person.casefold().split()).removeprefix("the ")


def account_key(handle: str) -> str:
    return handle.strip().removeprefix("@").casefold()


class People(NamedTuple):
    handles: Mapping[str, str]  # By `person_key`.
    left: frozenset[str]

    def handle(self, person: str) -> str:
        return self.handles.get(person_key(person), person)

    def has_left(self, person: str) -> bool:
        return not self.left.isdisjoint({person_key(person), person_key(self.handle(person))})

    def absence(self, person: str) -> str | None:
        """Say why this person cannot approve, in words that follow their name. None if they can."""
        if self.has_left(person):
            return "has left"
        return None if _ACCOUNT.fullmatch(self.handle(person)) else "matches no account"


LARGEST_CONFIG = 1_000_000
_NotNegative = Annotated[float, Meta(ge=0)]


class ReviewerConfig(NamedTuple):
    role: str
    instances: int = 1
    backend: str | None = None
    model: str | None = None  # A size or a name.
    effort: str | None = None


class ReviewConfig(NamedTuple):
    """The key `review`: who is on the panel, and what it may spend."""

    backend: str | None = None
    second: str | None = None
    budget: float | None = None
    timeout: float = 600
    parallel: int = 8
    guidelines: tuple[str, ...] | None = None  # None means the usual files.
    models: Mapping[str, Mapping[str, str]] = {}
    panel: Mapping[Level, tuple[ReviewerConfig, ...]] = {}
    validator: ReviewerConfig | None = None
    prices: Mapping[str, Price] = {}
    families: Mapping[str, str] = {}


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
    """The key `tests`: how each package's tests run, and what they may use."""

    packages: tuple[PackageConfig, ...] = ()
    limits: Limits = Limits()


class BotConfig(NamedTuple):
    """The key `github`: how the pull-request bot behaves."""

    confidence: float = 0.7
    comments: int = 5
    drafts: bool = False
    forks: bool = True
    labels: bool = True
    request_reviewers: bool = True
    mode: Literal["post", "suggest", "drop"] = "post"


class ScoreConfig(Struct, frozen=True):
    """The key `score`: the thresholds of a scorecard's verdict. All but `generic` are shares."""

    drop_under: _NotNegative = 0.3  # Of recall, as is `post_from`.
    post_from: _NotNegative = 0.6
    precision: _NotNegative = 0.3
    generic: _NotNegative = 1.0  # Generic phrases for each case.
    reviewed: _NotNegative = 0.8  # Of the reviews, those that finished.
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
    _refuse_nan(data)
    bot = BotConfig(**data.get("github", {}))
    approvals = {Level.named(level): int(number) for level, number in data.get("approvals", {}).items()}
    review = _parse_review(data.get("review", {}))
    floor = list(map(_parse_floor_rule, data.get("floor", ())))
    if data.get("built_in_floor", "floor" not in data):
        floor += BUILT_IN_FLOOR.rules
    if review.guidelines:
        paths = Patterns(map(anchored_pattern, review.guidelines))
        floor.append(FloorRule(paths, Level.HIGH, "the reviewers' guidelines", guards_rules=True))
    handles = {person_key(name): handle for name, handle in data.get("people", {}).items()}
    return Config(
        floor=Floor(tuple(floor)),
        approvals={**Config().approvals, **approvals},
        people=People(handles, left=frozenset(map(person_key, data.get("left", ())))),
        tests=parse_suites(data.get("tests", {})),
        review=review,
        agents=tuple(data.get("agents", ())),
        apprentices=tuple(data.get("apprentices", ())),
        github=bot._replace(comments=int(bot.comments)),
        score=_parse_score(data.get("score", {})),
        risk=_parse_risk(data.get("risk", {})),
    )


def _refuse_nan(data: Mapping[str, Any]) -> None:
    for key, value in data.items():
        if isinstance(value, dict):
            _refuse_nan(value)
        elif isinstance(value, float) and isnan(value):  # NaN passes a schema's minimum and maximum.
            raise Failure(f"{CONFIG_FILE}: `{key}` holds .nan.", "write a number")


def _parse_floor_rule(data: Mapping[str, Any]) -> FloorRule:
    paths = [data["paths"]] if isinstance(data["paths"], str) else data["paths"]
    why = " ".join(data.get("why", "on the team's floor").split())
    return FloorRule(Patterns(path.strip() for path in paths), Level.named(data["level"]), why)


def _parse_review(data: Mapping[str, Any]) -> ReviewConfig:
    fields = dict(data)
    panel = data.get("panel", {})
    fields["panel"] = {Level.named(level): tuple(map(_parse_reviewer, panel[level])) for level in panel}
    fields["prices"] = {model: Price(**rates) for model, rates in data.get("prices", {}).items()}
    fields["families"] = {model: family.strip().lower() for model, family in data.get("families", {}).items()}
    if "validator" in data:
        fields["validator"] = ReviewerConfig("validator", **data["validator"])
    if "guidelines" in data:
        fields["guidelines"] = tuple(posixpath.normpath(path.strip()).lstrip("/") for path in data["guidelines"])
    review = ReviewConfig(**fields)
    return review._replace(parallel=int(review.parallel))


def _parse_reviewer(data: str | Mapping[str, Any]) -> ReviewerConfig:
    reviewer = ReviewerConfig(data) if isinstance(data, str) else ReviewerConfig(**data)
    return reviewer._replace(instances=int(reviewer.instances))


def parse_suites(data: Mapping[str, Any]) -> SuitesConfig:
    packages = tuple(map(_parse_package, data.get("packages", ())))
    folders = [package.folder for package in packages]
    for folder in folders:
        if folders.count(folder) > 1:
            raise Failure(f"{CONFIG_FILE}: `tests` has the folder `{folder or '.'}` twice.", "merge the two")
    return SuitesConfig(packages, Limits(**{name: int(value) for name, value in data.get("limits", {}).items()}))


def _parse_package(data: Mapping[str, Any]) -> PackageConfig:
    folder = posixpath.normpath(data.get("folder", ".").strip())
    services = tuple(each if str(each).startswith("/") else _parse_port(each) for each in data.get("services", ()))
    return PackageConfig(
        folder="" if folder == "." else folder,
        command=data.get("command"),
        junit=_checked_glob("junit", data["junit"]) if "junit" in data else None,
        environment=tuple(data.get("environment", ())),
        services=services,
        parallel=data.get("parallel", not services),
        include=tuple(_checked_glob("include", each) for each in data.get("include", ())),
        readable=tuple(data.get("readable", ())),
    )


def _checked_glob(key: str, glob: str) -> str:
    parts = PurePosixPath(glob).parts
    if not parts or "\0" in glob or any("**" in part and part != "**" for part in parts):
        raise Failure(f"{CONFIG_FILE}: `{glob}` under `{key}` is not a glob for files.", "write it like out/**/*.xml")
    return glob


def _parse_port(service: float | str) -> int:
    port = int(service.rpartition(":")[2] if isinstance(service, str) else service)
    if not 0 < port < 65536:
        raise Failure(f"{CONFIG_FILE}: the service `{service}` is not a port.", "give a number from 1 to 65535")
    return port


def _parse_score(data: Mapping[str, Any]) -> ScoreConfig:
    numbers = {key: float(value) for key, value in data.items() if key != "generic_phrases"}
    phrases = tuple(" ".join(phrase.split()) for phrase in data.get("generic_phrases", ()))
    score = ScoreConfig(**numbers, generic_phrases=phrases)
    _require_order("drop_under", score.drop_under, "post_from", score.post_from)
    return score


def _parse_risk(data: Mapping[str, float]) -> dict[Level, float]:
    _require_order("medium_from", data.get("medium_from", 0), "high_from", data.get("high_from", 1))
    return {Level.named(key.removesuffix("_from")): float(score) for key, score in data.items()}


def _require_order(low_key: str, low: float, high_key: str, high: float) -> None:
    if low > high:
        fault = f"{CONFIG_FILE}: `{low_key}` ({low:g}) is above `{high_key}` ({high:g})."
        raise Failure(fault, f"lower `{low_key}`, or raise `{high_key}`")
