"""Refusing a change that is too large to review, before any work is done on it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from review_loop.core.change.change import FileChange, FileStatus
from review_loop.core.change.limits import LARGEST_COMPARED, LARGEST_REVIEW, DiffSize
from review_loop.core.change.minimum_size import minimum_sizes
from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import MEDIA_SUFFIXES, has_generated_name, is_migration
from review_loop.core.policy.policy import Policy
from review_loop.core.text import list_first

_IMAGES_AND_SOURCE_MAPS = (*MEDIA_SUFFIXES, ".svg", ".map")
_DATA_SUFFIXES = (".csv", ".tsv", ".psv", ".jsonl", ".ndjson", ".geojson", ".log", ".dat")
# Stricter than the route's own test: a comment that only mentions generated code must not hide a file.
_GENERATED_HEADER = (
    r"(?i)(?<![\w`'\"])@generated\b|(?<!not )\b(?:auto-?)?generated\b.{0,100}\b(?:do not|don't) (?:edit|modify)\b"
)
# Count 10% past the limit, so that the error can give the size of a change that is only just over it.
_STOP_COUNTING_AT = DiffSize(LARGEST_REVIEW.lines * 11 // 10, LARGEST_REVIEW.size * 11 // 10)


def is_known_generated(path: str, policy: Policy) -> bool:
    """Whether the protected branch shows the file to be generated, by its attributes, its name or its header (R1)."""
    if policy.attributes.is_generated(path):
        return True
    if path not in policy.tree.entries or not policy.tree.entries[path].is_file:
        return False
    if has_generated_name(path):
        return True
    start = (next(policy.tree.read_many([path], LARGEST_COMPARED)) or b"")[:4000]
    lines = (line[:200].strip() for line in start.decode("utf-8-sig", "replace").split("\n")[:6])
    header = " ".join(line for line in lines if line.startswith(("#", "/", "*", "--", "<!")))
    return bool(re.search(_GENERATED_HEADER, header)) and not is_migration(path)


def is_rule_file(path: str, policy: Policy) -> bool:
    return any(rule.guards_rules for rule in policy.floor.rules_for(path))


def is_data(path: str) -> bool:
    return path.lower().endswith(_DATA_SUFFIXES)


def is_image_or_source_map(path: str) -> bool:
    """This goes by the name. Only the content can say whether it really is one."""
    return path.lower().endswith(_IMAGES_AND_SOURCE_MAPS)


def refuse_before_reading(base: Snapshot, head: Snapshot, paths: Sequence[str], policy: Policy) -> None:
    """Refuse from a lower bound on the size, so that a huge change is neither read in full nor routed."""
    paths = [path for path in paths if not is_image_or_source_map(path)]

    def counts(path: str) -> bool:
        return (path in head.entries or not is_data(path)) and not is_known_generated(path, policy)

    _refuse_past_the_limit(minimum_sizes(base, head, paths, counts))


def refuse_if_too_large(files: Iterable[FileChange], policy: Policy) -> None:
    """Pictures, source maps, generated files and deleted data do not count, since a review can leave them out."""
    files = (file for file in files if not is_image_or_source_map(file.path))
    files = (file for file in files if file.status is not FileStatus.DELETED or not is_data(file.path))
    _refuse_past_the_limit((file.path, file.amount) for file in files if not is_known_generated(file.path, policy))


def _refuse_past_the_limit(sizes: Iterable[tuple[str, DiffSize]]) -> None:
    total, limit, by_folder = DiffSize(), LARGEST_REVIEW, Counter[str]()
    for path, diff_size in sizes:
        total = total.plus(diff_size)
        by_folder["".join(path.partition("/")[:2])] += diff_size.size + diff_size.lines
        if total.exceeds(_STOP_COUNTING_AT):
            break
    if not total.exceeds(limit):
        return
    if total.lines > limit.lines:
        fault = f"{total.lines:,} lines; the limit for a review is {limit.lines:,}"
    else:
        fault = f"{total.size / 1e6:.1f} MB of changed lines; the limit for a review is {limit.size / 1e6:g} MB"
    largest = list_first(name for name, _ in by_folder.most_common(3))
    raise Failure(
        f"the change has at least {fault}. Much of it is in {largest}.",
        "check --base, have git ignore build output, or review it in parts with --base and --head",
    )
