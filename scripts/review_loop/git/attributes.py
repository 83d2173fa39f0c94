"""Reading `.gitattributes` files that are not the ones on disk. Git can do that itself only from version 2.40."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from review_loop.globs import Glob, glob

FILE = ".gitattributes"
Value = str | bool | None  # True for `name`, False for `-name`, and None for `!name`.

_LINE = re.compile(r'\s*(?:"([^"]*)"|([^\s#!]\S*))(.*)')
_MACRO = "[attr]"


class Rule(NamedTuple):
    folder: str
    pattern: Glob
    values: Mapping[str, Value]


def parse_rules(files: Iterable[tuple[str, str]]) -> tuple[Rule, ...]:
    """Each file is its folder, such as "" or "web/", and its text. A later file overrides an earlier one."""
    lines = [
        (folder, entry[1] or entry[2], entry[3].split())
        for folder, text in files
        for line in text.split("\n")
        if (entry := _LINE.match(line)) and (entry[1] or entry[2])
    ]
    macros = {
        pattern.removeprefix(_MACRO): words
        for folder, pattern, words in lines
        if pattern.startswith(_MACRO) and not folder
    }
    return tuple(
        Rule(folder, glob(pattern, inside=False), dict(_values(words, macros)))
        for folder, pattern, words in lines
        if not pattern.startswith(_MACRO)
    )


def value_of(rules: Iterable[Rule], path: str, name: str) -> Value:
    value: Value = None
    for rule in rules:
        if (
            name in rule.values
            and path.startswith(rule.folder)
            and rule.pattern.matches(path.removeprefix(rule.folder))
        ):
            value = rule.values[name]
    return value


def _values(words: Iterable[str], macros: Mapping[str, list[str]]) -> Iterator[tuple[str, Value]]:
    for word in words:
        name, has_value, value = word.partition("=")
        if word.startswith("-"):
            yield name[1:], False
        elif word.startswith("!"):
            yield name[1:], None
        else:
            yield name, value if has_value else True
            if word in macros:
                yield from _values(macros[word], {other: body for other, body in macros.items() if other != word})
