"""Choosing the panel's members and their prompts. The route's level picks the roles, and flags override the config.

A member's prompt is its role's file in `agents/`, between the parts in `prompts/` that the roles share.
"""

import hashlib
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.levels import Level
from review_loop.core.models import catalogue
from review_loop.core.models.catalogue import HOST, SIZES, UNKNOWN_FAMILY, family_of
from review_loop.core.models.interface import ModelChoice
from review_loop.core.policy.config import ReviewConfig, ReviewerConfig
from review_loop.core.resources import pack_folder
from review_loop.core.text import decode_prose, list_first
from review_loop.panel.review import TRIAGE, VALIDATOR, Budget, Member, Prompt

_SIZE_OF_ROLE = {
    Level.LOW: {"general": "small"},
    Level.MEDIUM: {"correctness": "standard", "security": "standard", "general": "small", "tests": "small"},
    Level.HIGH: {
        **dict.fromkeys(("correctness", "security"), "large"),
        **dict.fromkeys(("general", "performance", "tests"), "standard"),
        **dict.fromkeys(("guidelines", "style"), "small"),
    },
}
ROLES = ("correctness", "general", "security", "performance", "tests", "guidelines", "style")
_SHARED_PARTS = Path(__file__).with_name("prompts")
_MAX_PROMPT_BYTES = 50_000
_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)")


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
    """Return the panel, numbered from 0 until the ledger assigns numbers."""
    second = None
    if (typed := options.second or config.second) is not None:
        choice = catalogue.parse_model_option("--second", typed)
        second = ReviewerConfig(VALIDATOR, backend=choice.backend, model=choice.model)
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
        family = family_of(choice, config.families)
        version = hashlib.sha256(f"{prompt.system}\0{prompt.closing}".encode()).hexdigest()[:12]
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
    validators = (_Assignment(VALIDATOR, choice, size) for choice, size in sizes.items())
    return sorted(validators, key=lambda validator: validator.size == "small")


def _assign(wanted: ReviewerConfig, size: str, options: PanelOptions, config: ReviewConfig) -> _Assignment:
    backend = wanted.backend or options.backend
    if backend == HOST:
        return _Assignment(wanted.role, ModelChoice(HOST, None), size)
    if wanted.backend:  # A member that names its back end keeps its own model.
        model = wanted.model or (options.model if backend == options.backend else None)
    else:  # Ignore a model name that was configured for a different back end.
        model = options.model or (wanted.model if wanted.model in SIZES or config.backend in (None, backend) else None)
    name = catalogue.resolve_model(backend, model or size, config.models)
    return _Assignment(wanted.role, ModelChoice(backend, name, options.effort or wanted.effort), size)


def prompt_for(role: str, overrides: Path | None) -> Prompt:
    """A file in the `overrides` folder replaces ours of the same name."""
    if role == TRIAGE:
        return Prompt(_read_part("triage", overrides), _read_part("triage-answer", overrides))
    kind = "validator" if role == VALIDATOR else "reviewer"
    method, role_text, answer = (_read_part(name, overrides) for name in (f"{kind}-method", role, f"{kind}-answer"))
    return Prompt(system=method, closing=f"{role_text}\n\n{answer}")


def check_prompts_folder(folder: Path) -> list[str]:
    """Return warnings about files that will not be used, or raise if the folder has no usable prompt."""
    known = [f"{name}.md" for name in (*ROLES, VALIDATOR)] + sorted(file.name for file in _SHARED_PARTS.glob("*.md"))
    found = sorted(file.name for file in folder.glob("*.md"))
    if not set(found) & set(known):
        raise Failure(f"{folder} holds no prompt.", f"name each file as one of: {', '.join(known)}")
    unused = [name for name in found if name not in known]
    return [f"no prompt goes by the name {list_first(unused)}, so it is not used."] if unused else []


def _read_part(name: str, overrides: Path | None) -> str:
    folders = filter(None, [overrides, _SHARED_PARTS, pack_folder("agents")])
    file = next(folder / f"{name}.md" for folder in folders if (folder / f"{name}.md").exists())
    if file.stat().st_size > _MAX_PROMPT_BYTES:
        raise Failure(f"{file} is over the limit of {_MAX_PROMPT_BYTES:,} bytes.", "shorten it")
    lines = decode_prose(file.read_bytes(), str(file)).splitlines()
    if text := _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, lines)).strip()).strip():
        return text
    raise Failure(f"{file} is empty.", "write the prompt in it, or remove it")
