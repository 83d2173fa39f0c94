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

_BY_PRODUCTS = (*MEDIA_SUFFIXES, ".svg", ".map")
_DATA = (".csv", ".tsv", ".psv", ".jsonl", ".ndjson", ".geojson", ".log", ".dat")
# Stricter than the route's own test: a comment that only speaks of something generated must not hide a file.
_MARKER = r"(?i)(?<![\w`'\"])@generated\b|(?<!not )\b(?:auto-?)?generated\b.{0,100}\b(?:do not|don't) (?:edit|modify)\b"
# A change that is just past the limit is told by how much. To count further would only take time.
_ENOUGH = DiffSize(LARGEST_REVIEW.lines * 11 // 10, LARGEST_REVIEW.size * 11 // 10)


def is_known_generated(path: str, policy: Policy) -> bool:
    """By the protected branch's attributes, or by the name or the header that the file has there (R1)."""
    if policy.attributes.is_generated(path):
        return True
    if path not in policy.tree.entries or not policy.tree.entries[path].is_file:
        return False
    if has_generated_name(path):
        return True
    start = (next(policy.tree.read_many([path], LARGEST_COMPARED)) or b"")[:4000]
    lines = (line[:200].strip() for line in start.decode("utf-8-sig", "replace").split("\n")[:6])
    header = " ".join(line for line in lines if line.startswith(("#", "/", "*", "--", "<!")))
    return bool(re.search(_MARKER, header)) and not is_migration(path)


def is_rule_file(path: str, policy: Policy) -> bool:
    return any(rule.guards_rules for rule in policy.floor.rules_for(path))


def is_data(path: str) -> bool:
    return path.lower().endswith(_DATA)


def is_image_or_source_map(path: str) -> bool:
    """As a picture or a source map. Only its content can say whether it is one."""
    return path.lower().endswith(_BY_PRODUCTS)


def refuse_before_reading(base: Snapshot, head: Snapshot, paths: Sequence[str], policy: Policy) -> None:
    """From the changed paths alone. It reads a large change only as far as it must."""
    paths = [path for path in paths if not is_image_or_source_map(path)]

    def counts(path: str) -> bool:
        return (path in head.entries or not is_data(path)) and not is_known_generated(path, policy)

    _refuse_past_the_limit(minimum_sizes(base, head, paths, counts))


def refuse_if_too_large(files: Iterable[FileChange], policy: Policy) -> None:
    """Pictures, source maps, generated files and deleted data do not count, since a review can leave them out."""
    files = (file for file in files if not is_image_or_source_map(file.path))
    files = (file for file in files if file.status is not FileStatus.DELETED or not is_data(file.path))
    _refuse_past_the_limit((file.path, file.amount) for file in files if not is_known_generated(file.path, policy))


def _refuse_past_the_limit(amounts: Iterable[tuple[str, DiffSize]]) -> None:
    total, by_folder = DiffSize(), Counter[str]()
    for path, amount in amounts:
        total = total.plus(amount)
        by_folder["".join(path.partition("/")[:2])] += amount.size + amount.lines
        if total.exceeds(_ENOUGH):
            break
    if not total.exceeds(LARGEST_REVIEW):
        return
    if total.lines > LARGEST_REVIEW.lines:
        fault = f"{total.lines:,} lines; the limit for a review is {LARGEST_REVIEW.lines:,}"
    else:
        fault = (
            f"{total.size / 1e6:.1f} MB of changed lines; the limit for a review is {LARGEST_REVIEW.size / 1e6:g} MB"
        )
    raise Failure(
        f"the change has at least {fault}. Much of it is in {list_first(name for name, _ in by_folder.most_common(3))}.",
        "check --base, have git ignore build output, or review it in parts with --base and --head",
    )
