"""The policy, from one commit of the protected branch: lessons, config, attributes, and who owns what."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from review_loop.core.errors import Failure, Unfinished
from review_loop.core.git.refs import NamedCommit
from review_loop.core.git.repository import Repository
from review_loop.core.git.snapshot import Commit, Snapshot
from review_loop.core.globs import Patterns, anchored_pattern
from review_loop.core.lessons.files import read_files
from review_loop.core.lessons.interpret import load_lessons
from review_loop.core.lessons.lesson import Kind, Lesson, LessonsFile, folder_of, is_lessons_file
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.levels import Level
from review_loop.core.policy.attributes import GeneratedAttributes, read_attributes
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

_MISNAMED_CONFIG = re.compile(r"(?i)(?:\.github/)?\.?review[-_]?loop\.ya?ml")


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
        misplaced = {each.problem.path for each in self.lessons_file.misreadings}
        paths = Patterns(anchored_pattern(path) for path in misplaced if not is_lessons_file(path))
        rule = FloorRule(paths, Level.HIGH, "lessons in another file", guards_rules=True)
        return with_linked_rules(Floor((*self.config.floor.rules, rule)), self.tree)

    def broken_for(self, paths: Collection[str]) -> dict[str, Failure]:
        """The broken files that bear on these paths. A folder's lessons file bears only on what is in the folder."""
        return {
            file: failure
            for file, failure in self.broken.items()
            if not folder_of(file) or any(path.startswith(folder_of(file)) for path in paths)
        }

    def require_whole(self, paths: Collection[str] = ()) -> None:
        for failure in self.broken_for(paths).values():
            raise self.blame(failure)

    def blame(self, failure: Failure) -> Failure:
        return Failure(f"on {self.ref.name}, {failure.fault}", failure.fix)


def load_policy(repository: Repository, protected: ProtectedBranch, lessons_file: LessonsFile | None = None) -> Policy:
    """Pass `lessons_file` if the branch's lessons are already loaded."""
    tree = Commit(repository, protected.ref.commit)
    lessons_file, config = lessons_file or load_lessons(tree), Config()
    broken = dict(lessons_file.unreadable)
    try:
        config = read_config(tree)
    except Failure as failure:
        broken[CONFIG_FILE] = failure
    if unfetched := next((failure for failure in broken.values() if isinstance(failure, Unfinished)), None):
        raise unfetched
    owners, notes = _read_owners(tree)
    if CONFIG_FILE not in tree.entries:
        misnamed = filter(_MISNAMED_CONFIG.fullmatch, tree.entries)
        notes += (f"{path} is not read. Rename it to {CONFIG_FILE}." for path in misnamed)
    warnings = (*protected.warnings, *notes)
    return Policy(protected.ref, tree, lessons_file, config, owners, read_attributes(tree), warnings, broken)


def read_config(snapshot: Snapshot) -> Config:
    text = read_rule_file(snapshot, CONFIG_FILE, LARGEST_CONFIG)
    return Config() if text is None else parse_config(text)


def rule_file_error(snapshot: Snapshot, path: str) -> Failure | None:
    """Return what would be wrong with a change's own config or lessons file once merged. Nothing in it is obeyed."""
    try:
        if path != CONFIG_FILE:
            return read_files(snapshot).unreadable.get(path)
        read_config(snapshot)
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
