"""Which files the `.gitattributes` of a snapshot mark as generated or vendored."""

from contextlib import suppress
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.attributes import ATTRIBUTES_FILE, AttributeRule, parse_rules, value_of
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.lessons.parse import read_rule_file
from review_loop.core.policy.config import LARGEST_CONFIG

_VENDORED = "linguist-vendored"
_MARKS = ("linguist-generated", _VENDORED)


class GeneratedAttributes(NamedTuple):
    rules: tuple[AttributeRule, ...] = ()

    def is_generated(self, path: str) -> bool:
        return any(self._mark(path, name) for name in _MARKS)

    def is_vendored(self, path: str) -> bool | None:
        """None if the attributes do not say."""
        return self._mark(path, _VENDORED)

    def _mark(self, path: str, name: str) -> bool | None:
        value = value_of(self.rules, path, name)
        return None if value is None else value not in (False, "false")


def read_attributes(tree: Snapshot) -> GeneratedAttributes:
    files = []
    # A deeper file comes later, so that it overrides those above it.
    for path in sorted((path for path in tree.entries if path.rpartition("/")[2] == ATTRIBUTES_FILE), key=len):
        with suppress(Failure):  # Its files then count in full, which errs toward more review.
            text = read_rule_file(tree, path, LARGEST_CONFIG, errors="replace")
            files.append((path.removesuffix(ATTRIBUTES_FILE), text or ""))
    return GeneratedAttributes(tuple(rule for rule in parse_rules(files) if rule.values.keys() & _MARKS))
