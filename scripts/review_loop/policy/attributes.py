"""Which files the protected branch's `.gitattributes` mark as generated or vendored."""

from collections.abc import Mapping
from typing import NamedTuple

from review_loop.git.attributes import Rule, parse_rules, value_of

_MARKS = ("linguist-generated", "linguist-vendored")


class Attributes(NamedTuple):
    rules: tuple[Rule, ...] = ()

    def is_generated(self, path: str) -> bool:
        return any(value_of(self.rules, path, mark) not in (None, False, "false") for mark in _MARKS)


def parse_attributes(texts: Mapping[str, str]) -> Attributes:
    """`texts` is by folder, such as "" or "web/". A deeper file overrides the ones above it."""
    rules = parse_rules((folder, texts[folder]) for folder in sorted(texts, key=len))
    return Attributes(tuple(rule for rule in rules if rule.values.keys() & _MARKS))
