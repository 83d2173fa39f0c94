"""Who sits on the panel: the route's level picks the roles, and flags go before the config."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.levels import Level
from review_loop.core.models.catalogue import (
    APIS,
    HOST,
    PROGRAMS,
    SIZES,
    UNKNOWN_FAMILY,
    endpoint,
    family_of,
    model_of_size,
)
from review_loop.core.models.interface import ModelChoice
from review_loop.core.policy.config import ReviewConfig, ReviewerConfig
from review_loop.panel.prompts import prompt_for, version_of
from review_loop.panel.review import TRIAGE, VALIDATOR, Member

_SIZES = {
    Level.LOW: {"general": "small"},
    Level.MEDIUM: {"correctness": "standard", "security": "standard", "general": "small", "tests": "small"},
    Level.HIGH: {
        **dict.fromkeys(("correctness", "security"), "large"),
        **dict.fromkeys(("general", "performance", "tests"), "standard"),
        **dict.fromkeys(("guidelines", "style"), "small"),
    },
}


class PanelOptions(NamedTuple):
    backend: str
    model: str | None = None
    effort: str | None = None
    second: str | None = None
    prompts: Path | None = None


def choose_members(level: Level, wishes: PanelOptions, config: ReviewConfig) -> tuple[Member, ...]:
    """Numbered from 0, until the ledger numbers them."""
    second = _second(wishes.second or config.second)
    rules = [
        each
        for rule in config.panel.get(level) or map(ReviewerConfig, _SIZES[level])
        for each in [rule] * rule.instances
    ]
    rules += [second._replace(role="correctness")] if second and level > Level.LOW else []
    sizes = [_SIZES[level].get(rule.role, "standard") for rule in rules]
    places = [(rule.role, _choice(rule, size, wishes, config), size) for rule, size in zip(rules, sizes, strict=True)]
    cheapest = min(range(len(places)), key=lambda at: (places[at][0] != "general", SIZES.index(sizes[at])))
    places += _validators([choice for _, choice, _ in places], second, wishes, config)
    if wishes.backend != HOST:
        places.append((TRIAGE, _choice(ReviewerConfig(TRIAGE), "small", wishes._replace(effort=None), config), "small"))
    seen, seats = Counter[str](), []
    for number, (role, choice, size) in enumerate(places):
        seen[role] += 1
        name, prompt = f"{role}-{seen[role]}".removesuffix("-1"), prompt_for(role, wishes.prompts)
        family, version = family_of(choice, config.families), version_of(prompt)
        signature = hashlib.sha256(
            ascii((name, choice, endpoint(choice.backend), family, version)).encode()
        ).hexdigest()
        seats.append(
            Member(number, name, role, choice, family, size == "small", number == cheapest, prompt, version, signature)
        )
    return tuple(seats)


def _second(typed: str | None) -> ReviewerConfig | None:
    if typed is None:
        return None
    backend, _, model = typed.partition(":")
    if backend.lower() not in (*APIS, *PROGRAMS):
        raise Failure(
            f"--second cannot be {typed!r}.", f"give BACKEND or BACKEND:MODEL, with {', '.join(APIS + PROGRAMS)}"
        )
    return ReviewerConfig(VALIDATOR, backend=backend.lower(), model=model.strip() or None)


def _validators(
    reviewers: list[ModelChoice], second: ReviewerConfig | None, wishes: PanelOptions, config: ReviewConfig
) -> Iterator[tuple[str, ModelChoice, str]]:
    """A standard and a small one to choose from, and the same of every other family that is at hand."""
    rules = [config.validator or ReviewerConfig(VALIDATOR), *filter(None, [second])]
    sizes = {_choice(rule, size, wishes, config): size for rule in rules for size in ("small", "standard")}
    families = {UNKNOWN_FAMILY, *(family_of(choice, config.families) for choice in sizes)}
    for choice in reviewers:
        if (family := family_of(choice, config.families)) not in families:
            families.add(family)
            sizes[choice] = "standard"
    return ((VALIDATOR, choice, size) for choice, size in sorted(sizes.items(), key=lambda each: each[1] == "small"))


def _choice(rule: ReviewerConfig, size: str, wishes: PanelOptions, config: ReviewConfig) -> ModelChoice:
    backend = rule.backend or wishes.backend
    if backend == HOST:
        return ModelChoice(HOST, None)
    # A name that was written for one back end means nothing to another.
    fits = rule.backend or rule.model in SIZES or config.backend in (None, backend)
    own = rule.model if fits else None
    if rule.backend:  # A seat that names its back end keeps its own model.
        model = own or (wishes.model if backend == wishes.backend else None) or size
    else:
        model = wishes.model or own or size
    named = model_of_size(backend, model, config.models.get(backend, {})) if model in SIZES else model
    return ModelChoice(backend, named, wishes.effort or rule.effort)
