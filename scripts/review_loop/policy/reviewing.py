"""The config's `review` key: who sits on the panel, and what it may spend."""

import posixpath
from collections.abc import Mapping
from math import isnan
from typing import Any, NamedTuple

from review_loop.errors import Failure
from review_loop.levels import Level
from review_loop.models.prices import Price
from review_loop.policy.floor import CONFIG_FILE


class SeatRule(NamedTuple):
    role: str
    instances: int = 1
    backend: str | None = None
    model: str | None = None  # A size or a name.
    effort: str | None = None


class Reviewing(NamedTuple):
    backend: str | None = None
    second: str | None = None
    budget: float | None = None
    timeout: float = 600
    parallel: int = 8
    guidelines: tuple[str, ...] | None = None  # None: the usual files.
    models: Mapping[str, Mapping[str, str]] = {}
    panel: Mapping[Level, tuple[SeatRule, ...]] = {}
    validator: SeatRule | None = None
    prices: Mapping[str, Price] = {}
    families: Mapping[str, str] = {}


def parse_reviewing(data: Mapping[str, Any]) -> Reviewing:
    given = dict(data)
    given["panel"] = {Level.named(level): tuple(map(_seat, seats)) for level, seats in data.get("panel", {}).items()}
    given["prices"] = {model: Price(**rates) for model, rates in data.get("prices", {}).items()}
    given["families"] = {model: family.strip().lower() for model, family in data.get("families", {}).items()}
    if "validator" in data:
        given["validator"] = SeatRule("validator", **data["validator"])
    if "guidelines" in data:
        given["guidelines"] = tuple(posixpath.normpath(path.strip()).lstrip("/") for path in data["guidelines"])
    parsed = Reviewing(**given)
    numbers = (parsed.budget, parsed.timeout, *(rate for price in parsed.prices.values() for rate in price))
    if any(isnan(each or 0) for each in numbers):  # It is within any bounds that a schema can set.
        raise Failure(f"{CONFIG_FILE}: `review` holds .nan.", "write a number")
    return parsed._replace(parallel=int(parsed.parallel))


def _seat(entry: str | Mapping[str, Any]) -> SeatRule:
    rule = SeatRule(entry) if isinstance(entry, str) else SeatRule(**entry)
    return rule._replace(instances=int(rule.instances))
