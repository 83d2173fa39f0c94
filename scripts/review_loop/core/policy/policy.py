"""The policy, from one commit of the protected branch: lessons, config, attributes, and who owns what."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.attributes import ATTRIBUTES_FILE, AttributeRule, parse_rules, value_of
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.interpret import interpret_lessons
from review_loop.core.lessons.lesson import LESSONS_FILE, Kind, Lesson, LessonsFile
from review_loop.core.lessons.parse import read_lessons, read_rule_file
from review_loop.core.levels import Level
from review_loop.core.policy.branch import ProtectedBranch
from review_loop.core.policy.codeowners import (
    LARGEST_CODEOWNERS,
    CodeOwners,
    OwnerGroup,
    has_sections,
    parse_github,
    parse_gitlab,
)
from review_loop.core.policy.config import LARGEST_CONFIG, Config, parse_config
from review_loop.core.policy.floor import CODEOWNERS_FILES, CONFIG_FILE, Floor, FloorRule
from review_loop.core.policy.linked_rules import with_linked_rules
from review_loop.core.text import count, list_first

T = TypeVar("T")
_MISNAMED_CONFIG = re.compile(r"(?i)(?:\.github/)?\.?review[-_]?loop\.ya?ml")
_GENERATED_ATTRIBUTES = ("linguist-generated", "linguist-vendored")


class GeneratedAttributes(NamedTuple):
    rules: tuple[AttributeRule, ...] = ()

    def is_generated(self, path: str) -> bool:
        return any(value_of(self.rules, path, mark) not in (None, False, "false") for mark in _GENERATED_ATTRIBUTES)


@dataclass(frozen=True)
class Policy:
    ref: NamedCommit
    tree: Commit
    lessons_file: LessonsFile
    config: Config
    owners: CodeOwners
    attributes: GeneratedAttributes
    warnings: tuple[str, ...]
    broken: Mapping[str, Failure]  # Files that could not be read. Defaults stand in, only for a change that fixes them.

    @cached_property
    def floor(self) -> Floor:
        # Lessons in the wrong file still raise a level, so removing them loosens review.
        misplaced = {each.problem.path for each in self.lessons_file.misreadings} - {LESSONS_FILE}
        paths = Patterns(map(anchored_pattern, misplaced))
        rule = FloorRule(paths, Level.HIGH, "lessons in another file", guards_rules=True)
        return with_linked_rules(Floor((*self.config.floor.rules, rule)), self.tree)

    def require_whole(self) -> None:
        for failure in self.broken.values():
            raise self.blame(failure)

    def blame(self, failure: Failure) -> Failure:
        return Failure(f"on {self.ref.name}, {failure.fault}", failure.fix)


def load_policy(repository: Repository, protected: ProtectedBranch) -> Policy:
    tree = Commit(repository, protected.ref.commit)
    broken = {}

    def read(path: str, reader: Callable[[Snapshot], T], default: T) -> T:
        try:
            return reader(tree)
        except Unfinished:
            raise
        except Failure as failure:
            broken[path] = failure
            return default

    lessons_file, config = read(LESSONS_FILE, read_lessons, LessonsFile()), read(CONFIG_FILE, read_config, Config())
    lessons_file = interpret_lessons(lessons_file, tree)
    owners, notes = _read_owners(tree)
    if CONFIG_FILE not in tree.entries:
        misnamed = filter(_MISNAMED_CONFIG.fullmatch, tree.entries)
        notes += (f"{path} is not read. Rename it to {CONFIG_FILE}." for path in misnamed)
    warnings = (*protected.warnings, *notes)
    return Policy(protected.ref, tree, lessons_file, config, owners, _read_attributes(tree), warnings, broken)


def read_config(snapshot: Snapshot) -> Config:
    text = read_rule_file(snapshot, CONFIG_FILE, LARGEST_CONFIG)
    return Config() if text is None else parse_config(text)


def rule_file_error(snapshot: Snapshot, path: str) -> Failure | None:
    """Return what would be wrong with a change's own config or lessons file once merged. Nothing in it is obeyed."""
    try:
        (read_config if path == CONFIG_FILE else read_lessons)(snapshot)
    except Failure as failure:
        return failure
    return None


def _read_owners(tree: Commit) -> tuple[CodeOwners, list[str]]:
    path = next((path for path in CODEOWNERS_FILES if path in tree.entries), None)
    if path is None:
        return CodeOwners(), []
    try:
        text = read_rule_file(tree, path, LARGEST_CODEOWNERS, errors="replace") or ""
    except Unfinished:
        raise
    except Failure as failure:  # The forge would not load it either.
        return CodeOwners(), [f"{failure.fault} No code has an owner until you {failure.fix}."]
    only_gitlab_ci = ".gitlab-ci.yml" in tree.entries and not any(name.startswith(".github/") for name in tree.entries)
    looks_like_gitlab = has_sections(text) or only_gitlab_ci
    is_gitlab = path.startswith(".gitlab/") or (looks_like_gitlab and not path.startswith(".github/"))
    owners = parse_gitlab(text) if is_gitlab else parse_github(text)
    skipped = f"{path} has {count(len(owners.skipped), 'invalid line')}, which GitHub skips too"
    return owners, [f"{skipped}: {list_first(map(str, owners.skipped))}."] if owners.skipped else []


def _read_attributes(tree: Commit) -> GeneratedAttributes:
    files = []
    # A deeper file comes later, so that it overrides those above it.
    for path in sorted((path for path in tree.entries if path.rpartition("/")[2] == ATTRIBUTES_FILE), key=len):
        with suppress(Failure):  # Its files then count in full, which errs toward more review.
            text = read_rule_file(tree, path, LARGEST_CONFIG, errors="replace")
            files.append((path.removesuffix(ATTRIBUTES_FILE), text or ""))
    return GeneratedAttributes(tuple(rule for rule in parse_rules(files) if rule.values.keys() & _GENERATED_ATTRIBUTES))


NEEDS_ITS_OWNER = (Kind.INCIDENT, Kind.OWNER)  # A change under such a lesson needs the approval of its owner.


def owner_groups(paths: Iterable[str], policy: Policy) -> Iterator[OwnerGroup]:
    """Yield the code owners of these paths, without those who have left."""
    people = policy.config.people
    for path in paths:
        for group in policy.owners.groups_for(path):
            yield group._replace(owners=distinct_handles(owner for owner in group.owners if not people.absence(owner)))


def who_to_ask(lesson: Lesson, paths: Iterable[str], policy: Policy, *, teacher_first: bool = False) -> str | None:
    people = policy.config.people
    named = [lesson.teacher, *lesson.owners] if teacher_first and lesson.teacher else lesson.owners
    # A name without an account cannot approve, but a colleague can still go and ask them.
    present = (people.handle(person) for person in named if not people.has_left(person))
    code_owners = (owner for group in owner_groups(paths, policy) for owner in group.owners)
    return next(present, None) or next(code_owners, None)


def distinct_handles(handles: Iterable[str]) -> tuple[str, ...]:
    """Keep the first spelling of each handle, comparing without case."""
    first: dict[str, str] = {}
    for handle in handles:
        first.setdefault(handle.casefold(), handle)
    return tuple(first.values())
