"""Choosing the panel's members: the route's level picks the roles, and flags take precedence over the config."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from review_loop.core.levels import Level
from review_loop.core.models import catalogue
from review_loop.core.models.catalogue import HOST, SIZES, UNKNOWN_FAMILY, family_of
from review_loop.core.models.interface import ModelChoice
from review_loop.core.policy.config import ReviewConfig, ReviewerConfig
from review_loop.panel.prompts import prompt_for, prompt_version
from review_loop.panel.review import TRIAGE, VALIDATOR, Budget, Member

_SIZE_OF_ROLE = {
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
    second: str | None = None  # BACKEND[:MODEL]
    prompts: Path | None = None
    budget: Budget | None = None


class _Assignment(NamedTuple):
    role: str
    choice: ModelChoice
    size: str


def choose_members(level: Level, options: PanelOptions, config: ReviewConfig) -> tuple[Member, ...]:
    """They are numbered from 0 until the ledger numbers them."""
    second = _second_opinion(options.second or config.second)
    configured = config.panel.get(level) or map(ReviewerConfig, _SIZE_OF_ROLE[level])
    reviewers = [reviewer for reviewer in configured for _ in range(reviewer.instances)]
    if second and level > Level.LOW:
        reviewers.append(second._replace(role="correctness"))
    assignments = [_assign(x, _SIZE_OF_ROLE[level].get(x.role, "standard"), options, config) for x in reviewers]
    cheapest = assignments.index(min(assignments, key=lambda x: (x.role != "general", SIZES.index(x.size))))
    assignments += _validators([assignment.choice for assignment in assignments], second, options, config)
    if options.backend != HOST:
        assignments.append(_assign(ReviewerConfig(TRIAGE), "small", options._replace(effort=None), config))
    instances, members = Counter[str](), list[Member]()
    for number, assignment in enumerate(assignments):
        role, choice = assignment.role, assignment.choice
        instances[role] += 1
        name, prompt = f"{role}-{instances[role]}".removesuffix("-1"), prompt_for(role, options.prompts)
        family, version = family_of(choice, config.families), prompt_version(prompt)
        identity = ascii((name, choice, catalogue.backend_named(choice.backend).endpoint(), family, version))
        member = Member(
            number=number,
            name=name,
            role=role,
            choice=choice,
            family=family,
            is_small=assignment.size == "small",
            takes_generated=number == cheapest,
            prompt=prompt,
            version=version,
            signature=hashlib.sha256(identity.encode()).hexdigest(),
        )
        members.append(member)
    return tuple(members)


def _second_opinion(option: str | None) -> ReviewerConfig | None:
    choice = None if option is None else catalogue.parse_model_option("--second", option)
    return choice and ReviewerConfig(VALIDATOR, backend=choice.backend, model=choice.model)


def _validators(
    reviewers: list[ModelChoice], second: ReviewerConfig | None, options: PanelOptions, config: ReviewConfig
) -> list[_Assignment]:
    """A standard and a small validator to choose from, and one from each other family that is reviewing."""
    wanted = [config.validator or ReviewerConfig(VALIDATOR), *filter(None, [second])]
    sizes = {_assign(x, size, options, config).choice: size for x in wanted for size in ("small", "standard")}
    families = {UNKNOWN_FAMILY, *(family_of(choice, config.families) for choice in sizes)}
    for choice in reviewers:
        if (family := family_of(choice, config.families)) not in families:
            families.add(family)
            sizes[choice] = "standard"
    return [_Assignment(VALIDATOR, x, sizes[x]) for x in sorted(sizes, key=lambda choice: sizes[choice] == "small")]


def _assign(wanted: ReviewerConfig, size: str, options: PanelOptions, config: ReviewConfig) -> _Assignment:
    backend = wanted.backend or options.backend
    if backend == HOST:
        return _Assignment(wanted.role, ModelChoice(HOST, None), size)
    if wanted.backend:  # A member that names its back end keeps its own model.
        model = wanted.model or (options.model if backend == options.backend else None)
    else:  # A model's name that was written for one back end means nothing to another.
        model = options.model or (wanted.model if wanted.model in SIZES or config.backend in (None, backend) else None)
    name = catalogue.resolve_model(backend, model or size, config.models)
    return _Assignment(wanted.role, ModelChoice(backend, name, options.effort or wanted.effort), size)
